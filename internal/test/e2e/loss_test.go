package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/inventory"
)

// loseState deletes what is stored, all of it or what a selector matches.
func (e *env) loseState(selector string) {
	e.Helper()
	e.kubectl("", "delete", "configmaps,secrets", "--namespace=$NS-state", "--wait=false", "--selector="+strings.TrimSuffix("state.trimtab.dev/type,"+selector, ","))
	// The server dates a new key in whole seconds. What was done earlier in that second would count as undone by a restore.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

func TestAfterTheLossOfAllStateNothingThatRunsChanges(t *testing.T) {
	e := setUp(t)
	version := func(v string) files { return files{"back/a.yaml": docs(configMap("a", v), configMap("only-"+v, ""))} }
	vanishing := func(name string) string { return workload{name: name, spec: "ttlSecondsAfterFinished: 0"}.job() }
	e.apply(merged(version("good"), files{
		"trimtab.yaml": folders, "paused/a.yaml": configMap("paused", "git"), "runs/a.yaml": vanishing("alone"),
		"agrees/a.yaml": docs(workload{name: "web"}.deployment(), vanishing("migrate"), workload{name: annotated("hook", "argocd.argoproj.io/hook: PreSync")}.job()),
	}), "--wait")
	e.apply(version("bad"), "--wait")
	e.ok("rollback", "back")
	e.ok("suspend", "paused")
	e.apply(nil)
	e.patch("ConfigMap/paused", "kubectl-edit", `{"data": {"added": "by hand"}}`)
	e.vanishes("Job.batch/migrate")
	e.vanishes("Job.batch/alone")

	e.loseState("")
	requests := e.countRequests()
	e.contains(e.exits(1, "diff", "src"), "its record was lost")
	e.run("src")
	e.reaches("agrees", "Synced Healthy")
	e.holds("agrees", inventory.HoldMayHaveRun, "migrate")
	e.holds("runs", inventory.HoldMayHaveRun, "alone")
	e.holds("back", inventory.HoldRecordLost, "a", "only-bad")
	e.holds("paused", inventory.HoldRecordLost, "paused")
	e.none("writes after the loss", requests.writes())

	e.write(files{"agrees/b.yaml": stay, "paused/a.yaml": object("v1", "ConfigMap", "paused", "data: {k: git, added: by hand}")})
	e.appears("ConfigMap/stay")
	e.reaches("paused", "Synced Healthy", "0 held")
	e.none("a finished Job was run", requests.to("patch", "migrate"))
	e.ok("approve", "agrees")
	e.eventually("the Job is run", func() bool { return len(requests.to("patch", "migrate")) > 0 })

	e.ok("approve", "back")
	e.becomes("ConfigMap/a", ".data.k", "bad")
	e.holds("back", inventory.HoldUnrecorded, "only-good")
}

func TestARenameDoesNotGetRoundTheLossOfARecord(t *testing.T) {
	e := setUp(t)
	named := func(suffix string) files {
		return files{"trimtab.yaml": docs(appAt("agrees"+suffix, "a", ""), appAt("differs"+suffix, "b", ""))}
	}
	e.apply(merged(named(""), files{"a/a.yaml": configMap("a", "git"), "b/b.yaml": configMap("b", "git")}))
	e.patch("ConfigMap/b", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.loseState("")
	for _, suffix := range []string{"-2", "-3"} {
		e.applyFails(named(suffix))
		e.is("ConfigMap/a", appLabel, "agrees"+suffix)
		e.holds("differs"+suffix, inventory.HoldRecordLost, "b")
		e.is("ConfigMap/b", ".data.k", "edited")
	}
	e.ok("approve", "differs-3")
	e.apply(nil)
	e.is("ConfigMap/b", ".data.k", "git")
	e.contains(e.state("differs-2"), "<absent>")
}

func TestNoCommitGetsRoundTheHoldOnAnObjectAfterALoss(t *testing.T) {
	held := configMap("held", "git")
	for name, c := range map[string]struct {
		leavesFirst bool
		app         string
	}{
		"it moves":                 {app: "two"},
		"it leaves and then moves": {app: "two", leavesFirst: true},
		"it leaves and returns":    {app: "one", leavesFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := setUp(t)
			e.apply(files{
				"trimtab.yaml":  folders,
				"one/a.yaml":    docs(stay, configMap("one", "")),
				"one/held.yaml": held,
				"two/a.yaml":    configMap("two", ""),
			})
			e.patch("ConfigMap/held", "kubectl-edit", `{"data": {"k": "edited"}}`)
			e.loseState("")
			e.applyFails(nil)
			e.holds("one", inventory.HoldRecordLost, "held")

			e.write(files{"one/held.yaml": remove})
			if c.leavesFirst {
				e.apply(nil)
				e.holds("one", inventory.HoldUnrecorded, "held")
			}
			e.applyFails(files{c.app + "/held.yaml": held})
			e.holds(c.app, inventory.HoldRecordLost, "held")
			e.is("ConfigMap/held", ".data.k", "edited")

			e.ok("approve", c.app)
			e.apply(nil)
			e.is("ConfigMap/held", ".data.k", "git")
			e.ok("diff", "src")

			e.apply(files{c.app + "/held.yaml": remove})
			e.absent("ConfigMap/held")
		})
	}
}

func TestProtectionOutlastsTheLossOfOneRecordOrOfTheRequests(t *testing.T) {
	e := setUp(t)
	r, daemon := e.serving(files{
		"trimtab.yaml": folders, "back/a.yaml": configMap("a", "good"), "paused/a.yaml": configMap("paused", "git"),
		"runs/a.yaml": workload{name: "alone", spec: "ttlSecondsAfterFinished: 0"}.job(),
	})
	e.reaches("back", "Synced Healthy")
	e.reaches("back", "Synced Healthy", r.push(files{"back/a.yaml": configMap("a", "bad")}))
	e.ok("rollback", "back")
	e.ok("suspend", "paused", "--reason=debugging")
	e.reaches("back", "Synced Healthy", "rolled back")
	e.reaches("paused", "Suspended")
	e.reaches("runs", "Synced Healthy")
	e.vanishes("Job.batch/alone")
	e.patch("ConfigMap/paused", "kubectl-edit", `{"data": {"k": "edited"}}`)
	requests := e.countRequests()

	// A running daemon writes them again.
	e.loseState("state.trimtab.dev/type=app")
	e.reaches("back", "Synced Healthy", "0 held: rolled back")
	e.reaches("paused", "Suspended")
	e.reaches("runs", "Synced Healthy")

	e.stop(daemon)
	e.loseState("state.trimtab.dev/type=requests")
	e.loseState("state.trimtab.dev/type=app,state.trimtab.dev/app in (back,runs)")
	e.exits(1, "apply", r.URL)
	e.contains(e.state("paused"), "Suspended", "debugging")
	e.holds("back", inventory.HoldRecordLost, "a")
	e.holds("runs", inventory.HoldMayHaveRun, "alone")
	e.none("writes after the losses", requests.writes())
	e.ok("resume", "paused")
	e.exits(1, "apply", r.URL)
	e.is("ConfigMap/paused", ".data.k", "git")
}

func TestADaemonKeepsWhatItKnowsIfAWriteShowsALossBeforeTheWatchDoes(t *testing.T) {
	e := setUp(t)
	e.throughProxy().failing(func(q *proxied) failure {
		query := q.URL.Query()
		if query.Has("watch") && strings.Contains(query.Get("labelSelector"), "state.trimtab.dev/type") {
			return hung
		}
		return noFailure
	})
	once := workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job()
	r, daemon := e.serving(files{"a.yaml": docs(configMap("a", "one"), once)})
	e.reaches("src", "Synced Healthy")
	e.vanishes("Job.batch/once")
	requests := e.countRequests()

	e.loseState("state.trimtab.dev/type=app")
	commit := r.push(files{"a.yaml": docs(configMap("a", "two"), once)})
	e.reaches("src", "Synced Healthy", commit, "0 held")
	e.is("ConfigMap/a", ".data.k", "two")
	e.contains(daemon.log(), "the stored state was lost")
	e.none("the Job was run again", requests.to("patch", "once"))
}

func TestRecordsThatCannotBeWrittenCostOneRollout(t *testing.T) {
	e := setUp(t)
	proxy := e.throughProxy()
	r, _ := e.serving(broker("one", "v1", ""))
	e.reaches("src", "Synced Healthy")
	proxy.failing(func(q *proxied) failure {
		if q.Method == http.MethodPut && strings.Contains(q.URL.Path, "trimtab.app.") {
			return unavailable
		}
		return noFailure
	})
	requests := e.countRequests()
	r.push(broker("one", "v2", ""))
	e.becomes("Deployment.apps/one", brokerImage, "v2")
	commit := r.push(broker("one", "v3", ""))
	e.idle()
	outputs := requests.matching(func(q sandbox.Request) bool { return q.Verb == "create" && q.Object.Resource == "secrets" })
	if rollouts, all := requests.to("patch", "one"), requests.counted(); len(rollouts) != 1 || len(outputs) != 1 || len(all) > 40 {
		t.Errorf("%d rollouts, %d stored outputs and %d requests", len(rollouts), len(outputs), len(all))
	}

	proxy.failing(nil)
	e.reaches("src", "Synced Healthy", commit)
	stored := strings.Fields(e.kubectl("", "get", "secrets", "--namespace=$NS-state", "--selector=state.trimtab.dev/type=output", "--output=name"))
	if want := len(e.record("src").Outputs); len(stored) != want {
		t.Errorf("%d outputs are stored, and the record has %d", len(stored), want)
	}
}

func TestObjectsThatAnOutageHidAfterALossAreFoundLater(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "web/a.yaml": stay, "web/b.yaml": service("old", "[{port: 80}]"), "new/a.yaml": configMap("before", "")})
	e.loseState("")
	e.write(files{"web/b.yaml": remove, "new/a.yaml": configMap("after", "")})
	p := e.throughProxy()
	p.failing(func(r *proxied) failure {
		if strings.HasSuffix(r.URL.Path, "/services") {
			return bareNotFound
		}
		return noFailure
	})
	e.run("src")
	e.holds("new", inventory.HoldUnrecorded, "before")
	e.reaches("web", "Synced Healthy", "0 held")
	p.failing(nil)
	e.holds("web", inventory.HoldUnrecorded, "old")
	e.eventually("the search has ended", func() bool { return !e.record("web").Progress.Searching })
}

