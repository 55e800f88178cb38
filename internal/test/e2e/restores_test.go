package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/inventory"
)

// churn makes writes that move etcd's revision on.
func (e *env) churn(writes int) {
	e.Helper()
	if e.get("ConfigMap/churn") == nil {
		e.create(configMap("churn", ""))
	}
	for i := range writes {
		e.patch("ConfigMap/churn", "somebody", fmt.Sprintf(`{"data": {"k": "%d"}}`, i))
	}
}

func TestARestoreOfEtcdIsNoticedAndMended(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{NoControllers: true}))
	e.create(object("v1", "Secret", "settings", "stringData: {V: one}"))
	r, _ := e.serving(files{
		"trimtab.yaml": docs(app("web", ""), app("idle", ""), app("vars", "varsFrom: [{kind: Secret, name: settings}]")),
		"web/a.yaml":   docs(stay, configMap("a", "")), "idle/a.yaml": configMap("idle", ""), "vars/a.yaml": configMap("vars", "${V}"),
	})
	// The revision is left behind, has caught up by the time that the daemon is back, or is bumped.
	for round, c := range []struct {
		writes int
		bump   uint64
	}{{1500, 0}, {0, 0}, {0, 1 << 30}} {
		value := fmt.Sprint("round-", round)
		for _, name := range []string{"web", "idle", "vars"} {
			e.reaches(name, "Synced Healthy")
		}
		snapshot, err := e.sandbox.Snapshot()
		e.check(err)
		e.churn(c.writes)
		commit := r.push(files{"web/a.yaml": docs(stay, configMap("a", value), configMap(value, ""))})
		e.reaches("web", "Synced Healthy", commit)
		e.ok("suspend", "idle")
		e.reaches("idle", "Suspended")

		e.check(e.sandbox.Restore(e.Context(), snapshot, c.bump))
		e.becomes("ConfigMap/a", ".data.k", value)
		e.appears("ConfigMap/" + value)
		e.vanishes(fmt.Sprint("ConfigMap/round-", round-1))
		e.reaches("web", "Synced Healthy", commit)
		e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
		e.becomes("ConfigMap/a", ".data.k", value)
		e.patch("Secret/settings", "somebody", `{"stringData": {"V": "`+value+`"}}`)
		e.becomes("ConfigMap/vars", ".data.k", value)
		e.reaches("idle", "Suspended")
		e.ok("resume", "idle")
	}

	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	e.reaches("web", "Synced Healthy", r.push(files{"web/a.yaml": docs(stay, configMap(annotated("a", "trimtab.dev/prune: keep"), ""))}))
	e.reaches("web", "Synced Healthy", r.push(files{"web/a.yaml": stay}))
	e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
	e.holds("web", inventory.HoldRestored, "a", "round-2")
}

func TestWhatRanAfterASnapshotRunsAgainOnlyWithApproval(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{Audit: true}))
	version := func(name, v string) files {
		hook := workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), image: "migrate:" + v}
		once := workload{name: "seed-" + v, spec: "ttlSecondsAfterFinished: 0"}
		return files{"trimtab.yaml": appAt(name, "web", ""), "web/a.yaml": docs(stay, configMap("a", v), hook.job(), once.job())}
	}
	r, daemon := e.serving(version("web", "1"))
	e.reaches("web", "Synced Healthy")
	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	e.reaches("web", "Synced Healthy", r.push(version("web", "2")))
	e.vanishes("Job.batch/seed-2")
	r.push(version("shop", "2"))
	e.reaches("web", "<absent>")
	e.reaches("shop", "Synced Healthy")

	e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
	e.becomes("ConfigMap/a", ".data.k", "2")
	e.reaches("shop", "Synced Healthy", "2 held")
	e.reaches("web", "<absent>")
	e.is("Job.batch/migrate", jobImage, "migrate:1")
	requests := e.countRequests()
	e.ok("approve", "shop")
	e.becomes("Job.batch/migrate", jobImage, "migrate:2")
	e.eventually("the Job has run", func() bool { return len(requests.to("patch", "seed-2")) > 0 })
	e.reaches("shop", "Synced Healthy", "0 held")
	if runs := requests.to("patch", "seed-2"); len(runs) != 1 {
		t.Errorf("one approval ran the Job %d times", len(runs))
	}

	// It is the same for a new App, and a snapshot from before the state namespace was made anew.
	snapshot, err = e.sandbox.Snapshot()
	e.check(err)
	e.stop(daemon)
	e.loseState("")
	e.run(r.URL)
	e.reaches("shop", "Synced")
	r.push(files{
		"trimtab.yaml": docs(appAt("shop", "web", ""), app("late", "")),
		"late/a.yaml":  workload{name: "late"}.job(),
	})
	e.reaches("late", "Synced Healthy")
	e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
	e.holds("late", inventory.HoldMayHaveRun, "late")
}

