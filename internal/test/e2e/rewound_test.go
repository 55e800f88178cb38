package e2e

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/inventory"
)

// acrossARestore has what is done before a snapshot, between it and the restore, and after that.
type acrossARestore struct {
	name                   string
	before, between, after func(e *env)
}

// runAcrossARestore gives each case its own share of one cluster, so that one restore serves all.
func runAcrossARestore(t *testing.T, cases []acrossARestore) {
	t.Parallel()
	s := ownSandbox(t, sandbox.Options{})
	envs := make([]*env, len(cases))
	for i, c := range cases {
		envs[i] = setUpOn(t, s)
		c.before(envs[i])
	}
	snapshot, err := s.Snapshot()
	envs[0].check(err)
	for i, c := range cases {
		c.between(envs[i])
	}
	envs[0].check(s.Restore(t.Context(), snapshot, 0))
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			e := *envs[i]
			e.T = t
			e.kubectl("", "delete", "leases", "--all", "--namespace=$NS-state")
			c.after(&e)
		})
	}
}

func plainJob(name string) string { return workload{name: name}.job() }

const jobImage = ".spec.template.spec.containers[0].image"

func besideWeb(apps ...string) files {
	return files{"trimtab.yaml": docs(append([]string{app("web", "prune: all")}, apps...)...)}
}

func pruningAll(names ...string) files {
	var declared []string
	for _, name := range names {
		declared = append(declared, app(name, "prune: all"))
	}
	return files{"trimtab.yaml": docs(declared...)}
}

func migration(v string) files {
	return files{"web/hook.yaml": workload{name: annotated("migrate", "argocd.argoproj.io/hook: PreSync"), image: "migrate:" + v}.job()}
}

func fleetingMigration(v string) files {
	marks := "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded"
	return files{"web/hook.yaml": workload{name: annotated("migrate", marks), image: "migrate:" + v}.job()}
}

func applyWeb(e *env) { e.apply(merged(besideWeb(), files{"web/a.yaml": configMap("web", "1")})) }

func applyLate(e *env) {
	e.apply(merged(besideWeb(app("late", "")), files{"late/a.yaml": docs(configMap("late", ""), plainJob("seed"))}))
}

func applyTwo(content files) func(*env) {
	return func(e *env) {
		e.apply(merged(pruningAll("web", "db"), files{"web/a.yaml": configMap("web", "1"), "db/a.yaml": stay}, content), "--wait")
	}
}

func TestWhatApplyHadDoneBeforeARestoreIsNotDoneAgain(t *testing.T) {
	runAcrossARestore(t, slices.Concat(casesOfALaterApp(), casesOfRequests(), casesOfRuns(), casesOfCopiedRequests(), casesOfRequestsThatMeetOthers()))
}

func TestWhatARestoreHasUndoneFollowsTheObjects(t *testing.T) {
	runAcrossARestore(t, slices.Concat(casesOfMoves(), casesOfHeldApps(), casesOfProtection(), casesOfProtectionThatLasts(), casesOfProtectionByOthers()))
}

func casesOfALaterApp() []acrossARestore {
	return []acrossARestore{{
		name:   "the records are deleted too",
		before: applyWeb,
		between: func(e *env) {
			e.ok("suspend", "web")
			applyLate(e)
		},
		after: func(e *env) {
			e.loseState("state.trimtab.dev/type=app")
			e.applyFails(files{"web/a.yaml": configMap("web", "2")})
			e.absent("Job.batch/seed")
			e.is("ConfigMap/web", ".data.k", "1")
			e.contains(e.state("web"), "Suspended")
			e.ok("resume", "web")
			e.applyFails(files{"web/a.yaml": configMap("web", "1")})
			e.contains(e.state("web"), "Synced")
		},
	}, {
		name:    "a later App is renamed, and renamed again while it is held",
		before:  applyWeb,
		between: applyLate,
		after: func(e *env) {
			for _, name := range []string{"later", "latest"} {
				e.contains(e.applyFails(besideWeb(appAt(name, "late", ""))), "trimtab approve src/"+name)
				e.absent("Job.batch/seed")
			}
			e.ok("approve", "latest")
			e.apply(nil)
			e.exist("Job.batch/seed", "ConfigMap/late")
			e.reaches("late", "<absent>")
			e.reaches("later", "<absent>")
		},
	}, {
		name:    "a later App is renamed by a commit that does not render",
		before:  applyWeb,
		between: applyLate,
		after: func(e *env) {
			e.applyFails(merged(besideWeb(appAt("later", "late", "")), files{"late/broken.yaml": "kind: ["}))
			e.contains(e.applyFails(files{"late/broken.yaml": remove}), "trimtab approve src/later")
			e.absent("Job.batch/seed")
		},
	}, {
		name:    "another App runs a Job and is torn down first",
		before:  applyWeb,
		between: applyLate,
		after: func(e *env) {
			e.apply(files{"web/job.yaml": plainJob("check")}, "--app=web")
			e.ok("teardown", "web", "--yes")
			e.applyFails(nil)
			e.absent("Job.batch/seed")
		},
	}}
}

