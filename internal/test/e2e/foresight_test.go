package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// The tests of this file are about what diff foresees, and what apply then does.

func TestADiffThatTheServerCannotCheckKeepsOthersFields(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": docs(widgetVersions("v1"), widgetAt("v1", "w", "{a: 1, old: 1}"))})
	e.patch(theWidget, "operator", `{"spec": {"theirs": 1}}`)
	for _, version := range []string{"v1", "v2"} {
		e.write(files{"a.yaml": docs(widgetVersions("v1", "v2"), widgetAt(version, "w", "{a: 2, list: null}"))})
		shown := e.exits(1, "diff", "src")
		e.contains(shown, "not checked by the server", "-  old: 1", "+  a: 2")
		testenv.Lacks(t, shown, "-  theirs", "list: null", "managedFields", "resourceVersion")
	}
}

func TestADiffReadsABusyObjectAgain(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": app("web", "ignore: [{kind: ConfigMap, paths: [/data/theirs]}]"), "web/a.yaml": configMap("a", "1")})
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"edited": "1"}}`)
	written := map[string]bool{}
	e.throughProxy().failing(func(r *proxied) failure {
		if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/configmaps/a") && !written[r.Method] {
			written[r.Method] = true
			e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"theirs": "`+r.Method+`"}}`)
		}
		return noFailure
	})
	shown := e.exits(1, "diff", "src")
	e.contains(shown, "-  edited")
	testenv.Lacks(t, shown, "-  theirs", "+  theirs")
}

func TestARecreationHoldsForOthersDataAndShowsNoDefaults(t *testing.T) {
	e := setUp(t)
	const both = argoOptions + `"Force=true,Replace=true"`
	version := func(number string) files {
		return files{"a.yaml": docs(configMap(annotated("shared", both), number), workload{name: annotated("web", both), image: "image:" + number}.deployment())}
	}
	e.apply(version("1"))
	e.patch("ConfigMap/shared", "operator", `{"data": {"theirs": "1"}}`)
	e.patch(web, "autoscaler", `{"spec": {"replicas": 2}}`, "scale")
	e.write(version("2"))
	shown := e.exits(1, "diff", "src")
	e.contains(shown, "-  replicas: 2", "image:1", "did not come from the source")
	testenv.Lacks(t, shown, "dnsPolicy", "terminationMessagePath")
	e.apply(nil)
	e.holds("src", inventory.HoldReplacesData, "shared")
	e.is("ConfigMap/shared", ".data.theirs", "1")
	e.ok("approve", "src")
	e.apply(nil)
	e.is("ConfigMap/shared", ".data", `{"k":"2"}`)
}

func TestAnAutoscalerThatChangesItsVersionEndsAsItWouldBeCreated(t *testing.T) {
	e := setUp(t)
	scaler := func(name, spec string) string {
		version, more, _ := strings.Cut(spec, " ")
		return object("autoscaling/"+version, "HorizontalPodAutoscaler", name, "spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}, "+more+"}")
	}
	const memory = "v2 behavior: {scaleDown: {stabilizationWindowSeconds: 9}}, metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 9}}}]"
	const cpu = "v1 targetCPUUtilizationPercentage: 60"
	specOf := func(name string) string {
		return e.kubectl("", "get", "hpa.v2.autoscaling/"+name, "--output=jsonpath={.spec}")
	}
	// As its controller does, in v2 whatever the manifest's version.
	report := func(replicas int) {
		e.kubectl("", "patch", "hpa.v2.autoscaling/web", "--subresource=status", "--field-manager=kube-controller-manager",
			fmt.Sprintf(`--patch={"status": {"desiredReplicas": %d}}`, replicas))
	}
	for i, spec := range []string{memory, cpu, "v1", cpu, "v2", cpu, memory, "v1", memory, "v2"} {
		e.write(files{"a.yaml": scaler("web", spec)})
		e.exits(1, "diff", "src")
		e.apply(nil)
		e.kubectl(scaler("fresh", spec), "create", "-f", "-")
		if got, want := specOf("web"), specOf("fresh"); got != want {
			t.Errorf("as %s it is\n%s, but is created as\n%s", spec, got, want)
		}
		e.kubectl("", "delete", "hpa/fresh")
		report(i + 1)
		e.ok("diff", "src")
	}

	e.write(files{"a.yaml": scaler("web", cpu)})
	e.apply(nil)
	declared := specOf("web")
	e.kubectl("", "patch", "hpa.v2.autoscaling/web", "--type=json", "--patch",
		`[{"op": "add", "path": "/spec/metrics/-", "value": {"type": "Resource", "resource": {"name": "memory", "target": {"type": "Utilization", "averageUtilization": 9}}}}]`)
	report(1)
	e.apply(nil)
	if got := specOf("web"); got != declared {
		t.Errorf("after an edit in the other version it is\n%s, but was\n%s", got, declared)
	}
}

func TestAServiceDoesNotMakeWayForTwoThatWantItsPort(t *testing.T) {
	e := setUp(t)
	port := freeNodePort()
	e.apply(files{"a.yaml": docs(stay, exposed("old", port))})
	e.write(files{"a.yaml": docs(stay, exposed("one", port), exposed("two", port))})
	e.contains(e.exits(2, "diff", "src"), "Service/$NS/two asks for the node port "+port+" too")
	e.applyFails(nil)
	e.exist("Service/old")
	e.absent("Service/one", "Service/two")
}

func TestADiffShowsWhatIsInTheWayAndHeedsItsApproval(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": docs(stay, service("old", "[{port: 80}]"))})
	e.create(object("v1", "ResourceQuota", "one", "spec: {hard: {services: 1}}"))
	e.becomes("ResourceQuota/one", ".status.used.services", "1")
	e.eventually("the quota is in force", func() bool { return e.tryCreate("Service/probe", service("probe", "[{port: 80}]")) != nil })
	e.write(files{"a.yaml": docs(stay, service("new", "[{port: 80}]"))})
	e.contains(e.exits(2, "diff", "src"), "exceeded quota", "it may be in the way of an object")
	e.applyFails(nil)
	e.ok("approve", "src")
	e.contains(e.exits(1, "diff", "src"), "Service/$NS/new would be created", "Service/$NS/old would be pruned")
	e.apply(nil)
}

func TestADiffTellsOfARollbackThatHasOnlyBeenAskedFor(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": configMap("a", "1")})
	e.apply(files{"a.yaml": configMap("a", "2")})
	e.ok("rollback", "src")
	e.contains(e.exits(1, "diff", "src"), "as it was rolled back")
}

func TestAHealthRuleForOneOfKubernetesOwnKindsGetsANotice(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	const rules = `health: [{kind: ConfigMap, healthy: "false"}, {kind: Widget, healthy: "true"}, {group: example.com, kind: Service, healthy: "true"}]`
	e.write(files{"trimtab.yaml": app("web", rules), "web/a.yaml": docs(stay, widget("w", "{}"), service("web", "[{port: 80}]"))})
	shown := e.exits(1, "diff", "src")
	e.contains(shown, "the health rule for ConfigMap has no effect")
	testenv.Lacks(t, shown, "rule for Widget", "rule for Service")
}