// refusing returns another URL of the repository, at which the requests with some bodies fail.
func (r *remote) refusing(refuses func(body string) bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		body, _ := io.ReadAll(q.Body) // git's server refuses one that is cut short
		q.Body = io.NopCloser(bytes.NewReader(body))
		if refuses(string(body)) {
			http.Error(w, "busy", http.StatusServiceUnavailable)
			return
		}
		r.ServeHTTP(w, q)
	}))
	r.env.Cleanup(server.Close)
	return server.URL + "/src.git"
}

func TestARestoreThatNoDaemonLivedThroughRunsNothingAgain(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{Audit: true}))
	once := func(name string) string { return workload{name: name, spec: "ttlSecondsAfterFinished: 0"}.job() }
	version := func(v string) files {
		hook := workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), image: "migrate:" + v}
		return files{
			"web/a.yaml": docs(configMap("web", v), hook.job()), "plain/a.yaml": configMap("plain", v),
			"back/a.yaml": configMap("back", v), "new-" + v + "/a.yaml": once("seed-" + v),
		}
	}
	stateDir := "--state-dir=" + t.TempDir()
	r := e.remote()
	r.push(merged(version("1"), files{"trimtab.yaml": folders}))
	var withheld atomic.Pointer[string]
	url := r.refusing(func(body string) bool {
		commit := withheld.Load()
		return commit != nil && strings.Contains(body, "want "+*commit)
	})
	daemon := e.run(url, stateDir)
	for _, name := range []string{"web", "plain", "back", "new-1"} {
		e.reaches(name, "Synced Healthy")
	}
	e.vanishes("Job.batch/seed-1")
	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	commit := r.push(version("2"))
	for _, name := range []string{"web", "plain", "back", "new-2"} {
		e.reaches(name, "Synced Healthy", commit)
	}
	e.ok("rollback", "back")
	r.reports("back", "rolled back", "phase: Synced")
	e.stop(daemon)

	afterRestore := func(sync func()) {
		t.Helper()
		e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
		e.kubectl("", "delete", "leases", "--all", "--namespace=$NS-state")
		requests := e.countRequests()
		sync()
		e.becomes("ConfigMap/plain", ".data.k", "2")
		e.holds("web", inventory.HoldRecordLost, "web")
		e.holds("back", inventory.HoldRecordLost, "back")
		e.holds("new-2", inventory.HoldMayHaveRun, "seed-2")
		e.reaches("new-1", "Synced Healthy", "0 held")
		e.none("a Job was run again", slices.Concat(requests.to("patch", "seed-2"), requests.to("patch", "migrate")))
	}

	// Either of the two places outside the cluster is enough.
	afterRestore(func() { daemon = e.run(url, stateDir, "--status-branch=") })
	e.stop(daemon)
	afterRestore(func() {
		e.contains(e.exits(1, "diff", url), "its record was lost")
		e.contains(e.exits(1, "apply", url), "trimtab approve src/web")
	})

	// With a new state directory, nothing is synced until the branch has been read.
	afterRestore(func() {
		withheld.Store(new(strings.TrimSpace(r.BareGit("rev-parse", "trimtab/status"))))
		daemon = e.run(url, "--state-dir="+t.TempDir())
		e.eventually("the daemon says why it waits", func() bool { return strings.Contains(daemon.log(), "would show a restore") })
		e.is("ConfigMap/plain", ".data.k", "1")
		withheld.Store(nil)
	})
	e.ok("approve", "web")
	e.becomes("Job.batch/migrate", jobImage, "migrate:2")
	e.reaches("web", "Synced Healthy", "0 held")
}