func casesOfRequests() []acrossARestore {
	return []acrossARestore{{
		name: "a resumption waits in the snapshot",
		before: func(e *env) {
			e.write(files{"web/claim.yaml": claim("data", "")})
			applyWeb(e)
			e.ok("suspend", "web")
			e.apply(nil)
			e.ok("resume", "web")
		},
		between: func(e *env) {
			e.apply(nil)
			e.ok("suspend", "web")
			e.apply(files{"web/claim.yaml": remove})
		},
		after: func(e *env) {
			e.apply(nil)
			e.contains(e.state("web"), "Suspended")
			e.exist("PersistentVolumeClaim/data")
		},
	}, {
		name: "an approval waits in the snapshot",
		before: func(e *env) {
			e.write(files{"web/job.yaml": plainJob("seed")})
			applyWeb(e)
			e.kubectl("", "delete", "job", "seed")
			e.loseState("")
			e.apply(nil)
			e.ok("approve", "web")
		},
		between: func(e *env) { e.contains(e.apply(nil), "Job/$NS/seed created") },
		after: func(e *env) {
			e.apply(nil)
			e.absent("Job.batch/seed")
			e.holds("web", inventory.HoldMayHaveRun, "seed")
		},
	}, {
		name: "the App was rolled back and then suspended",
		before: func(e *env) {
			applyWeb(e)
			e.apply(files{"web/a.yaml": configMap("web", "bad")})
		},
		between: func(e *env) {
			for _, verb := range []string{"rollback", "suspend"} {
				e.ok(verb, "web")
				e.apply(nil)
			}
		},
		after: func(e *env) {
			e.contains(e.apply(nil), "has undone its suspension")
			e.ok("resume", "web")
			e.contains(e.apply(nil), "has undone its rollback")
		},
	}}
}

func casesOfRuns() []acrossARestore {
	return []acrossARestore{{
		name: "a Job moves to another App",
		before: func(e *env) {
			e.apply(files{"trimtab.yaml": folders, "web/a.yaml": stay, "other/a.yaml": configMap("other", "")})
		},
		between: func(e *env) { e.apply(files{"web/job.yaml": plainJob("seed")}) },
		after: func(e *env) {
			e.apply(files{"web/job.yaml": remove, "other/job.yaml": plainJob("seed")})
			e.holds("other", inventory.HoldMayHaveRun, "seed")
			e.absent("Job.batch/seed")
		},
	}, {
		name:   "apply was killed",
		before: applyWeb,
		between: func(e *env) {
			e.write(files{"web/job.yaml": docs(plainJob("seed"), workload{name: "slow", state: "pending"}.deployment())})
			apply := e.start(e.command("apply", "src", "--wait"))
			e.logs(apply, "web: Synced")
			apply.Kill()
		},
		after: func(e *env) {
			e.applyFails(nil)
			e.absent("Job.batch/seed")
		},
	}, {
		name: "only a hook has changed",
		before: func(e *env) {
			e.write(migration("1"))
			applyWeb(e)
		},
		between: func(e *env) { e.apply(migration("2")) },
		after: func(e *env) {
			e.applyFails(nil)
			e.holds("web", inventory.HoldRecordLost, "migrate")
			e.is("Job.batch/migrate", jobImage, "migrate:1")
			e.ok("approve", "web")
			e.apply(nil)
			e.is("Job.batch/migrate", jobImage, "migrate:2")
		},
	}}
}

