package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

func TestAHoldWhoseReasonGoesDuringAFailedRequestIsLifted(t *testing.T) {
	e := setUp(t)
	proxy := e.throughProxy()
	r, _ := e.serving(files{"trimtab.yaml": folders, "web/a.yaml": configMap("a", "one"), "web/b.yaml": configMap("old", ""), "other/a.yaml": stay})
	e.reaches("web", "Synced Healthy")
	r.push(files{"web/b.yaml": remove, "other/b.yaml": "{"})
	e.holds("web", inventory.HoldUnknownApp, "old")
	failures := 2
	proxy.failing(func(q *proxied) failure {
		if q.Method != http.MethodPatch || !strings.HasSuffix(q.URL.Path, "/configmaps/a") || failures == 0 {
			return noFailure
		}
		failures--
		return unavailable
	})
	r.push(files{"web/a.yaml": configMap("a", "two"), "other/b.yaml": remove})
	e.vanishes("ConfigMap/old")
}

func TestAChangeThatACrashKeptOutOfTheRecordIsNotUndone(t *testing.T) {
	e := setUp(t)
	proxy := e.throughProxy()
	r, daemon := e.serving(files{"a.yaml": configMap("a", "one"), "b.yaml": configMap("b", "one")})
	e.reaches("src", "Synced Healthy")
	applied := time.Now().Unix()
	e.eventually("the server's clock has moved on", func() bool { return time.Now().Unix() > applied })
	proxy.failing(func(q *proxied) failure {
		if q.Method == http.MethodPut && strings.Contains(q.URL.Path, "trimtab.app.") {
			return unavailable
		}
		return noFailure
	})
	r.push(files{"a.yaml": configMap("a", "two")})
	e.becomes("ConfigMap/a", ".data.k", "two")
	daemon.Kill()
	proxy.failing(nil)

	e.patch("ConfigMap/b", "kubectl-edit", `{"data": {"k": "edited"}}`)
	broken := r.push(files{"c.yaml": "{"})
	e.run(r.URL)
	e.reaches("src", "Failed", broken)
	e.becomes("ConfigMap/b", ".data.k", "one")
	e.is("ConfigMap/a", ".data.k", "two")
	r.push(files{"a.yaml": configMap("a", "one"), "c.yaml": remove})
	e.becomes("ConfigMap/a", ".data.k", "one")
}

func TestADaemonOutlivesItsStateNamespace(t *testing.T) {
	e := setUp(t)
	e.write(files{"web/a.yaml": configMap("a", "one"), "idle/a.yaml": configMap("idle", "one"), "trimtab.yaml": folders})
	e.configure(directory(""), elected)
	daemon := e.daemon()
	e.reaches("web", "Synced Healthy")
	e.reaches("idle", "Synced Healthy")
	e.ok("suspend", "idle")
	e.reaches("idle", "Suspended")
	e.patch("ConfigMap/idle", "kubectl-edit", `{"data": {"k": "edited"}}`)

	requests := e.countRequests()
	e.kubectl("", "delete", "namespace/$NS-state")
	e.logs(daemon, "lost")
	e.reaches("web", "Synced Healthy")
	e.reaches("idle", "Suspended")
	e.none("writes to what is suspended", requests.to("patch", "idle"))
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.becomes("ConfigMap/a", ".data.k", "one")
	e.eventually("the repair is recorded", func() bool { return len(e.record("web").Repairs) > 0 })

	// Another process has only the new key, so it agrees with the record only if the daemon has used that.
	e.stop(daemon)
	requests = e.countRequests()
	e.ok("apply", "src", "--app=web")
	e.none("requests about an object that is as recorded", requests.matching(func(r sandbox.Request) bool { return r.Object.Name == "a" }))
}

