package statusbranch

import (
	"os"
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func TestTheMilestoneOfASourceOutlastsItsAppsAndOtherClusters(t *testing.T) {
	const own, other = "k1.here-2000", "k2.there-1000"
	r := newRemote(t)
	for _, milestone := range []inventory.Milestone{"k1.here-1000", own, "", other} {
		state := stateOf(synced("web", "r1"))
		state.Milestone = milestone
		testenv.Check(t, r.report(r.writer("eu"), state))
	}
	testenv.Check(t, r.report(r.writer("eu"), stateOf()))
	traces, err := r.writer("eu").traces(t.Context())
	testenv.Check(t, err)
	isOfSource := func(trace inventory.Trace, milestone inventory.Milestone) bool {
		return trace.App == inventory.WholeSource && trace.Milestone == milestone
	}
	if !slices.EqualFunc(traces, []inventory.Milestone{other, own}, isOfSource) {
		t.Errorf("the branch has %v", traces)
	}
	testenv.Lacks(t, r.Show(statusBranch, readmeFile), milestoneFile.name)
}

func TestABranchThatIsDeletedGetsTheMilestoneOfItsSourceAgain(t *testing.T) {
	r := newRemote(t)
	branch := r.writer("eu")
	for _, revision := range []string{"r1", "r2"} {
		r.BareGit("update-ref", "-d", "refs/heads/"+statusBranch)
		state := stateOf(synced("web", revision))
		state.Milestone = "k.here-1000"
		testenv.Check(t, r.report(branch, state))
		testenv.Contains(t, r.Show(statusBranch, "trimtab/eu/platform/.milestone"), "milestone: k.here-1000")
	}
}

func TestWhoDoesWithoutAStatusBranchThatIsAway(t *testing.T) {
	for name, c := range map[string]struct {
		apart, oneShot, ranBefore, isNew bool
		fails, warns                     bool
	}{
		"a first sync":                         {isNew: true},
		"a daemon":                             {ranBefore: true, fails: true},
		"a one-shot":                           {oneShot: true, fails: true},
		"a daemon with no copy, if apart":      {apart: true, fails: true},
		"a daemon with its own copy, if apart": {apart: true, ranBefore: true},
		"every one-shot, if apart":             {apart: true, oneShot: true, ranBefore: true, warns: true},
	} {
		r := newRemote(t)
		branch, warned := r.writer("eu"), false
		branch.SameRepo = !c.apart
		traces := &Traces{cached: traceFolder(t.TempDir()), branch: branch, progress: func(event.Event) { warned = true }}
		if !c.oneShot {
			traces.own = traceFolder(t.TempDir())
		}
		if c.ranBefore {
			traces.KeepOnly(nil)
		}
		testenv.Check(t, os.Rename(r.Bare, r.Bare+".away"))
		err := traces.Fetch(t.Context(), c.isNew)
		testenv.Check(t, os.Rename(r.Bare+".away", r.Bare))
		if (err != nil) != c.fails || warned != c.warns {
			t.Errorf("%s: the error is %v, and warned is %t", name, err, warned)
		}
	}
}
