package e2e

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
)

const reportingV1 = "{name: v1, served: true, storage: true, subresources: {status: {}}, " + anything + "}"

// defineWidgets makes a kind with a status that only the test writes.
func (e *env) defineWidgets() {
	e.Helper()
	e.create(crd(reportingV1))
	e.kubectl("", "wait", "--for=condition=Established", e.expand(widgetCRD))
}

func (e *env) reportWidget(status string) {
	e.Helper()
	e.patch(widgetKind+"/w", "operator", `{"status": `+status+`}`, "status")
}

func TestAKindWhoseOperatorWritesNoStatusByDefaultIsHealthy(t *testing.T) {
	e := setUp(t)
	// The rule is for any provider's group, so this one is the test's own.
	definition := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "providerconfigs.$NS.crossplane.io",
		"spec: {group: $NS.crossplane.io, scope: Namespaced, names: {plural: providerconfigs, kind: ProviderConfig}, versions: ["+reportingV1+"]}")
	settings := object("$NS.crossplane.io/v1", "ProviderConfig", "default", "spec: {}")
	e.contains(e.apply(files{"a.yaml": docs(definition, settings)}, "--wait"), "Synced, Healthy")
}

func TestAKindThatNeverReportsIsUnknownAndIsNotRolledBack(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	r, daemon := e.serving(files{"trimtab.yaml": app("web", "rollout: {autoRollback: true, timeout: 2s}"), "web/a.yaml": stay})
	e.reaches("web", "Synced Healthy")
	e.reaches("web", r.push(files{"web/w.yaml": widget("w", "{}")}), "Synced Unknown", "no controller has reported", "healthRules")

	later := object("v1", "ConfigMap", annotated("later", `argocd.argoproj.io/sync-wave: "1"`), "")
	e.reaches("web", r.push(files{"web/b.yaml": later}), "Failed Unknown", "waiting for", "healthRules")
	e.absent("ConfigMap/later")
	e.reportWidget(`{"phase": "Ready"}`)
	e.reaches("web", "Synced Healthy")
	e.exist("ConfigMap/later")
	e.stop(daemon)
	if log := daemon.log(); containsAll(log, []string{"rolling back"}) {
		t.Errorf("it was rolled back:\n%s", log)
	}
}

func TestApplyWaitsForTroubleThatMayPassAndNotForAFailure(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	e.write(files{"a.yaml": widget("w", "{}")})
	waiting := e.start(e.command("apply", "src", "--wait"))
	e.appears(widgetKind + "/w")
	e.reportWidget(`{"conditions": [{"type": "Ready", "status": "False", "reason": "DialError", "message": "refused"}]}`)
	e.reaches("src", "Synced Degraded", "DialError: refused")
	e.reportWidget(`{"conditions": [{"type": "Ready", "status": "True"}]}`)
	e.logs(waiting, "Synced, Healthy")
	e.check(waiting.Wait())

	e.reportWidget(`{"conditions": [{"type": "Stalled", "status": "True", "message": "no such size"}]}`)
	e.contains(e.applyFails(nil, "--wait"), "Synced, Degraded", "no such size")
}

func TestHealthRulesAreForAllAppsAndFollowReloads(t *testing.T) {
	e := setUp(t)
	e.defineWidgets()
	e.write(files{
		"trimtab.yaml": docs(app("plain", ""), app("own", `health: [{kind: Widget, healthy: "true"}]`)),
		"plain/a.yaml": widget("plain", "{}"),
		"own/a.yaml":   widget("own", "{}"),
	})
	rules := func(rule string) { e.configure(directory(""), "healthRules: [{kind: Widget, "+rule+"}]") }
	rules(`healthy: "false", degraded: "true", message: "'by the first rule'"`)
	e.contains(e.exits(1, "apply", "--wait"), "plain is Synced, Degraded", "by the first rule", "own: Synced, Healthy")

	e.write(files{"guest.yaml": widget("guest", "{}")})
	e.contains(e.exits(1, "deploy", "guest", "-f", "src/guest.yaml", "--namespace=$NS", "--wait"), "by the first rule")

	daemon := e.daemon()
	e.logs(daemon, "msg=starting")
	rules(`healthy: "true"`)
	e.reaches("plain", "Synced Healthy")
	e.eventually("the ad-hoc App follows", func() bool { return containsAll(e.ok("status", "guest"), []string{"Synced, Healthy"}) })
}

func TestAClaimThatBindsOnFirstUseIsHealthyUntilAPodWaitsForIt(t *testing.T) {
	e := setUp(t)
	class := func(name, mode string) string {
		return object("storage.k8s.io/v1", "StorageClass", name, "provisioner: example.com/none\nvolumeBindingMode: "+mode)
	}
	unbound := func(name, class string) string {
		return claim(annotated(name, sandbox.StateAnnotation+": pending"), "storageClassName: "+class)
	}
	later := object("v1", "ConfigMap", annotated("later", `argocd.argoproj.io/sync-wave: "1"`), "")
	e.serving(files{
		"trimtab.yaml": docs(app("lazy", ""), app("eager", "")),
		"lazy/a.yaml":  docs(class("$NS-lazy", "WaitForFirstConsumer"), unbound("data", "$NS-lazy"), later),
		"eager/a.yaml": docs(class("$NS-eager", "Immediate"), unbound("now", "$NS-eager")),
	})
	e.reaches("lazy", "Synced Healthy")
	e.exist("ConfigMap/later")

	e.create(object("v1", "Pod", annotated("user", sandbox.StateAnnotation+": pending"),
		"spec: {containers: [{name: main, image: image}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"))
	e.reaches("lazy", "Synced Progressing", "the pod user waits for it")
	e.kubectl("", "delete", "pod", "user")
	e.reaches("lazy", "Synced Healthy")
	e.reaches("eager", "Synced Progressing", "it is not Bound")
}

func TestASuspendedJobIsHealthyAndIsFollowedOnceItRuns(t *testing.T) {
	e := setUp(t)
	suspended := workload{name: "once", state: "failed", spec: "suspend: true"}
	r, _ := e.serving(files{"trimtab.yaml": app("web", "ignore: [{kind: Job, paths: [/spec/suspend]}]"), "web/a.yaml": suspended.job()})
	e.reaches("web", "Synced Healthy")
	e.patch("Job.batch/once", "person", `{"spec": {"suspend": false}}`)
	e.reaches("web", "Synced Degraded", "failed")

	hook := workload{name: annotated("first", "argocd.argoproj.io/hook: PreSync"), spec: "suspend: true"}
	e.reaches("web", r.push(files{"web/a.yaml": docs(hook.job(), stay)}), "Applying", "waiting for", "suspended")
	e.absent("ConfigMap/stay")
}
