package e2e

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

// secondWave has what waits until the rest of its App is healthy.
func secondWave(value string) string {
	return configMap(annotated("later", "argocd.argoproj.io/sync-wave: '1'"), value)
}

// limitToOne returns once the server enforces a quota.
func (e *env) limitToOne(resource string) {
	e.Helper()
	e.create(object("v1", "ResourceQuota", "q", "spec: {hard: {"+resource+": 1}}"))
	e.becomes("ResourceQuota/q", ".status.hard.*", "1")
}

func TestAWorkloadThatFillsTheQuotaOfItsSuccessorIsOfferedForApproval(t *testing.T) {
	t.Run("a wave waits", func(t *testing.T) {
		e := setUp(t)
		e.limitToOne("pods")
		r, daemon := e.serving(files{
			"trimtab.yaml": app("web", "rollout: {autoRollback: true}"),
			"web/a.yaml":   docs(workload{name: "old"}.deployment(), workload{name: "idle", spec: "replicas: 0"}.deployment(), secondWave("1")),
		})
		e.reaches("web", "Synced Healthy")
		r.push(files{"web/a.yaml": docs(workload{name: "new", spec: "progressDeadlineSeconds: 1"}.deployment(), secondWave("2"))})
		e.reaches("web", "Pending", "exceeded quota", "trimtab approve web")
		e.holds("web", inventory.HoldInTheWay, "old")
		e.becomes("Deployment.apps/new", `.status.conditions[?(@.type=="Progressing")].reason`, "ProgressDeadlineExceeded")
		if since := e.record("web").Progress.Waiting; !since.IsZero() {
			t.Errorf("the timeout has run since %s", since)
		}
		// The condition stands, and the deadline that starts with the first pod is one that a busy node meets.
		commit := r.push(files{"web/a.yaml": docs(workload{name: "new", spec: "progressDeadlineSeconds: 601"}.deployment(), secondWave("2"))})
		e.becomes("Deployment.apps/new", ".spec.progressDeadlineSeconds", "601")
		e.reaches("web", "Pending", commit, "trimtab approve web")
		e.is("Deployment.apps/new", `.status.conditions[?(@.type=="Progressing")].reason`, "ProgressDeadlineExceeded")
		e.ok("approve", "web")
		e.becomes("ConfigMap/later", ".data.k", "2")
		e.reaches("web", "Synced Healthy", "0 held")
		testenv.Lacks(t, daemon.log(), "rolling back", "repaired")
	})
	t.Run("a hook waits", func(t *testing.T) {
		e := setUp(t)
		e.limitToOne("requests.cpu")
		hook := workload{name: annotated("done", "argocd.argoproj.io/hook: PostSync"), container: "resources: {requests: {cpu: 0}}"}.job()
		named := func(name string) files {
			return files{"web/a.yaml": docs(workload{name: name, container: "resources: {requests: {cpu: 600m}}"}.as("StatefulSet"), hook)}
		}
		e.write(files{"trimtab.yaml": app("web", "rollout: {autoRollback: true}")})
		e.apply(named("old"), "--wait")
		e.write(named("new"))
		e.contains(e.exits(2, "diff", "src"), "its pods would exceed the quota q", "trimtab approve web", "StatefulSet/$NS/old would be held")
		e.contains(e.applyFails(nil), "exceeded quota", "trimtab approve web")
		e.holds("web", inventory.HoldInTheWay, "old")
		e.contains(e.exits(2, "diff", "src"), "StatefulSet/$NS/old would be held")
		e.ok("approve", "web")
		e.contains(e.exits(1, "diff", "src"), "StatefulSet/$NS/old would be pruned")
		e.apply(nil, "--wait")
		e.absent("StatefulSet.apps/old")
	})
	t.Run("its App waits, and the quota is raised instead", func(t *testing.T) {
		e := setUp(t)
		e.limitToOne("pods")
		e.apply(files{
			"trimtab.yaml": docs(app("a", ""), app("b", "dependsOn: [a]")),
			"a/a.yaml":     configMap("a", ""),
			"b/b.yaml":     docs(configMap("b", ""), workload{name: "old"}.deployment()),
		}, "--wait")
		e.write(files{"a/new.yaml": workload{name: "new"}.deployment(), "b/b.yaml": configMap("b", "")})
		e.contains(e.exits(2, "diff", "src"), "trimtab approve b")
		e.contains(e.applyFails(nil), "trimtab approve b")
		e.holds("b", inventory.HoldInTheWay, "old")
		e.patch("ResourceQuota/q", "somebody", `{"spec": {"hard": {"pods": "2"}}}`)
		e.apply(nil, "--wait")
		e.absent("Deployment.apps/old")
	})
	t.Run("nothing waits", func(t *testing.T) {
		e := setUp(t)
		e.limitToOne("pods")
		e.apply(files{"a.yaml": docs(stay, workload{name: "old"}.deployment())}, "--wait")
		e.write(files{"a.yaml": docs(stay, workload{name: "new"}.deployment())})
		e.contains(e.exits(1, "diff", "src"), "Deployment/$NS/old would be pruned")
		e.apply(nil, "--wait")
		e.absent("Deployment.apps/old")
	})
}

func TestAControllerIsAskedToTryAgainOnceItsQuotaHasRoom(t *testing.T) {
	e := setUp(t)
	e.limitToOne("pods")
	r, _ := e.serving(files{"a.yaml": docs(workload{name: "old"}.deployment(), secondWave("1"))})
	e.reaches("src", "Synced Healthy")
	r.push(files{"a.yaml": docs(workload{name: "new"}.deployment(), secondWave("2"))})
	e.reaches("src", "Pending", "exceeded quota: q")
	const retry = `.metadata.annotations.trimtab\.dev/retry`
	e.is("Deployment.apps/new", retry, "")
	// While a second quota refuses the pod, the status goes on naming the first, as it does in a long backoff.
	e.create(object("v1", "ResourceQuota", "r", "spec: {hard: {pods: 1}}"))
	e.becomes("ResourceQuota/r", ".status.used.pods", "1")
	e.patch("ResourceQuota/q", "somebody", `{"spec": {"hard": {"pods": "2"}}}`)
	e.eventually("the workload has the quota's version", func() bool {
		return e.field("Deployment.apps/new", retry) == e.get("ResourceQuota/q").GetResourceVersion()
	})
}

func TestDiffForeseesTheHoldOnAnObstacleWhoseChartHasADeleteHook(t *testing.T) {
	e := setUp(t)
	port := freeNodePort()
	e.apply(merged(chart("charts/c", exposed("old", port), hookJob("bye", "helm.sh/hook: pre-delete")), withReleases("one")))
	e.write(merged(withReleases(), files{"own.yaml": docs(stay, exposed("new", port))}))
	const reason = "the App's delete hook, Job bye, would not be run first"
	e.contains(e.exits(2, "diff", "src"), "Service/$NS/old would be held", reason)
	e.applyFails(nil)
	e.holds("src", inventory.HoldDeleteHook, "old")
	e.ok("approve", "src")
	e.contains(e.exits(1, "diff", "src"), "Service/$NS/new would be created", "Service/$NS/old would be pruned")
}
