package e2e

import (
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// askHere makes a request from the machine that syncs.
func (e *env) askHere(args ...string) {
	e.Helper()
	if out, err := e.within(e.command(args...)).CombinedOutput(); err != nil {
		e.Fatalf("trimtab %q: %v:\n%s", args, err, out)
	}
}

func casesOfCopiedRequests() []acrossARestore {
	version := func(v string) files { return files{"web/a.yaml": configMap("web", v)} }
	return []acrossARestore{{
		name:    "no sync has taken up a suspension",
		before:  applyWeb,
		between: func(e *env) { e.askHere("suspend", "web", "--reason=by hand") },
		after: func(e *env) {
			e.write(version("2"))
			e.contains(e.exits(1, "diff", "src"), "by hand")
			e.contains(e.apply(nil), "by hand")
			e.is("ConfigMap/web", ".data.k", "1")
			e.ok("resume", "web")
			e.apply(nil)
			e.is("ConfigMap/web", ".data.k", "2")
		},
	}, {
		name:   "no sync has taken up a rollback",
		before: applyWeb,
		between: func(e *env) {
			e.apply(version("bad"))
			e.askHere("rollback", "web")
		},
		after: func(e *env) {
			e.run("src")
			e.eventually("the App is rolled back", func() bool { return e.record("web").Rollout.Pin.To != "" })
			e.is("ConfigMap/web", ".data.k", "1")
		},
	}, {
		name:   "the snapshot lacks the output of a rollback",
		before: applyWeb,
		between: func(e *env) {
			e.apply(version("2"), "--wait")
			e.apply(version("bad"))
			e.askHere("rollback", "web")
		},
		after: func(e *env) {
			e.applyFails(nil)
			e.holds("web", inventory.HoldRecordLost, "web")
		},
	}, {
		name:    "an App was torn down, and its requests are lost",
		before:  applyWeb,
		between: func(*env) {},
		after: func(e *env) {
			applyLate(e)
			e.askHere("suspend", "late")
			e.apply(nil)
			e.ok("teardown", "late", "--yes")
			e.loseState("state.trimtab.dev/type=requests")
			e.contains(e.apply(nil), "Job/$NS/seed created")
		},
	}}
}

func casesOfRequestsThatMeetOthers() []acrossARestore {
	before := applyTwo(files{"web/b.yaml": configMap("b", "")})
	return []acrossARestore{{
		name: "an object had moved to the App", before: before,
		between: func(e *env) {
			e.apply(files{"web/b.yaml": remove, "db/b.yaml": configMap("b", "")})
			e.askHere("suspend", "db")
		},
		after: func(e *env) {
			e.contains(e.apply(files{"db/b.yaml": remove}), "ConfigMap/$NS/b held", "db: Suspended")
		},
	}, {
		name: "somebody else had ended the suspension", before: before,
		between: func(e *env) {
			e.askHere("suspend", "web")
			e.apply(nil)
			e.check(e.store.Resume(e.Context(), e.record("web"), inventory.Wish{By: "somebody else"}))
			e.apply(nil)
		},
		after: func(e *env) {
			e.apply(nil)
			e.contains(e.state("web"), "Synced")
		},
	}, {
		name: "a suspended App was torn down", before: before,
		between: func(e *env) { e.askHere("suspend", "web") },
		after: func(e *env) {
			e.ok("suspend", "db")
			e.ok("teardown", "db", "--yes", "--delete-data")
			e.apply(nil)
			e.contains(e.state("web"), "Suspended")
			e.ok("teardown", "web", "--yes", "--delete-data")
			e.contains(e.apply(nil), "ConfigMap/$NS/web created")
		},
	}}
}

func casesOfDaemons() []acrossARestore {
	var repository *remote
	return []acrossARestore{{
		name: "an App was removed with prune: none",
		before: func(e *env) {
			repository = e.remote()
			repository.push(files{"trimtab.yaml": folders, "web/a.yaml": configMap("web", "1"), "other/a.yaml": stay})
			e.ok("apply", repository.URL)
		},
		between: func(e *env) {
			daemon := e.run(repository.URL)
			keeping := files{"trimtab.yaml": docs(app("web", "prune: none"), app("other", "")), "web/a.yaml": configMap("web", "2")}
			repository.reports("web", repository.push(keeping))
			repository.push(files{"trimtab.yaml": app("other", "")})
			e.eventually("the App has left the status branch", func() bool { return repository.statusFile("web") == "" })
			e.stop(daemon)
		},
		after: func(e *env) {
			e.run(repository.URL, "--state-dir="+e.TempDir())
			e.holds("web", inventory.HoldRestored, "web")
		},
	}}
}

// casesOfAdHocApps each keep an App whose time is up in the snapshot.
func casesOfAdHocApps() []acrossARestore {
	deploy := func(e *env, name, ttl string) {
		e.write(files{"x.yaml": configMap(name, ""), "own/a.yaml": stay})
		e.ok("deploy", "x", "-f", "src/x.yaml", "--ttl="+ttl)
	}
	before := func(e *env) { deploy(e, "x", "1s") }
	stays := func(as func(*inventory.Record) bool) func(*env) {
		return func(e *env) {
			e.run("src/own")
			e.eventually("the App stays", func() bool {
				records, err := e.store.Records(e.Context(), trimsync.AdHoc, "x")
				return err == nil && len(records) == 1 && as(records[0])
			})
			e.exist("ConfigMap/x")
		}
	}
	lasts := stays(func(record *inventory.Record) bool { return time.Until(record.Terms.Expires) > time.Hour })
	isHeld := stays(func(record *inventory.Record) bool { return len(record.Held()) == 1 })
	isSuspended := stays(func(record *inventory.Record) bool { return record.Status.Phase == inventory.Suspended })
	return []acrossARestore{
		{"an ad-hoc App was given longer", before, func(e *env) { deploy(e, "x", "100h") }, lasts},
		{"an ad-hoc App was marked", before, func(e *env) { deploy(e, annotated("x", "trimtab.dev/prune: keep"), "1s") }, isHeld},
		{"an ad-hoc App was suspended", before, func(e *env) { e.askHere("suspend", "x") }, isSuspended},
		{"an ad-hoc App was made anew", before, func(e *env) {
			e.ok("teardown", "x", "--yes")
			deploy(e, "x", "100h")
		}, lasts},
		{"an ad-hoc App had released its object", before, func(e *env) {
			e.patch("ConfigMap/x", "kubectl-edit", keptByHand)
			e.ok("teardown", "x", "--yes")
		}, isHeld},
	}
}
