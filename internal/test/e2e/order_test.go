package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (r requests) order() string {
	r.env.Helper()
	var names []string
	for _, q := range r.writes() {
		if q.Verb == "patch" {
			names = append(names, q.Object.Name)
		}
	}
	return strings.Join(names, " ")
}

func (e *env) wrote(r requests, want string) {
	e.Helper()
	if got := r.order(); got != e.expand(want) {
		e.Errorf("applied %q, want %q", got, want)
	}
}

func TestO1ACRDItsNamespaceAndItsInstanceConvergeInOneSync(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": docs(widget("w, namespace: $NS-x", "{}"), namespace("$NS-x"), crd(plainV1))})
	uid := e.uid(widgetKind + "/$NS-x/w")
	e.write(files{"a.yaml": docs(
		object("$NS.example.com/v2", "Widget", "w, namespace: $NS-x", "spec: {size: 2}"), namespace("$NS-x"),
		crd(plainV1, "{name: v2, served: true, storage: false, "+anything+"}"))})
	e.contains(e.exits(1, "diff", "src"), "Widget/$NS-x/w would be")
	e.apply(nil)
	e.stillIs(widgetKind+"/$NS-x/w", uid)
	e.is(widgetKind+"/$NS-x/w", ".spec.size", "2")
}

func TestPrerequisitesFromTheSameCommitDeferTheCheck(t *testing.T) {
	e := setUp(t)
	typed := func(properties string) string {
		return crd("{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {" + properties + "}}}}}}")
	}
	e.apply(files{
		"trimtab.yaml": folders, "z/a.yaml": docs(namespace("$NS-x"), typed("a: {type: integer}"), widget("own", "{a: 1}")),
		"a/a.yaml": docs(widget("w, namespace: $NS-x", "{a: 1}"), object("v1", "ServiceAccount", "runner", ""),
			object("v1", "Pod", "p", "spec: {serviceAccountName: runner, containers: [{name: c, image: i}]}")),
	})
	e.exist(widgetKind+"/$NS-x/w", "Pod/p")
	e.apply(files{
		"z/a.yaml": docs(namespace("$NS-x"), typed("a: {type: integer}, b: {type: integer}"), widget("own", "{b: 1}")),
		"a/b.yaml": widget("other", "{b: 2}"),
	})
	e.is(widgetKind+"/other", ".spec.b", "2")

	// What had to wait for its namespace is still checked before the rest is applied.
	e.applyFails(files{"new/a.yaml": docs(namespace("$NS-y"), configMap("c, namespace: $NS-y", ""), workload{name: "bad, namespace: $NS-y", spec: "replicas: -1"}.deployment())})
	e.absent("ConfigMap/$NS-y/c")
	e.contains(e.applyFails(files{"new/a.yaml": configMap("c, namespace: $NS-typo", "")}), "the namespace $NS-typo does not exist")
}

func TestO2AWebhookGoesLastAndOneThatIsDownCanBeRepaired(t *testing.T) {
	e := setUp(t)
	hook := func(backend string) string {
		return webhookManifest("ValidatingWebhookConfiguration", "configmaps", backend)
	}
	down := func() {
		e.eventually("the webhook is in force", func() bool { return e.tryCreate("ConfigMap/probe", configMap("probe", "")) != nil })
	}
	first := e.countRequests()
	e.apply(files{"hook.yaml": hook(e.deadBackend()), "a.yaml": configMap("a", "1"), "backend.yaml": workload{name: "backend"}.deployment()})
	e.wrote(first, "a backend $NS")
	down()

	e.contains(e.applyFails(files{"a.yaml": configMap("a", "2"), "backend.yaml": workload{name: "backend", image: "fixed:1"}.deployment()}), "failed calling webhook")
	e.is("Deployment.apps/backend", firstContainer+".image", "fixed:1")
	e.apply(files{"hook.yaml": hook(e.backend(func(*admissionRequest) verdict { return verdict{} }))})
	e.is("ConfigMap/a", ".data.k", "2")

	e.apply(files{"hook.yaml": hook(e.deadBackend())})
	down()
	e.apply(files{"hook.yaml": remove, "a.yaml": configMap("a", "3")})
	e.is("ConfigMap/a", ".data.k", "3")
}