func casesOfMoves() []acrossARestore {
	seed := func(v string) string {
		return workload{name: "seed", image: "seed:" + v, spec: "ttlSecondsAfterFinished: 0"}.job()
	}
	seeded := func(e *env) {
		applyTwo(files{"web/job.yaml": seed("1")})(e)
		e.vanishes("Job.batch/seed")
	}
	movedSeed := files{"web/job.yaml": remove, "db/job.yaml": seed("2")}
	return []acrossARestore{{
		name:   "a claim had moved to an App that is suspended",
		before: applyTwo(files{"web/claim.yaml": claim("data", "")}),
		between: func(e *env) {
			e.apply(files{"web/claim.yaml": remove, "db/claim.yaml": claim("data", "")})
			e.ok("suspend", "db")
			e.apply(files{"db/claim.yaml": remove})
		},
		after: func(e *env) {
			e.contains(e.apply(nil), "has given it objects of the App db")
			e.exist("PersistentVolumeClaim/data")
		},
	}, {
		name:   "an App was split, and one half suspended",
		before: applyTwo(files{"web/b.yaml": configMap("b", "1")}),
		between: func(e *env) {
			e.apply(merged(pruningAll("a", "b", "db"), files{"web": remove, "a/a.yaml": configMap("web", "1"), "b/a.yaml": configMap("b", "1")}))
			e.ok("suspend", "a")
			e.apply(files{"b/job.yaml": plainJob("seed")})
		},
		after: func(e *env) {
			e.apply(files{"a/a.yaml": configMap("web", "2")})
			e.contains(e.state("a"), "Suspended")
			e.is("ConfigMap/web", ".data.k", "1")
			e.absent("Job.batch/seed")
		},
	}, {
		name:    "a changed Job moves",
		before:  seeded,
		between: func(e *env) { e.apply(files{"web/job.yaml": seed("2")}, "--wait") },
		after: func(e *env) {
			e.contains(e.apply(movedSeed), "Job/$NS/seed held")
			e.holds("db", inventory.HoldMayHaveRun, "seed")
		},
	}, {
		name:    "a changed Job moves while its App is held",
		before:  seeded,
		between: func(e *env) { e.apply(files{"web/job.yaml": seed("2"), "web/a.yaml": configMap("web", "2")}, "--wait") },
		after: func(e *env) {
			e.applyFails(nil)
			e.contains(e.applyFails(movedSeed), "Job/$NS/seed held")
			e.holds("db", inventory.HoldMayHaveRun, "seed")
		},
	}}
}

func casesOfHeldApps() []acrossARestore {
	renamed := files{"trimtab.yaml": docs(appAt("site", "web", ""), app("db", ""))}
	return []acrossARestore{{
		name: "a held App is rolled back",
		before: func(e *env) {
			applyTwo(files{"web/a.yaml": configMap("web", "0")})(e)
			applyTwo(nil)(e)
		},
		between: func(e *env) { e.apply(files{"web/job.yaml": plainJob("seed"), "web/a.yaml": configMap("web", "2")}) },
		after: func(e *env) {
			e.applyFails(nil)
			e.ok("rollback", "web")
			e.apply(nil, "--wait")
			e.applyFails(files{"web/a.yaml": configMap("web", "3")})
			e.absent("Job.batch/seed")
		},
	}, {
		name:    "one approval serves an App that was renamed",
		before:  applyTwo(merged(fleetingMigration("1"), files{"web/b.yaml": configMap("b", "")})),
		between: func(e *env) { e.apply(merged(renamed, files{"web/a.yaml": configMap("web", "2")})) },
		after: func(e *env) {
			e.applyFails(nil)
			e.ok("approve", "site")
			e.apply(nil, "--wait")
			e.is("ConfigMap/web", ".data.k", "2")
			e.is("ConfigMap/b", ".metadata.labels.trimtab\\.dev/app", "site")
			e.reaches("web", "<absent>")
		},
	}, {
		name:    "an App is renamed while its hook is held",
		before:  applyTwo(fleetingMigration("1")),
		between: func(e *env) { e.apply(fleetingMigration("2")) },
		after: func(e *env) {
			e.applyFails(nil)
			e.applyFails(renamed)
			e.holds("site", inventory.HoldRecordLost, "migrate")
			e.ok("approve", "site")
			e.contains(e.apply(nil), "Job/$NS/migrate created")
		},
	}, {
		name:   "what an approval creates is the App's own",
		before: applyTwo(nil),
		between: func(e *env) {
			e.apply(files{"web/job.yaml": plainJob("seed"), "web/n.yaml": namespace("$NS-new"), "trimtab.yaml": folders})
		},
		after: func(e *env) {
			e.applyFails(nil)
			e.ok("approve", "web")
			e.apply(nil)
			e.contains(e.apply(files{"web/n.yaml": remove}), "Namespace/$NS-new pruned")
		},
	}}
}

func TestTheLossOfARecordHoldsNoAppThatTookItsObjectsEarlier(t *testing.T) {
	e := setUp(t)
	e.apply(files{"trimtab.yaml": folders, "web/a.yaml": docs(stay, plainJob("seed")), "web/x.yaml": configMap("x", "1")})
	e.apply(files{"web/x.yaml": remove, "other/x.yaml": configMap("x", "1")})
	e.loseState("state.trimtab.dev/type=app,state.trimtab.dev/app=web")
	e.apply(files{"other/x.yaml": configMap("x", "2")})
	e.is("ConfigMap/x", ".data.k", "2")
}

