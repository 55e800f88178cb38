package e2e

import (
	"bytes"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

// stall holds back the requests of a kind until it is resumed.
type stall struct {
	reached atomic.Bool
	resume  func()
}

// stall needs the test to defer resume, as the proxy waits for its requests.
func (p *proxy) stall(matches func(*proxied) bool) *stall {
	resumed := make(chan struct{})
	s := &stall{resume: sync.OnceFunc(func() { close(resumed) })}
	earlier := p.observe.Load()
	p.observe.Store(new(func(r *proxied) {
		if earlier != nil {
			(*earlier)(r)
		}
		if matches(r) {
			s.reached.Store(true)
			<-resumed
		}
	}))
	return s
}

func TestASlowSyncOfARenamedAppDoesNotTakeItsObjectsBack(t *testing.T) {
	at := func(name, value string) files {
		return files{
			"trimtab.yaml": appAt(name, "web", "namespace: $NS"),
			"web/a.yaml":   docs(configMap("a", value), configMap("b", value)),
		}
	}
	for name, breaks := range map[string]bool{"the new App renders": false, "the new App no longer renders": true} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			check := e.throughProxy().stall(func(r *proxied) bool {
				return r.URL.Query().Has("dryRun") && bytes.Contains(r.body, []byte("overtaken"))
			})
			defer check.resume()
			remote := e.remote()
			remote.push(at("earlier", "first"))
			e.run(remote.URL)
			e.reaches("earlier", "Synced")

			remote.push(at("earlier", "overtaken"))
			e.eventually("its check is stalled", check.reached.Load)
			remote.push(at("later", "last"))
			e.reaches("later", "Synced")
			if breaks {
				remote.push(files{"web/b.yaml": "kind: ["})
				e.reaches("later", "Failed")
			}
			e.ok("suspend", "later")
			e.reaches("later", "Suspended")
			check.resume()
			e.eventually("the slow sync has ended", func() bool {
				earlier := e.record("earlier")
				return earlier == nil || earlier.Progress.Seen == "removed"
			})
			e.is("ConfigMap/a", ".data.k", "last")
			e.is("ConfigMap/b", ".data.k", "last")
		})
	}
}

func TestASlowDrainLeavesAloneWhatHasMovedMeanwhile(t *testing.T) {
	e := setUp(t)
	drain := e.throughProxy().stall(func(r *proxied) bool {
		return r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/first") && bytes.Contains(r.body, []byte("drained"))
	})
	defer drain.resume()
	mover := workload{name: "mover"}.deployment()
	r, _ := e.serving(merged(broker("one", "v1", ""), files{
		"trimtab.yaml":    docs(app("one", pauseOnDrain), app("consumer", "dependsOn: [one]"), app("other", "")),
		"consumer/a.yaml": workload{name: "first"}.deployment(),
		"consumer/b.yaml": mover,
		"other/a.yaml":    stay,
	}))
	e.reaches("consumer", "Synced Healthy")
	r.push(broker("one", "v2", "pending"))
	e.eventually("the drain is stalled", drain.reached.Load)
	r.push(files{"consumer/b.yaml": remove, "other/b.yaml": mover})
	e.becomes("Deployment.apps/mover", appLabel, "other")
	e.ok("suspend", "other")
	e.reaches("other", "Suspended")
	drain.resume()
	e.reaches("consumer", "Drained")
	e.is("Deployment.apps/mover", ".spec.replicas", "1")
}

func TestASlowSyncStopsWhenItsAppIsSuspended(t *testing.T) {
	at := func(v string) files {
		return files{
			"trimtab.yaml": docs(app("web", ""), app("other", "")),
			"web/a.yaml":   docs(configMap("a", v), configMap("b", v)),
			"other/a.yaml": stay,
		}
	}
	for name, c := range map[string]struct {
		change files
		stalls func(*proxied) bool
	}{
		"a change":   {at("second"), func(r *proxied) bool { return bytes.Contains(r.body, []byte("second")) }},
		"a deletion": {files{"web/a.yaml": configMap("a", "first")}, func(r *proxied) bool { return strings.HasSuffix(r.URL.Path, "/configmaps/b") }},
	} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			proxy := e.throughProxy()
			r, _ := e.serving(at("first"))
			e.reaches("web", "Synced Healthy")
			check := proxy.stall(c.stalls)
			defer check.resume()
			r.push(c.change)
			e.eventually("its check is stalled", check.reached.Load)
			e.ok("suspend", "web")
			e.awaitRequests("other")
			check.resume()
			e.reaches("web", "Suspended")
			e.is("ConfigMap/b", ".data.k", "first")

			e.ok("resume", "web")
			e.eventually("it goes on", func() bool { return e.field("ConfigMap/b", ".data.k") != "first" })
			e.reaches("web", "Synced Healthy")
		})
	}
}