func TestO3AJobThatVanishesRunsOnceForEachSpec(t *testing.T) {
	e := setUp(t)
	job := func(name, image, state string) files {
		return files{"a.yaml": workload{name: name, image: image, state: state, spec: "ttlSecondsAfterFinished: 0"}.job()}
	}
	runs := e.countRequests()
	r, daemon := e.serving(job("once", "image:1", ""))
	e.reaches("src", "Synced Healthy")
	e.vanishes("Job.batch/once")
	daemon.Kill()
	daemon = e.run(r.URL)
	e.reaches("src", r.push(job("once, labels: {new: label}", "image:1", "")), "Synced Healthy")
	e.wrote(runs, "once")

	e.reaches("src", r.push(job("once", "image:2", "failed")), "Degraded", "failed")
	e.vanishes("Job.batch/once")
	e.reaches("src", r.push(job("once", "image:3", "ready")), "Synced Progressing", "1 active")
	e.stop(daemon)
	e.steer("app=once", "succeeded")
	e.vanishes("Job.batch/once")
	e.run(r.URL)
	e.reaches("src", "Synced Unknown", "nobody saw how it ended")
	e.wrote(runs, "once once once")
}

func TestO4ACustomResourceIsProgressingUntilCurrentOrTimedOut(t *testing.T) {
	e := setUp(t)
	withStatus := crd("{name: v1, served: true, storage: true, subresources: {status: {}}, " + anything + "}")
	r, _ := e.serving(files{"trimtab.yaml": app("web", ""), "web/crd.yaml": withStatus, "web/w.yaml": widget("w", "{size: 1}")})
	e.reaches("web", "Synced Progressing", "no controller has reported")
	status := func(fields string) { e.patch(widgetKind+"/w", "operator", `{"status": `+fields+`}`, "status") }
	status(`{"observedGeneration": 1}`)
	e.reaches("web", "Synced Healthy")
	e.reaches("web", r.push(files{"web/w.yaml": widget("w", "{size: 2}")}), "Synced Progressing", "observed generation")
	r.push(files{"trimtab.yaml": app("web", "rollout: {timeout: 1s}")})
	e.reaches("web", "Synced Degraded", "not ready after 1s")
	status(`{"observedGeneration": 2}`)
	e.reaches("web", "Synced Healthy")

	r.push(files{"trimtab.yaml": app("web", `health: [{kind: Widget, healthy: "self.status.phase == 'Up'", degraded: "self.status.phase == 'Down'", message: "'phase is ' + self.status.phase"}]`)})
	e.reaches("web", "Synced Progressing", "health rule")
	status(`{"phase": "Down"}`)
	e.reaches("web", "Synced Degraded", "phase is Down")
	status(`{"phase": "Up"}`)
	e.reaches("web", "Synced Healthy")
}

func TestO4AKindWithNoStatusIsReady(t *testing.T) {
	e := setUp(t)
	e.contains(e.apply(files{"a.yaml": docs(crd(plainV1), widget("w", "{}"))}, "--wait"), "Synced, Healthy")
}

func wave(name string, n int) string {
	return annotated(name, fmt.Sprintf("argocd.argoproj.io/sync-wave: '%d'", n))
}

func TestO5AFixSupersedesAStuckRollout(t *testing.T) {
	e := setUp(t)
	version := func(state, value string) files {
		return files{"a.yaml": docs(workload{name: "web", state: state}.deployment(), configMap(wave("after", 1), value))}
	}
	r, _ := e.serving(version("", "1"))
	e.reaches("src", "Synced Healthy")
	e.reaches("src", r.push(version("image-pull", "2")), "Applying Degraded", "waiting for Deployment/$NS/web", "ImagePullBackOff")

	// What waits its turn is still held to the manifest it last had.
	e.kubectl("", "delete", "configmap/after")
	e.becomes("ConfigMap/after", ".data.k", "1")
	writes := e.countRequests()
	e.reaches("src", r.push(version("ready", "3")), "Synced Healthy")
	e.is("ConfigMap/after", ".data.k", "3")
	e.wrote(writes, "web after")
}

