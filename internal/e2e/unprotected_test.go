package e2e

import (
	"github.com/trimtab-dev/trimtab/inventory"
)

func markedClaim(mark string) files {
	return files{"web/claim.yaml": claim(annotated("data", mark), "")}
}

var withoutClaim = files{"web/claim.yaml": remove}

// casesOfProtection each protect a claim after a snapshot by which it would be pruned.
func casesOfProtection() []acrossARestore {
	before := applyTwo(files{"web/claim.yaml": claim("data", "")})
	steps := func(contents ...files) func(*env) {
		return func(e *env) {
			for _, content := range contents {
				e.apply(content)
			}
		}
	}
	isHeldAfter := func(content files) func(*env) {
		return func(e *env) {
			e.write(content)
			e.contains(e.exits(1, "diff", "src"), "may have undone what protected it")
			e.contains(e.apply(nil), "PersistentVolumeClaim/$NS/data held")
			e.exist("PersistentVolumeClaim/data")
			e.ok("approve", "web")
			e.contains(e.apply(nil), "PersistentVolumeClaim/$NS/data pruned")
		}
	}
	keep := markedClaim("trimtab.dev/prune: keep")
	safely := func(name, other string) files {
		return files{"trimtab.yaml": docs(app(name, ""), app(other, "prune: all"))}
	}
	return []acrossARestore{
		{"a marked claim was released", before, steps(keep, withoutClaim), isHeldAfter(nil)},
		{"a marked claim leaves git after the restore", before, steps(keep), isHeldAfter(withoutClaim)},
		{"its App no longer pruned all, and was removed", before, steps(safely("web", "db"), pruningAll("db")), isHeldAfter(nil)},
		{
			"a claim had moved to an App that keeps it", before,
			steps(merged(safely("db", "web"), withoutClaim, files{"db/claim.yaml": claim("data", "")})),
			isHeldAfter(files{"db/claim.yaml": remove}),
		},
		{"nothing was protected", before, steps(withoutClaim), func(e *env) {
			e.contains(e.apply(nil), "PersistentVolumeClaim/$NS/data pruned")
		}},
		{"an App that has been applied again prunes as ever", before, steps(keep), func(e *env) {
			e.apply(files{"web/b.yaml": configMap("b", "")})
			e.contains(e.apply(files{"web/b.yaml": remove}), "ConfigMap/$NS/b pruned")
			e.contains(e.apply(withoutClaim), "PersistentVolumeClaim/$NS/data released")
		}},
		{"the records are lost too", before, steps(keep, withoutClaim), func(e *env) {
			e.loseState("state.trimtab.dev/type=app")
			e.apply(nil)
			e.holds("web", inventory.HoldUnrecorded, "data")
		}},
	}
}

// casesOfProtectionByOthers each protect a ConfigMap by hand.
func casesOfProtectionByOthers() (cases []acrossARestore) {
	for name, metadata := range map[string]string{
		"it was marked by hand":     `{"annotations": {"argocd.argoproj.io/sync-options": "Prune=confirm"}}`,
		"another source has got it": `{"labels": {"trimtab.dev/source": "another"}}`,
	} {
		cases = append(cases, acrossARestore{
			name: name,
			before: func(e *env) {
				e.apply(files{"trimtab.yaml": folders, "web/a.yaml": stay, "web/b.yaml": configMap("b", "")})
			},
			between: func(e *env) {
				e.patch("ConfigMap/b", "kubectl-edit", `{"metadata": `+metadata+`}`)
				e.apply(files{"web/b.yaml": remove})
				e.exist("ConfigMap/b")
			},
			after: func(e *env) {
				e.apply(nil)
				e.holds("web", inventory.HoldRestored, "b")
			},
		})
	}
	return cases
}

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