func TestAnAppThatLosesItsRecordAndDeclaresOtherObjectsHoldsTheOldOnes(t *testing.T) {
	e := setUp(t)
	e.apply(files{"a.yaml": configMap("old", "")})
	e.loseState("state.trimtab.dev/type=app")
	e.apply(files{"a.yaml": configMap("new", "")})
	e.holds("src", inventory.HoldUnrecorded, "old")
}

// fickleRemote is a repository that fails every request to url while it is away.
type fickleRemote struct {
	*remote
	url  string
	away atomic.Bool
}

func (e *env) fickleRemote() *fickleRemote {
	r := &fickleRemote{remote: e.remote()}
	r.url = r.refusing(func(string) bool { return r.away.Load() })
	return r
}

func TestWhatADaemonHadDoneBeforeARestoreIsNotDoneAgain(t *testing.T) {
	repositories := map[string]*fickleRemote{}
	before := func(e *env) {
		r := e.fickleRemote()
		repositories[e.id] = r
		r.push(files{"trimtab.yaml": folders, "web/a.yaml": configMap("web", "1"), "other/a.yaml": stay})
		e.ok("apply", r.url)
	}
	between := func(e *env) {
		r := repositories[e.id]
		daemon := e.run(r.url)
		e.ok("suspend", "web")
		r.push(files{"late/a.yaml": plainJob("seed")})
		r.reports("web", "+suspension")
		r.reports("late", "health: Healthy", "milestone: ")
		e.stop(daemon)
	}
	newStateDir := func() string { return "--state-dir=" + t.TempDir() }
	isProtected := func(e *env) {
		e.Helper()
		e.run(repositories[e.id].url, newStateDir())
		e.holds("late", inventory.HoldMayHaveRun, "seed")
		e.reaches("web", "Suspended")
	}
	runAcrossARestore(t, slices.Concat(casesOfDaemons(), casesOfAdHocApps(), []acrossARestore{{
		name: "the first daemon keeps another App", before: before, between: between,
		after: func(e *env) {
			r := repositories[e.id]
			commit := r.push(files{"other/b.yaml": configMap("other", "")})
			daemon := e.run(r.url, "--app=other")
			r.reports("other", commit)
			e.stop(daemon)
			isProtected(e)
		},
	}, {
		name: "the first daemon meets a broken commit", before: before, between: between,
		after: func(e *env) {
			r := repositories[e.id]
			commit := r.push(files{"trimtab.yaml": "kind: ["})
			daemon := e.run(r.url, newStateDir())
			r.reports("_source", commit)
			e.stop(daemon)
			r.push(files{"trimtab.yaml": folders})
			isProtected(e)
		},
	}, {
		name: "git is away", before: before, between: between,
		after: func(e *env) {
			r := repositories[e.id]
			e.patch("ConfigMap/web", "kubectl-edit", `{"data": {"k": "hotfix"}}`)
			r.away.Store(true)
			e.run(r.url)
			e.reaches("web", "Suspended")
			e.is("ConfigMap/web", ".data.k", "hotfix")
		},
	}, {
		name: "another cluster of the same name has written the branch", before: before,
		between: func(e *env) {
			between(e)
			r, other := repositories[e.id], e.secondCluster()
			commit := r.push(files{"late/b.yaml": configMap("late", "")})
			daemon := other.run(r.url)
			r.reports("late", "health: Healthy", commit)
			r.reports("web", "phase: Synced")
			other.stop(daemon)
			r.push(files{"late/b.yaml": remove})
		},
		after: isProtected,
	}}))
}

func TestOnlyADaemonWithNoCopyOfItsOwnWaitsForAStatusRepository(t *testing.T) {
	e := setUp(t)
	statuses := e.fickleRemote()
	flags := []string{"--state-dir=" + t.TempDir(), "--status-repo=" + statuses.url}
	e.apply(files{"a.yaml": configMap("a", "1")})
	e.write(files{"a.yaml": configMap("a", "2")})
	statuses.away.Store(true)
	daemon := e.run("src", flags...)
	e.logs(daemon, "would show a restore")
	e.is("ConfigMap/a", ".data.k", "1")
	statuses.away.Store(false)
	e.becomes("ConfigMap/a", ".data.k", "2")
	e.stop(daemon)

	statuses.away.Store(true)
	e.write(files{"a.yaml": configMap("a", "3")})
	e.run("src", flags...)
	e.becomes("ConfigMap/a", ".data.k", "3")
}