func TestAnUnhealthyWorkloadGivesItsPodsOwnReason(t *testing.T) {
	e := setUp(t)
	e.create(docs(namespace("$NS-full"), object("v1", "ResourceQuota", "none, namespace: $NS-full", "spec: {hard: {pods: '0'}}")))
	e.becomes("ResourceQuota/$NS-full/none", ".status.used.pods", "0")
	e.serving(files{
		"trimtab.yaml": folders,
		"pull/a.yaml":  workload{name: "pull", image: "no-such:tag", state: "image-pull"}.deployment(),
		"crash/a.yaml": workload{name: "crash", state: "crash-loop"}.as("StatefulSet"),
		"nodes/a.yaml": workload{name: "nodes", state: "crash-loop"}.as("DaemonSet"),
		"job/a.yaml":   workload{name: "job", state: "failed"}.job(),
		"quota/a.yaml": workload{name: "quota, namespace: $NS-full"}.deployment(),
		"set/a.yaml":   workload{name: "set, namespace: $NS-full"}.as("StatefulSet"),
		"claim/a.yaml": claim(annotated("claim", "sandbox.trimtab.dev/state: pending"), "storageClassName: none"),
	})
	for name, reason := range (files{
		"pull": `ImagePullBackOff: Back-off pulling image "no-such:tag"`, "crash": "CrashLoopBackOff", "nodes": "CrashLoopBackOff",
		"job": "exit code 1", "quota": "exceeded quota: none", "set": "exceeded quota: none", "claim": "not Bound",
	}) {
		e.reaches(name, "Synced", reason)
	}
	screen := e.ok("status", "pull")
	e.contains(screen, "Degraded", "Deployment/$NS/pull", "no-such:tag")
	if strings.Count(screen, "\n") > 24 {
		t.Errorf("more than a screen:\n%s", screen)
	}
}

func TestWavesAndDependenciesWaitForHealth(t *testing.T) {
	e := setUp(t)
	after := func(name, dependency string) string {
		return annotated(name, "config.kubernetes.io/depends-on: '"+dependency+"'")
	}
	writes := e.countRequests()
	e.serving(files{"a.yaml": docs(
		configMap(wave("last", 2), ""), configMap(after("needs-db", "apps/namespaces/$NS/Deployment/db"), ""),
		workload{name: "db", state: "pending"}.deployment(), workload{name: wave("first", -1)}.job(),
		configMap(after("needs-other", "/namespaces/$NS/ConfigMap/needs-db,/namespaces/$NS/Secret/outside"), ""))})
	e.reaches("src", "Applying", "waiting for Deployment/$NS/db")
	e.wrote(writes, "first db")
	e.steer("app=db", "ready")
	e.reaches("src", "waiting for Secret/$NS/outside: it does not exist")
	e.create(object("v1", "Secret", "outside", ""))
	e.reaches("src", "Synced Healthy")
	e.wrote(writes, "first db needs-db needs-other last")

	e.contains(e.applyFails(files{"a.yaml": docs(
		configMap(after("a", "/namespaces/$NS/ConfigMap/b"), ""), configMap(after("b", "/namespaces/$NS/ConfigMap/a"), ""))}, "--name=cycle"),
		"a.yaml:1: depends-on forms a cycle: ConfigMap/a -> ConfigMap/b -> ConfigMap/a")
}

func hookJob(name string, annotations ...string) string {
	return workload{name: annotated(name, annotations...)}.job()
}