func TestAnAppThatNoLongerRendersRepairsWhatASlowWriteHasTaken(t *testing.T) {
	e := setUp(t)
	write := e.throughProxy().stall(func(r *proxied) bool {
		return !r.URL.Query().Has("dryRun") && strings.HasSuffix(r.URL.Path, "/configmaps/mover") && bytes.Contains(r.body, []byte("overtaken"))
	})
	defer write.resume()
	inOne := files{"one/b.yaml": configMap("mover", "own"), "two/b.yaml": remove}
	r, _ := e.serving(merged(inOne, files{"trimtab.yaml": folders, "one/a.yaml": stay, "two/a.yaml": configMap("a", "")}))
	e.reaches("one", "Synced Healthy")
	r.push(files{"one/b.yaml": remove, "two/b.yaml": configMap("mover", "overtaken")})
	e.eventually("the write is stalled", write.reached.Load)
	e.reaches("one", "Synced Healthy", r.push(inOne))
	r.push(files{"one/c.yaml": "kind: ["})
	e.reaches("one", "Failed")
	write.resume()
	e.eventually("it is repaired", func() bool { return len(e.record("one").Repairs) > 0 })
	e.is("ConfigMap/mover", ".data.k", "own")
	e.is("ConfigMap/mover", appLabel, "one")
}

func TestARenamedAppLearnsOfARunThatASlowRecoveryRecordsAfterTheRename(t *testing.T) {
	e := setUp(t)
	remote := e.remote()
	remote.push(files{
		"trimtab.yaml": appAt("earlier", "web", ""),
		"web/a.yaml":   docs(stay, workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job()),
	})
	e.ok("apply", remote.URL, "--wait")
	e.vanishes("Job.batch/once")
	e.loseState("")

	requests := e.countRequests()
	proxy := e.throughProxy()
	recovery := proxy.stall(func(r *proxied) bool { return r.URL.Query().Has("dryRun") })
	defer recovery.resume()
	e.run(remote.URL)
	e.eventually("the recovery is stalled", recovery.reached.Load)
	firstLook := proxy.stall(func(r *proxied) bool { return r.URL.Path == "/api/v1/limitranges" })
	defer firstLook.resume()
	remote.push(files{"trimtab.yaml": appAt("later", "web", ""), "web/b.yaml": object("v1", "LimitRange", "new", "spec: {limits: []}")})
	e.eventually("the new App is stalled", firstLook.reached.Load)
	recovery.resume()
	e.reaches("earlier", "Deleting")
	firstLook.resume()
	e.reaches("later", "Synced Healthy")
	e.none("the Job was run again", requests.to("patch", "once"))
	e.holds("later", inventory.HoldMayHaveRun, "once")
}

func TestTwoNamesThatInheritAtOnceLeaveTheNextRenameARename(t *testing.T) {
	e := setUp(t)
	proxy := e.throughProxy()
	named := func(name string) files { return files{"trimtab.yaml": appAt(name, "web", "")} }
	// While the earlier records cannot be changed, they go on listing the objects.
	var frozen atomic.Bool
	proxy.failing(func(r *proxied) failure {
		isEarlier := strings.Contains(r.URL.Path, "trimtab.app.first.") || strings.Contains(r.URL.Path, "trimtab.app.second.")
		if frozen.Load() && isEarlier && r.Method != http.MethodGet {
			return unavailable
		}
		return noFailure
	})
	firstSave := proxy.stall(func(r *proxied) bool {
		return r.Method == http.MethodPost && bytes.Contains(r.body, []byte("trimtab.app.second."))
	})
	defer firstSave.resume()
	r, _ := e.serving(merged(named("first"), migration("1"), files{"web/a.yaml": stay}))
	e.reaches("first", "Synced Healthy")
	hook := e.uid("Job.batch/migrate")
	installed := e.record("first").Status.Revision

	frozen.Store(true)
	r.push(named("second"))
	e.eventually("the second name is stalled", firstSave.reached.Load)
	r.push(named("third"))
	e.reaches("third", "Synced Healthy")
	firstSave.resume()
	e.eventually("the third name knows the second", func() bool { return strings.Contains(e.record("third").Progress.Succeeds, "second") })
	r.push(named("fourth"))
	e.reaches("fourth", "Synced Healthy")
	e.stillIs("Job.batch/migrate", hook)
	e.contains(e.ok("status", "fourth"), installed[:12])
}