func TestTheObjectsOfARemovedAppAreFoundAndHeldAfterALoss(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "web/a.yaml": stay, "old/a.yaml": configMap("old", "")})
	e.loseState("")
	e.apply(files{"old": remove})
	e.holds("old", inventory.HoldUnrecorded, "old")
	e.ok("approve", "old")
	e.apply(nil)
	e.vanishes("ConfigMap/old")
	e.contains(e.state("old"), "<absent>")
}

func TestARemovedAppThatAloneHasLostItsRecordIsFoundByItsOutputs(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "web/a.yaml": stay, "old/a.yaml": configMap("old", ""), "gone/a.yaml": configMap("gone", "")})
	e.loseState("state.trimtab.dev/type=app,state.trimtab.dev/app in (old,gone)")
	e.kubectl("", "delete", "configmap/gone")
	e.apply(files{"old": remove, "gone": remove})
	e.holds("old", inventory.HoldUnrecorded, "old")
	outputs := e.kubectl("", "get", "secrets", "--namespace=$NS-state", "--selector=state.trimtab.dev/type=output", "--output=name")
	if strings.Contains(outputs, ".gone.") || !strings.Contains(outputs, ".web.") {
		t.Errorf("the stored outputs are %s", outputs)
	}
}

func TestAJobDoesNotRunAgainWhileAnOutageHidesTheLossOfItsRecord(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": docs(service("web", "[{port: 80}]"), workload{name: "once", spec: "ttlSecondsAfterFinished: 0"}.job())}, "--wait")
	e.vanishes("Job.batch/once")
	e.loseState("")
	p, requests := e.throughProxy(), e.countRequests()
	p.failing(func(r *proxied) failure {
		if strings.HasSuffix(r.URL.Path, "/services") {
			return unavailable
		}
		return noFailure
	})
	e.run("src")
	e.reaches("src", "listing services")
	p.failing(nil)
	e.holds("src", inventory.HoldMayHaveRun, "once")
	e.none("the Job was run again", requests.to("patch", "once"))
}