func TestHooksRunOnceForEachChange(t *testing.T) {
	e := setUp(t)
	hooks := docs(
		hookJob("pre", "argocd.argoproj.io/hook: PreSync", "argocd.argoproj.io/hook-delete-policy: HookSucceeded"),
		hookJob("install", "helm.sh/hook: pre-install", "helm.sh/hook-weight: '-2'"),
		hookJob("upgrade", "helm.sh/hook: pre-upgrade", "helm.sh/hook-weight: '-1'"),
		strings.Replace(hookJob("post", "argocd.argoproj.io/hook: PostSync"), `{name: "post"`, "{generateName: post-", 1),
		hookJob("on-fail", "argocd.argoproj.io/hook: SyncFail"))
	writes := e.countRequests()
	r, daemon := e.serving(files{"hooks.yaml": hooks, "a.yaml": configMap("a", "1")})
	e.reaches("src", "Synced Healthy")
	post := slices.Max(strings.Fields(strings.ReplaceAll(writes.order(), "pre", "")))
	e.wrote(writes, "install pre a "+post)
	e.vanishes("Job.batch/pre")
	e.absent("Job.batch/on-fail")

	// Neither a restart nor a repair is a change; going back to an earlier output is.
	writes = e.countRequests()
	daemon.Kill()
	e.run(r.URL)
	e.kubectl("", "delete", "configmap/a")
	e.appears("ConfigMap/a")
	e.idle()
	e.wrote(writes, "a")
	for _, value := range []string{"2", "1"} {
		writes = e.countRequests()
		e.reaches("src", r.push(files{"a.yaml": configMap("a", value)}), "Synced Healthy")
		e.wrote(writes, "upgrade pre a "+post)
	}
}

func TestAFailedHookStopsTheSyncAndARunningOneOutlastsARestart(t *testing.T) {
	e := setUp(t)
	version := func(state, value string) files {
		return files{"a.yaml": docs(configMap("a", value), workload{name: annotated("migrate", "helm.sh/hook: 'pre-install,pre-upgrade'"), state: state}.job())}
	}
	r, daemon := e.serving(version("failed", "1"))
	e.reaches("src", "Failed", "stopped at Job/$NS/migrate", "exit code 1")
	e.absent("ConfigMap/a")

	e.reaches("src", r.push(version("ready", "2")), "Applying", "1 active")
	uid := e.uid("Job.batch/migrate")
	daemon.Kill()
	e.run(r.URL)
	e.steer("batch.kubernetes.io/controller-uid="+uid, "succeeded")
	e.becomes("ConfigMap/a", ".data.k", "2")
	e.stillIs("Job.batch/migrate", uid)
}

func TestAnInstallHookNeverRunsOnAdoption(t *testing.T) {
	e := setUp(t)
	e.create(configMap("a", "1"))
	e.apply(files{"a.yaml": docs(configMap("a", "1"), hookJob("install", "helm.sh/hook: post-install"))}, "--wait")
	e.apply(files{"b.yaml": configMap("b", "")}, "--wait")
	e.absent("Job.batch/install")
}

func TestAJobThatHasRunAndGoneDoesNotRunAgainInAnotherApp(t *testing.T) {
	e := setUp(t)
	content := docs(stay, workload{name: "migrate", spec: "ttlSecondsAfterFinished: 0"}.job())
	e.apply(files{"trimtab.yaml": folders, "old/a.yaml": content}, "--wait")
	e.vanishes("Job.batch/migrate")
	requests := e.countRequests()
	e.apply(files{"old": remove, "new/a.yaml": content}, "--wait")
	e.none("runs of the Job", requests.to("patch", "migrate"))
	if old := e.state("old"); old != "<absent>" {
		t.Errorf("the old App is %s", old)
	}
}

func TestAQuotaIsRaisedAndUsedInOneSync(t *testing.T) {
	e := setUp(t)
	content := files{}
	for _, n := range []string{"1", "2", "3", "4"} {
		content["quota.yaml"], content[n+".yaml"] = object("v1", "ResourceQuota", "q", "spec: {hard: {persistentvolumeclaims: '"+n+"'}}"), claim("c"+n, "")
		e.apply(content)
		e.exist("PersistentVolumeClaim/c" + n)
		e.becomes("ResourceQuota/q", ".status.used.persistentvolumeclaims", n)
	}
}