func TestARestoreToBeforeTheLossOfAllStateRunsNothingAgain(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{Audit: true}))
	version := func(v string) files {
		hook := workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), image: "migrate:" + v}
		return files{"trimtab.yaml": folders, "web/a.yaml": docs(configMap("web", v), hook.job())}
	}
	r, daemon := e.serving(version("1"))
	e.reaches("web", "Synced Healthy")
	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	// The hook runs before the loss, and the Job after it.
	e.reaches("web", "Synced Healthy", r.push(version("2")))
	e.stop(daemon)
	e.loseState("")
	daemon = e.run(r.URL)
	e.reaches("web", "Synced Healthy")
	commit := r.push(files{"late/a.yaml": workload{name: "late"}.job()})
	r.reports("late", "health: Healthy", commit)
	e.stop(daemon)

	for _, sync := range []func(){
		func() { e.contains(e.exits(1, "apply", r.URL), "trimtab approve src/web") },
		func() { e.run(r.URL, "--state-dir="+t.TempDir()) },
	} {
		e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
		e.kubectl("", "delete", "leases", "--all", "--namespace=$NS-state")
		requests := e.countRequests()
		sync()
		e.holds("web", inventory.HoldRecordLost, "web")
		e.holds("late", inventory.HoldMayHaveRun, "late")
		e.none("a Job was run again", slices.Concat(requests.to("patch", "late"), requests.to("patch", "migrate")))
	}
}

func TestWhatIsDoneFirstAfterARestoreDoesNotHideIt(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{}))
	r := e.fickleRemote()
	r.push(files{"trimtab.yaml": folders, "web/a.yaml": stay, "other/a.yaml": plainJob("other")})
	daemon := e.run(r.url)
	e.reaches("web", "Synced Healthy")
	e.reaches("other", "Synced Healthy")
	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	r.push(files{"web/job.yaml": plainJob("seed"), "late/a.yaml": plainJob("late")})
	r.reports("web", "health: Healthy", "milestone: ")
	r.reports("late", "health: Healthy", "milestone: ")
	e.stop(daemon)

	for _, first := range []func(){
		func() { e.ok("teardown", "other", "--yes") },
		func() {
			e.ok("suspend", "other")
			e.ok("apply", r.url, "--app=other")
		},
		func() {
			r.away.Store(true)
			daemon := e.run(r.url, "--state-dir="+t.TempDir())
			e.ok("suspend", "web")
			e.reaches("web", "Suspended")
			e.ok("resume", "web")
			e.reaches("web", "Pending", "has been resumed")
			e.stop(daemon)
			r.away.Store(false)
		},
	} {
		e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
		e.kubectl("", "delete", "leases", "--all", "--namespace=$NS-state")
		e.check(os.RemoveAll(filepath.Join(e.home, ".cache")))
		first()
		e.exits(1, "apply", r.url)
		e.holds("web", inventory.HoldMayHaveRun, "seed")
		e.holds("late", inventory.HoldMayHaveRun, "late")
	}
}

func TestTheStatusOfAnotherClusterOfTheSameNameIsNoSignOfARestore(t *testing.T) {
	e := setUp(t)
	other := e.secondCluster()
	r, _ := e.serving(files{"trimtab.yaml": folders, "web/a.yaml": configMap("web", "1")})
	other.ok("apply", r.URL)
	e.reaches("web", "Synced Healthy")
	e.ok("suspend", "web")
	r.reports("web", "+suspension")
	r.push(files{"web/a.yaml": configMap("web", "2")})
	other.ok("apply", r.URL)
	other.is("ConfigMap/web", ".data.k", "2")
}

func TestAMilestoneFromBeforeTheStateWasMadeAnewIsNoSignOfARestore(t *testing.T) {
	e := setUp(t)
	r, daemon := e.serving(files{"trimtab.yaml": folders, "other/a.yaml": stay, "web/a.yaml": workload{name: "seed"}.job()})
	r.reports("web", "health: Healthy", "milestone: ")
	e.stop(daemon)
	e.ok("teardown", "other", "web", "--yes")
	e.vanishes("Job.batch/seed")
	e.loseState("")
	// The cluster gives the key's age only to the second.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	e.ok("apply", r.URL, "--app=other")
	e.ok("apply", r.URL)
	e.exist("Job.batch/seed")
}

