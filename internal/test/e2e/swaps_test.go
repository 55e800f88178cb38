package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// exposedByTwo has the Apps a and b, each with a Service of its name.
func exposedByTwo(a, b string) files {
	return files{"a/a.yaml": exposed("a", a), "b/b.yaml": exposed("b", b)}
}

func addressedService(name, address string) string {
	return object("v1", "Service", name, "spec: {clusterIP: "+address+", ports: [{port: 80}]}")
}

func TestTwoAppsSwapTheNodePortsOfServicesThatStay(t *testing.T) {
	for name, apps := range map[string]string{"side by side": folders, "one depends on the other": docs(app("a", ""), app("b", "dependsOn: [a]"))} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			first, second := freeNodePort(), freeNodePort()
			e.write(files{"trimtab.yaml": apps})
			e.apply(exposedByTwo(first, second))
			a, b := e.uid("Service/a"), e.uid("Service/b")
			e.write(exposedByTwo(second, first))
			testenv.Lacks(t, e.exits(1, "diff", "src"), "error")
			e.apply(nil)
			e.is("Service/a", firstNodePort, second)
			e.is("Service/b", firstNodePort, first)

			e.apply(exposedByTwo(first, "null"))
			e.is("Service/a", firstNodePort, first)
			e.stillIs("Service/a", a)
			e.stillIs("Service/b", b)
			e.ok("diff", "src")

			// A Service that does not change keeps what it was allocated.
			allocated := e.field("Service/b", firstNodePort)
			e.contains(e.applyFails(exposedByTwo(allocated, "null")), "Service/$NS/b has the node port "+allocated)
			e.is("Service/b", firstNodePort, allocated)
		})
	}
}

func TestServicesSwapTheirNodePortsWhileTheirAppsChange(t *testing.T) {
	apart := docs(appAt("a", "a", ""), appAt("b", "b", ""))
	for name, c := range map[string]struct{ before, after string }{
		"one App is renamed":            {appAt("old", ".", ""), appAt("new", ".", "")},
		"both Apps are renamed":         {apart, docs(appAt("c", "a", ""), appAt("d", "b", ""))},
		"the App that waits is renamed": {apart, docs(appAt("a", "a", ""), appAt("c", "b", "dependsOn: [a]"))},
		"the Apps are merged":           {apart, appAt("a", ".", "")},
		"the Apps swap their Services":  {apart, docs(appAt("a", "b", ""), appAt("b", "a", ""))},
	} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			first, second := freeNodePort(), freeNodePort()
			e.apply(merged(exposedByTwo(first, second), files{"trimtab.yaml": c.before}))
			a, b := e.uid("Service/a"), e.uid("Service/b")
			e.write(merged(exposedByTwo(second, first), files{"trimtab.yaml": c.after}))
			testenv.Lacks(t, e.exits(1, "diff", "src"), "error")
			e.apply(nil)
			e.is("Service/a", firstNodePort, second)
			e.is("Service/b", firstNodePort, first)
			e.stillIs("Service/a", a)
			e.stillIs("Service/b", b)
			e.ok("diff", "src")
		})
	}
}

func TestASwapOfNodePortsWaitsForASuspendedAppThatIsRenamed(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	e.apply(merged(exposedByTwo(first, second), files{"trimtab.yaml": folders}))
	e.ok("suspend", "b")
	version := e.field("Service/b", ".metadata.resourceVersion")
	e.applyFails(merged(exposedByTwo(second, first), files{"trimtab.yaml": docs(app("a", ""), appAt("c", "b", ""))}))
	e.is("Service/a", firstNodePort, first)
	e.is("Service/b", ".metadata.resourceVersion", version)

	e.ok("resume", "b")
	e.apply(nil)
	e.is("Service/a", firstNodePort, second)
	e.is("Service/b", firstNodePort, first)
}

func TestASwapOfNodePortsWaitsForASuspendedApp(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	content := exposedByTwo(first, second)
	content["trimtab.yaml"] = folders
	r, _ := e.serving(content)
	e.reaches("a", "Synced")
	e.reaches("b", "Synced")
	e.ok("suspend", "b")
	e.reaches("b", "Suspended")
	version := e.field("Service/b", ".metadata.resourceVersion")
	r.push(exposedByTwo(second, first))
	e.reaches("a", "Pending", "the App b must first change Service/$NS/b")
	e.is("Service/a", firstNodePort, first)
	e.is("Service/b", ".metadata.resourceVersion", version)

	e.ok("resume", "b")
	e.becomes("Service/a", firstNodePort, second)
	e.becomes("Service/b", firstNodePort, first)
	e.reaches("a", "Synced")
	e.reaches("b", "Synced")
}

func TestServicesOfTwoWavesSwapTheirNodePorts(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	later := annotated("b", "argocd.argoproj.io/sync-wave: '1'")
	e.apply(files{"a.yaml": docs(exposed("a", first), exposed(later, second))})
	e.apply(files{"a.yaml": docs(exposed("a", second), exposed(later, first))})
	e.is("Service/a", firstNodePort, second)
	e.is("Service/b", firstNodePort, first)
}

func TestServicesSwapTheirAddressesIfTheyMayBeRecreated(t *testing.T) {
	for name, apps := range map[string]string{"two Apps": folders, "one App": ""} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			if apps != "" {
				e.write(files{"trimtab.yaml": apps})
			}
			e.apply(files{"a/a.yaml": addressedService("a", "null"), "b/b.yaml": addressedService("b", "null")})
			first, second := e.field("Service/a", ".spec.clusterIP"), e.field("Service/b", ".spec.clusterIP")
			uid := e.uid("Service/a")
			e.contains(e.applyFails(files{"a/a.yaml": addressedService("a", second), "b/b.yaml": addressedService("b", first)}), "trimtab.dev/force")
			e.contains(e.applyFails(files{"a/a.yaml": addressedService(annotated("a", force), second)}), "trimtab.dev/force")
			e.stillIs("Service/a", uid)
			e.apply(files{"b/b.yaml": addressedService(annotated("b", force), first)})
			e.is("Service/a", ".spec.clusterIP", second)
			e.is("Service/b", ".spec.clusterIP", first)
		})
	}
}

