package e2e

import (
	"sync/atomic"
	"testing"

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

const keptByHand = `{"metadata": {"annotations": {"trimtab.dev/prune": "keep"}}}`

// frozen has a ConfigMap that must be created anew to change.
func frozen(value string) files {
	return files{"web/b.yaml": object("v1", "ConfigMap", annotated("b", "trimtab.dev/force: 'true'"), "immutable: true\ndata: {k: '"+value+"'}")}
}

func casesOfProtectionThatLasts() []acrossARestore {
	before := applyTwo(files{"web/b.yaml": configMap("b", "")})
	release := func(e *env) {
		e.apply(files{"web/b.yaml": configMap(annotated("b", "trimtab.dev/prune: keep"), "")})
		e.apply(files{"web/b.yaml": remove})
	}
	return []acrossARestore{{
		name: "a rollback brings the object back", before: before, between: release,
		after: func(e *env) {
			e.apply(nil, "--wait")
			e.ok("rollback", "web")
			e.apply(nil, "--wait")
			e.contains(e.apply(files{"web/a.yaml": configMap("web", "2")}), "ConfigMap/$NS/b held")
		},
	}, {
		name: "the App is torn down", before: before, between: release,
		after: func(e *env) {
			e.contains(e.ok("teardown", "web", "--dry-run"), "may have undone what protected it")
			e.exits(1, "teardown", "web", "--yes")
			e.exist("ConfigMap/b")
			e.ok("teardown", "web", "--yes", "--delete-data")
			e.absent("ConfigMap/b")
		},
	}, {
		name: "a daemon follows apply", before: before, between: release,
		after: func(e *env) {
			e.run("src")
			e.holds("web", inventory.HoldRestored, "b")
		},
	}, {
		name:   "a mark had held its being created anew",
		before: applyTwo(frozen("1")),
		between: func(e *env) {
			e.patch("ConfigMap/b", "kubectl-edit", keptByHand)
			e.apply(frozen("2"))
		},
		after: func(e *env) {
			for range 2 {
				e.apply(nil)
				e.is("ConfigMap/b", ".data.k", "1")
			}
			e.ok("approve", "web")
			e.apply(nil)
			e.is("ConfigMap/b", ".data.k", "2")
		},
	}, {
		name: "a teardown had released it", before: before,
		between: func(e *env) {
			e.patch("ConfigMap/b", "kubectl-edit", keptByHand)
			e.ok("teardown", "web", "--yes")
		},
		after: func(e *env) { e.contains(e.apply(pruningAll("db")), "ConfigMap/$NS/b held") },
	}}
}

func TestAMarkProtectsAlthoughItIsNotOnTheObject(t *testing.T) {
	e := setUp(t)
	all := func(keep, confirm string) files {
		return files{"b.yaml": docs(configMap(annotated("kept", keep), ""), configMap(annotated("confirmed", confirm), ""))}
	}
	plain, marked := all("", ""), all("trimtab.dev/prune: keep", "argocd.argoproj.io/sync-options: Prune=confirm")
	for _, hide := range []func(){
		func() {
			e.apply(marked, "--wait")
			e.ok("rollback", "src")
			e.apply(nil)
		},
		func() {
			e.ok("suspend", "src")
			e.apply(marked)
			e.apply(files{"b.yaml": remove})
			e.ok("resume", "src")
		},
	} {
		e.apply(merged(plain, files{"a.yaml": stay}), "--wait")
		hide()
		e.contains(e.apply(files{"b.yaml": remove}), "ConfigMap/$NS/kept released")
		e.is("ConfigMap/kept", ".metadata.annotations.trimtab\\.dev/prune", "keep")
		e.holds("src", inventory.HoldMarked, "confirmed")
		e.kubectl("", "delete", "configmap", "kept")
	}
	e.apply(marked)
	e.apply(plain)
	e.contains(e.apply(files{"b.yaml": remove}), "ConfigMap/$NS/kept pruned", "ConfigMap/$NS/confirmed pruned")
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

// A diff holds no Lease, so a writer can pass a milestone between its reading of the records and that of the copies.
func TestADiffThatASyncOvertakesShowsNoRestore(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	r.push(files{"a.yaml": stay, "b.yaml": configMap("b", "")})
	var overtakes atomic.Bool
	var fetches atomic.Int32
	waits, goesOn := make(chan struct{}), make(chan struct{})
	url := r.refusing(func(body string) bool {
		if overtakes.Load() && body == "" && fetches.Add(1) == 2 {
			waits <- struct{}{}
			<-goesOn
		}
		return false
	})
	e.ok("apply", url)
	r.push(files{"b.yaml": remove})
	overtakes.Store(true)
	diff := e.start(e.command("diff", url))
	<-waits // for the status branch
	r.push(files{"b.yaml": configMap("b", ""), "a.yaml": configMap(annotated("stay", "trimtab.dev/prune: keep"), "")})
	e.ok("apply", url)
	close(goesOn)
	<-diff.Done()
	e.contains(diff.log(), "ConfigMap/$NS/b would be pruned")
}