func TestARecordThatIsDeletedUnderADaemonIsMadeAgain(t *testing.T) {
	e := setUp(t)
	r, daemon := e.serving(files{"trimtab.yaml": folders, "web/a.yaml": stay, "old/a.yaml": configMap("old", ""), "other/a.yaml": configMap("other", "")})
	e.reaches("old", "Synced Healthy")
	r.push(files{"old": remove})
	e.reaches("old", "<absent>")
	e.reaches("web", "Synced Healthy")
	testenv.Lacks(t, daemon.log(), "lost")
	e.kubectl("", "delete", "configmaps", "--namespace=$NS-state", "--selector=state.trimtab.dev/app=web")
	e.logs(daemon, "trimtab.app.web.")
	e.reaches("web", "Synced Healthy")
}

func TestAKindThatCannotBeWatchedIsReportedAndPolled(t *testing.T) {
	e := setUp(t)
	e.check(e.sandbox.WriteKubeconfig(e.kubeconfig, e.id))
	e.create(namespace("$NS-state"))
	e.grant("$NS-state", "cluster-admin", "--user=$NS")
	e.kubectl("", "create", "role", "blind", "--verb=get,list,create,update,patch,delete", "--resource=configmaps")
	e.kubectl("", "create", "rolebinding", "blind", "--role=blind", "--user=$NS")
	_, daemon := e.serving(files{"a.yaml": configMap("a", "one")})
	e.reaches("src", "Synced")
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.becomes("ConfigMap/a", ".data.k", "one")
	e.logs(daemon, "configmaps cannot be watched")
	e.contains(e.ok("status", "src"), "configmaps cannot be watched", `cannot watch resource "configmaps"`)

	e.grant("$NS", "view", "--user=$NS")
	e.eventually("the notice is gone", func() bool { return len(e.record("src").Status.Notices) == 0 })
}

func TestAProxysNotFoundDoesNotEndTheWatchOfAVariable(t *testing.T) {
	e := setUp(t)
	e.create(object("v1", "Secret", "settings", "stringData: {V: one}"))
	p := e.throughProxy()
	e.serving(files{"trimtab.yaml": app("web", "varsFrom: [{kind: Secret, name: settings}]"), "web/a.yaml": configMap("a", "${V}")})
	e.reaches("web", "Synced Healthy")
	var refused atomic.Bool
	p.failing(func(r *proxied) failure {
		if strings.Contains(r.URL.RawQuery, "settings") && !refused.Swap(true) {
			return bareNotFound
		}
		return noFailure
	})
	p.cutConnections()
	e.eventually("the watch has met the 404", refused.Load)
	e.patch("Secret/settings", "somebody", `{"stringData": {"V": "two"}}`)
	e.becomes("ConfigMap/a", ".data.k", "two")
}

func TestConcurrencyBoundsTheRequestsToAServerThatHangs(t *testing.T) {
	e := setUp(t)
	p := e.throughProxy()
	e.write(files{"trimtab.yaml": folders})
	for i := range 12 {
		e.write(files{fmt.Sprintf("app%d/a.yaml", i): configMap(fmt.Sprint("c", i), "")})
	}
	var hanging atomic.Int32
	p.failing(func(r *proxied) failure {
		if r.Method == http.MethodPatch && !strings.Contains(r.URL.Path, e.stateNamespace) {
			hanging.Add(1)
			return hung
		}
		return noFailure
	})
	e.configure(directory(""), "concurrency: 3")
	e.daemon()
	e.eventually("three requests hang", func() bool { return hanging.Load() >= 3 })
	e.idle()
	if hanging.Load() != 3 {
		t.Errorf("%d requests are under way, with a concurrency of 3", hanging.Load())
	}
}

func TestAnAppWhoseRequestsHangDelaysNoOther(t *testing.T) {
	e := setUp(t)
	p := e.throughProxy()
	var hanging atomic.Int32
	p.failing(func(r *proxied) failure {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/stuck") {
			hanging.Add(1)
			return hung
		}
		return noFailure
	})
	r, _ := e.serving(files{"trimtab.yaml": folders, "stuck/a.yaml": configMaps("stuck", 40)})
	e.eventually("its requests hang", func() bool { return hanging.Load() >= 12 })
	e.reaches("web", "Synced Healthy", r.push(files{"web/a.yaml": stay}))
	if hanging.Load() != 12 {
		t.Errorf("%d of its requests were sent before the other App was synced, want 12", hanging.Load())
	}
}