func TestAServiceGivesUpNoPortOutsideItsWindow(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	e.write(files{"trimtab.yaml": docs(app("a", ""), app("b", "dependsOn: [a]"))})
	e.apply(exposedByTwo(first, second))
	version := e.field("Service/b", ".metadata.resourceVersion")
	closed := fmt.Sprintf("rollout: {windows: [{cron: '0 %d * * *', duration: 1h, timeZone: UTC}]}", (time.Now().UTC().Hour()+12)%24)
	e.write(files{"trimtab.yaml": docs(app("a", ""), app("b", "dependsOn: [a], "+closed))})
	e.contains(e.applyFails(exposedByTwo(second, first)), "the App b must first change")
	e.is("Service/b", ".metadata.resourceVersion", version)
}

func TestAServiceTakesItsPortBackWhenTheSwapIsRolledBack(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	r, _ := e.serving(merged(exposedByTwo(first, second), files{"trimtab.yaml": docs(app("a", ""), app("b", "dependsOn: [a]"))}))
	e.reaches("b", "Synced Healthy")
	r.push(merged(exposedByTwo(second, first), files{"a/web.yaml": workload{name: "web", state: "image-pull"}.deployment()}))
	e.becomes("Service/a", firstNodePort, second)
	e.appears("Deployment.apps/web")
	e.ok("rollback", "a")
	e.becomes("Service/a", firstNodePort, first)
	e.becomes("Service/b", firstNodePort, second)

	// To give the port up was no drift, and a later edit is.
	e.patch("Service/b", "an-editor", `{"spec": {"type": "LoadBalancer"}}`)
	e.eventually("the edit is listed", func() bool { return strings.Contains(e.ok("status", "b"), "it was edited by an-editor") })
	if status := e.ok("status", "b"); strings.Count(status, "it was edited") != 1 {
		t.Errorf("only one edit was drift:\n%s", status)
	}
}

func TestARollbackLeavesAnAddressToTheAppThatHasTakenIt(t *testing.T) {
	e := setUp(t)
	addressed := func(a, b string) files {
		return files{"a/a.yaml": addressedService(annotated("a", force), a), "b/b.yaml": addressedService(annotated("b", force), b)}
	}
	e.apply(merged(addressed("null", "null"), files{"trimtab.yaml": folders}))
	first, second := e.field("Service/a", ".spec.clusterIP"), e.field("Service/b", ".spec.clusterIP")
	e.apply(addressed(first, second), "--wait")
	e.apply(addressed(second, first), "--wait")
	a, b := e.uid("Service/a"), e.uid("Service/b")

	e.ok("rollback", "a")
	e.contains(e.apply(nil, "--wait"), "the address "+first+", which is left to Service/$NS/b")
	e.stillIs("Service/a", a)
	e.stillIs("Service/b", b)

	e.ok("rollback", "b")
	e.apply(nil, "--wait")
	e.is("Service/a", ".spec.clusterIP", first)
	e.is("Service/b", ".spec.clusterIP", second)
}

func TestARollbackLeavesANodePortToTheAppThatHasTakenIt(t *testing.T) {
	e := setUp(t)
	first, second := freeNodePort(), freeNodePort()
	e.apply(merged(exposedByTwo(first, second), files{"trimtab.yaml": folders}), "--wait")
	e.apply(merged(exposedByTwo(second, first), files{"a/bad.yaml": configMap("bad", "")}), "--wait")
	version := e.field("Service/b", ".metadata.resourceVersion")
	e.ok("rollback", "a")
	e.contains(e.apply(nil, "--wait"), "the node port "+first+", which is left to Service/$NS/b")
	e.contains(e.state("a"), "Synced Healthy", "Service/$NS/a does without")
	e.absent("ConfigMap/bad")
	e.is("Service/a", firstNodePort, second)
	e.is("Service/b", ".metadata.resourceVersion", version)
	e.ok("diff", "src")

	// The port is the other App's even while its Service is missing.
	e.kubectl("", "delete", "service", "b")
	e.apply(nil, "--wait")
	e.is("Service/b", firstNodePort, first)

	e.ok("rollback", "b")
	testenv.Lacks(t, e.apply(nil, "--wait"), "repaired")
	e.is("Service/a", firstNodePort, first)
	e.is("Service/b", firstNodePort, second)
	testenv.Lacks(t, e.state("a"), "does without")
}

func TestANodePortReturnsToARolledBackAppOnceItIsFree(t *testing.T) {
	e := setUp(t)
	first, second, third := freeNodePort(), freeNodePort(), freeNodePort()
	r, _ := e.serving(merged(exposedByTwo(first, second), files{"trimtab.yaml": docs(app("a", "rollout: {autoRollback: true, timeout: 5s}"), app("b", ""))}))
	e.reaches("a", "Synced Healthy")
	e.reaches("b", "Synced Healthy")
	r.push(merged(exposedByTwo(second, first), files{"a/web.yaml": workload{name: "web", state: "image-pull"}.deployment()}))
	e.reaches("a", "Synced Healthy", "rolled back", "does without")
	e.is("Service/b", firstNodePort, first)
	r.push(files{"b/b.yaml": exposed("b", third)})
	e.becomes("Service/a", firstNodePort, first)
}
