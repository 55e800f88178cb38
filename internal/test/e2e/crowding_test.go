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
		e.contains(e.applyFails(named("new")), "exceeded quota", "trimtab approve web")
		e.holds("web", inventory.HoldInTheWay, "old")
		e.ok("approve", "web")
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
		e.contains(e.applyFails(files{"a/new.yaml": workload{name: "new"}.deployment(), "b/b.yaml": configMap("b", "")}), "trimtab approve b")
		e.holds("b", inventory.HoldInTheWay, "old")
		e.patch("ResourceQuota/q", "somebody", `{"spec": {"hard": {"pods": "2"}}}`)
		e.apply(nil, "--wait")
		e.absent("Deployment.apps/old")
	})
	t.Run("nothing waits", func(t *testing.T) {
		e := setUp(t)
		e.limitToOne("pods")
		e.apply(files{"a.yaml": docs(stay, workload{name: "old"}.deployment())}, "--wait")
		e.apply(files{"a.yaml": docs(stay, workload{name: "new"}.deployment())}, "--wait")
		e.absent("Deployment.apps/old")
	})
}
