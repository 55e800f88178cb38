package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// The tests of this file are about statuses that do not say which spec they have seen.

const rollsBack = "rollout: {autoRollback: true}"

func TestAFailureFromBeforeAChangeDoesNotRollThatChangeBack(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	const rule = `, health: [{kind: Widget, healthy: "self.status.phase == 'Up'", degraded: "self.status.phase == 'Down'"}]`
	r, daemon := e.serving(files{"trimtab.yaml": app("web", rollsBack+rule), "web/w.yaml": widget("w", "{size: 1}")})
	e.appears(theWidget)
	e.reportWidget(`{"phase": "Up"}`)
	e.reaches("web", "Synced Healthy")
	e.reportWidget(`{"phase": "Down"}`)
	e.reaches("web", "Synced Degraded")

	mended := r.push(files{"web/w.yaml": widget("w", "{size: 2}")})
	e.reaches("web", mended, "Synced Degraded")
	e.reportWidget(`{"phase": "Up"}`)
	e.reaches("web", mended, "Synced Healthy")
	e.stop(daemon)
	testenv.Lacks(t, daemon.log(), "rolling back")
}

func TestAStatusFromBeforeAChangeOpensNoGate(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	version := func(size string) files {
		later := configMap(annotated("later", `argocd.argoproj.io/sync-wave: "1"`), size)
		return files{"trimtab.yaml": app("web", rollsBack), "web/a.yaml": docs(widget("w", "{size: "+size+"}"), later)}
	}
	r, daemon := e.serving(version("1"))
	e.appears(theWidget)
	e.reportWidget(`{"phase": "Ready"}`)
	e.reaches("web", "Synced Healthy")

	r.push(version("2"))
	e.becomes(theWidget, ".spec.size", "2")
	e.reportWidget(`{"phase": "Failed", "observedGeneration": 2}`)
	e.logs(daemon, "rolling back")
	e.becomes(theWidget, ".spec.size", "1")
	e.is("ConfigMap/later", ".data.k", "1")
	e.reportWidget(`{"phase": "Ready", "observedGeneration": null}`)
	e.reaches("web", "Synced Healthy")

	// An operator may have nothing new to say.
	e.reaches("web", r.push(version("3")), "Synced Healthy")
}

func TestACanaryIsAwaitedAfterAChangeOfItsTarget(t *testing.T) {
	e := setUp(t)
	e.create(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "canaries.flagger.app",
		"spec: {group: flagger.app, scope: Namespaced, names: {plural: canaries, kind: Canary}, versions: ["+reportingV1+"]}"))
	e.kubectl("", "wait", "--for=condition=Established", "crd/canaries.flagger.app")
	const name = "Canary.flagger.app/web"
	report := func(phase string) { e.patch(name, "flagger", `{"status": {"phase": "`+phase+`"}}`, "status") }
	canary := object("flagger.app/v1", "Canary", "web", "spec: {targetRef: {kind: Deployment, name: web}, analysis: {interval: 1h}}")
	target := workload{name: "web", image: "image:1", spec: "replicas: 0"}.deployment()
	r, _ := e.serving(files{"a.yaml": docs(canary, target), "b.yaml": configMap("other", "1")})
	e.appears(name)
	e.reaches("src", "Synced Progressing")
	report("Initialized")
	e.reaches("src", "Synced Healthy")
	e.reaches("src", r.push(files{"b.yaml": configMap("other", "2")}), "Synced Healthy")

	changed := r.push(files{"a.yaml": docs(canary, strings.Replace(target, "image:1", "image:2", 1))})
	e.reaches("src", changed, "Synced Progressing", "Canary/$NS/web", "has not answered")
	report("Succeeded")
	e.reaches("src", changed, "Synced Healthy")
}

func TestAPausedDeploymentWaitsWithItsChange(t *testing.T) {
	e := setUp(t)
	version := func(image, paused string) files {
		return files{"a.yaml": workload{name: "web", image: image, spec: "paused: " + paused}.deployment()}
	}
	r, _ := e.serving(version("image:1", "false"))
	e.reaches("src", "Synced Healthy")
	e.reaches("src", r.push(version("image:1", "true")), "Synced Healthy")
	e.reaches("src", r.push(version("image:2", "true")), "Synced Progressing", "it is paused")
	e.reaches("src", r.push(version("image:2", "false")), "Synced Healthy")
}

func TestALateFailureRollsItsChangeBackAcrossARestart(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	r, daemon := e.serving(files{"trimtab.yaml": app("web", rollsBack), "web/w.yaml": widget("w", "{size: 1}")})
	e.appears(theWidget)
	e.reportWidget(`{"phase": "Ready"}`)
	e.reaches("web", "Synced Healthy")
	e.reaches("web", r.push(files{"web/w.yaml": widget("w", "{size: 2}")}), "Synced Healthy")
	e.reaches("web", r.push(files{"web/a.yaml": stay}), "Synced Healthy")

	e.stop(daemon)
	e.reportWidget(`{"phase": "Failed"}`)
	e.run(r.URL)
	e.becomes(theWidget, ".spec.size", "1")
}

func TestALateFailureCountsAgainstAChangeThatWasMadeBeforeAMove(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	r, _ := e.serving(files{
		"trimtab.yaml": docs(app("web", ""), app("shop", "")),
		"web/w.yaml":   widget("w", "{size: 1}"), "web/a.yaml": stay, "shop/a.yaml": configMap("shop", ""),
	})
	e.appears(theWidget)
	e.reportWidget(`{"phase": "Ready"}`)
	e.reaches("web", "Synced Healthy")
	e.reaches("web", r.push(files{"web/w.yaml": widget("w", "{size: 2}")}), "Synced Healthy")
	e.reaches("shop", r.push(files{"web/w.yaml": remove, "shop/w.yaml": widget("w", "{size: 2}")}), "Synced Healthy")
	e.reportWidget(`{"phase": "Failed"}`)
	e.reaches("shop", "Degraded")
	e.ok("rollback", "shop")
	e.becomes(theWidget, ".spec.size", "1")
}
