package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// awaitedWidget is a change of the App web, whose widget has yet to answer.
type awaitedWidget struct {
	proxy    *proxy
	remote   *remote
	daemon   *process
	declared string
	commit   string
}

func (e *env) awaitingWidget(timeout time.Duration) (w awaitedWidget) {
	e.defineWidgets()
	w.proxy = e.throughProxy()
	w.declared = app("web", fmt.Sprintf("rollout: {autoRollback: true, timeout: %s}", timeout))
	w.remote, w.daemon = e.serving(files{"trimtab.yaml": w.declared, "web/w.yaml": widget("w", "{size: 1}")})
	e.appears(theWidget)
	e.reportWidget(`{"phase": "Ready", "observedGeneration": 1}`)
	e.reaches("web", "Synced Healthy")
	w.commit = w.remote.push(files{"web/w.yaml": widget("w", "{size: 2}")})
	e.reaches("web", w.commit, "Synced Progressing")
	return w
}

func TestTimeOutOfTouchWithTheClusterCausesNoRollback(t *testing.T) {
	const timeout = 10 * time.Second
	for _, how := range []string{"requests fail", "watches fail too", "trimtab is down"} {
		t.Run(how, func(t *testing.T) {
			e := setUp(t)
			w := e.awaitingWidget(timeout)
			due := e.record("web").Progress.Waiting.Add(timeout + time.Second)

			var over atomic.Bool
			w.proxy.failing(func(r *proxied) failure {
				// With its Lease, the same engine goes on afterwards.
				if over.Load() || strings.Contains(r.URL.Path, "/leases") {
					return noFailure
				}
				return unavailable
			})
			switch how {
			case "watches fail too":
				w.proxy.cutConnections()
			case "trimtab is down":
				e.stop(w.daemon)
			}
			e.eventually("the timeout has passed", func() bool { return time.Now().After(due) })
			over.Store(true)
			if how == "trimtab is down" {
				w.daemon = e.run(w.remote.URL)
				w.remote.push(files{"trimtab.yaml": docs(w.declared, app("other", "")), "other/a.yaml": stay})
				e.reaches("other", "Synced")
			}
			e.reportWidget(`{"observedGeneration": 2}`)
			e.reaches("web", w.commit, "Synced Healthy")
			testenv.Lacks(t, w.daemon.log(), "rolling back")
		})
	}
}

func TestAHangThatEndsBeforeTheTimeoutDoesNotUseItUp(t *testing.T) {
	const hang, timeout = 11 * time.Second, 14 * time.Second
	e := setUp(t)
	w := e.awaitingWidget(timeout)
	due := e.record("web").Progress.Waiting.Add(timeout + 2*time.Second)

	// No request fails, no watch breaks, and the Lease is kept.
	over := time.Now().Add(hang)
	w.proxy.failing(func(*proxied) failure {
		time.Sleep(time.Until(over))
		return noFailure
	})
	e.eventually("the timeout has passed", func() bool { return time.Now().After(due) })
	e.reportWidget(`{"observedGeneration": 2}`)
	e.reaches("web", "Synced Healthy")
	testenv.Lacks(t, w.daemon.log(), "rolling back")
}

func TestAnApplyThatWasCutOffLeavesTheNextOneTheWholeTimeout(t *testing.T) {
	const timeout = 5 * time.Second
	e := setUp(t)
	e.defineWidgets()
	declared := app("web", fmt.Sprintf("rollout: {autoRollback: true, timeout: %s}", timeout))
	e.apply(files{"trimtab.yaml": declared, "web/w.yaml": widget("w", "{size: 1}")})
	e.reportWidget(`{"phase": "Ready", "observedGeneration": 1}`)
	e.apply(nil, "--wait")
	e.apply(files{"web/w.yaml": widget("w", "{size: 2}")})
	due := e.record("web").Progress.Waiting.Add(timeout)

	// A command that loses the cluster cannot delete its Lease.
	name := (&state.Client{Origin: e.id}).LeaseName("src", "")
	abandoned := `spec: {holderIdentity: "trimtab apply", renewTime: "2020-01-01T00:00:00.000000Z"}`
	e.kubectl(object("coordination.k8s.io/v1", "Lease", name, abandoned), "create", "--namespace", "$NS-state", "-f", "-")
	e.eventually("the timeout has passed", func() bool { return time.Now().After(due) })
	e.apply(nil)
	if since := e.record("web").Progress.Waiting; since.Before(due) {
		t.Errorf("for the next command, the wait began at %v, before the outage", since)
	}
	e.is(theWidget, ".spec.size", "2")
}

func TestOnARealNodeAWorkloadThatCrashesSoonAfterItIsReadyIsRolledBack(t *testing.T) {
	e := onRealNode(t)
	version := func(script string) files {
		command := fmt.Sprintf("command: [sh, -c, %q]", script)
		return files{
			"trimtab.yaml": app("web", "rollout: {autoRollback: true, timeout: 30s}"),
			"web/a.yaml":   workload{name: "web", image: realnode.Busybox, container: command, pod: "terminationGracePeriodSeconds: 1"}.deployment(),
		}
	}
	r, _ := e.serving(version("sleep 1000"))
	e.reaches("web", "Synced Healthy")
	e.reaches("web", r.push(version("sleep 4; exit 7")), "Synced Healthy")
	e.reaches("web", "Synced Degraded", "runs again", "exit code 7")
	e.reaches("web", "Synced Healthy", "rolled back")
}

func TestAStatefulSetSaysThatItsPodIsOfAnotherRevision(t *testing.T) {
	e := setUp(t)
	version := func(image string) files {
		return files{"a.yaml": object("apps/v1", "StatefulSet", "db", "spec: {"+podsSpec("", "", "image: '"+image+"'")+"}")}
	}
	r, _ := e.serving(version("image:1"))
	e.reaches("src", "Synced Healthy")
	e.steer("a=b", "crash-loop")
	e.reaches("src", "Synced Degraded", "CrashLoopBackOff")
	testenv.Lacks(t, e.state("src"), "another revision")
	e.reaches("src", r.push(version("image:2")), "pod db-0", "another revision", "delete it")
	e.kubectl("", "delete", "pod", "db-0")
	e.reaches("src", "Synced Healthy")
}

func TestACustomObjectsSpecIsEmptiedInPlace(t *testing.T) {
	e := setUp(t)
	e.create(crd("{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {list: {type: array, items: {type: string}}}}}}}}"))
	e.servesWidgets("v1")
	version := func(spec string) files { return files{"a.yaml": widget(annotated("w", force), spec)} }
	e.apply(version("{list: [a]}"))
	uid := e.uid(theWidget)
	for _, empty := range []string{"{}", "{list: null}"} {
		e.write(version(empty))
		e.contains(e.exits(1, "diff", "src"), "would be configured")
		e.apply(nil)
		e.is(theWidget, ".spec", "{}")
		e.stillIs(theWidget, uid)
		e.ok("diff", "src")
		e.apply(version("{list: [a]}"))
	}
}