func TestApplyNoticesARestoreByItsOwnCopyOfTheMilestones(t *testing.T) {
	t.Parallel()
	e := setUpOn(t, ownSandbox(t, sandbox.Options{}))
	version := func(v string) files {
		hook := workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), image: "migrate:" + v}
		return files{"web/a.yaml": docs(configMap("web", v), hook.job()), "plain/a.yaml": configMap("plain", v)}
	}
	others := files{"seed/a.yaml": stay, "idle/a.yaml": configMap("idle", "1"), "resumed/a.yaml": configMap("resumed", ""), "back/a.yaml": configMap("back", "good")}
	e.apply(merged(version("1"), others, files{"trimtab.yaml": folders}), "--wait")
	e.apply(files{"back/a.yaml": configMap("back", "bad")})
	snapshot, err := e.sandbox.Snapshot()
	e.check(err)
	e.ok("rollback", "back")
	e.ok("suspend", "idle")
	e.ok("suspend", "resumed")
	e.apply(merged(version("2"), files{"seed/job.yaml": workload{name: "seed"}.job()}))
	e.ok("resume", "resumed")
	e.apply(nil)

	e.check(e.sandbox.Restore(e.Context(), snapshot, 0))
	e.contains(e.exits(1, "diff", "src"), "Job/$NS/seed would be held", "has undone its suspension", "has undone its rollback")
	e.contains(e.applyFails(nil), "trimtab approve src/web")
	e.is("ConfigMap/plain", ".data.k", "2")
	e.is("Job.batch/migrate", jobImage, "migrate:1")
	e.holds("seed", inventory.HoldMayHaveRun, "seed")
	e.contains(e.exits(1, "diff", "src"), "Job/$NS/seed would be held")
	e.contains(e.state("resumed"), "Synced")
	e.contains(e.state("back"), "Suspended", "has undone its rollback")

	e.ok("approve", "web")
	e.ok("resume", "back")
	e.ok("rollback", "back")
	e.apply(files{"idle/a.yaml": configMap("idle", "2")})
	e.is("Job.batch/migrate", jobImage, "migrate:2")
	e.is("ConfigMap/back", ".data.k", "good")
	e.contains(e.state("idle"), "Suspended", "has undone its suspension")
	e.is("ConfigMap/idle", ".data.k", "1")
	e.apply(version("3"))
	e.is("Job.batch/migrate", jobImage, "migrate:3")
}

func TestTheTeardownOfAWholeSourceIsNoSignOfARestore(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "other/a.yaml": stay, "web/a.yaml": workload{name: "seed"}.job()}, "--wait")
	e.ok("teardown", "other", "web", "--yes")
	e.vanishes("Job.batch/seed")
	e.apply(nil, "--app=other")
	e.apply(nil)
	e.exist("Job.batch/seed")
}

func TestAnAppThatWasTornDownWhileNoDaemonRanIsNoSignOfARestore(t *testing.T) {
	e := setUp(t)
	r, daemon := e.serving(files{"trimtab.yaml": folders, "other/a.yaml": stay, "web/a.yaml": workload{name: "seed"}.job()})
	r.reports("web", "health: Healthy", "milestone: ")
	e.reaches("other", "Synced Healthy")
	e.stop(daemon)
	e.ok("teardown", "web", "--yes")
	e.vanishes("Job.batch/seed")
	daemon = e.run(r.URL)
	e.reaches("web", "Synced Healthy", "0 held")
	e.exist("Job.batch/seed")

	// Nor is a record that has begun anew.
	e.stop(daemon)
	e.ok("teardown", "web", "--yes")
	r.push(files{"web/a.yaml": configMap("web", "one")})
	e.ok("apply", r.URL)
	r.push(files{"web/a.yaml": configMap("web", "two")})
	e.run(r.URL)
	e.becomes("ConfigMap/web", ".data.k", "two")
}