func TestAnAppThatIsEmptiedWhileItsRecordIsLostKeepsItsObjects(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": app("web", ""), "web/a.yaml": configMap("a", "one"), "web/notes.txt": ""})
	e.loseState("")
	e.applyFails(files{"web/a.yaml": configMap("a", "two")})
	e.applyFails(files{"web/a.yaml": remove})
	e.holds("web", inventory.HoldUnrecorded, "a")
	e.is("ConfigMap/a", ".data.k", "one")
}

func TestOneApprovalCoversARecoveryAndTheDeletionsThatItPrints(t *testing.T) {
	e := setUp(t)
	e.apply(files{
		"trimtab.yaml": folders,
		"one/a.yaml":   stay,
		"one/b.yaml":   claim("data", ""),
		"two/a.yaml":   configMap("two", ""),
		"two/b.yaml":   configMap("mover", "before"),
	})
	e.apply(files{"one/b.yaml": remove})
	e.holds("one", inventory.HoldVolume, "data")
	e.loseState("state.trimtab.dev/app=two")
	e.applyFails(files{"two/b.yaml": remove, "one/c.yaml": configMap("mover", "after")})

	e.contains(e.ok("approve", "one"), "PersistentVolumeClaim/$NS/data", "ConfigMap/$NS/mover")
	e.apply(nil)
	e.is("ConfigMap/mover", ".data.k", "after")
	e.vanishes("PersistentVolumeClaim/data")
}
