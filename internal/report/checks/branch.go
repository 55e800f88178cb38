package checks

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	// maxApps bounds the Apps that get a status of their own on one commit, failures aside.
	// Forges limit how much may be posted in an hour.
	maxApps = 30
	// maxResumed is how many earlier commits a new daemon looks at for statuses that were left pending.
	maxResumed = 5
)

// Branch keeps the statuses of a tracked branch's commits. It belongs to one goroutine.
type Branch struct {
	Poster Poster
	// Name is that of the status for the whole, and starts those of the Apps.
	Name string

	// touched holds the Apps of the tip, and of each commit that still has a pending status.
	touched map[string]map[string]bool
	// last are the Apps that there were when the fleet had last reached the tip.
	last []string
}

func every(*inventory.Record) bool { return true }

// Update posts what has changed.
func (b *Branch) Update(ctx context.Context, tip string, fleet Fleet) error {
	if b.touched == nil {
		if err := b.resume(ctx, tip, fleet); err != nil {
			return err
		}
	}
	if b.touched[tip] == nil {
		b.touched[tip] = map[string]bool{}
	}
	behind := fleet.Reached(tip)
	if behind == (Verdict{}) {
		apps := fleet.Apps(every)
		for _, app := range b.last {
			if _, stays := slices.BinarySearch(apps, app); !stays {
				b.touched[tip][app] = true
			}
		}
		b.last = apps
	}
	defer b.Poster.Keep(func(commit string) bool { return b.touched[commit] != nil })
	for _, commit := range slices.Sorted(maps.Keys(b.touched)) {
		open, err := b.update(ctx, commit, tip, fleet, behind)
		if err != nil && (commit == tip || !errors.Is(err, forge.ErrNotFound)) {
			return err
		}
		if !open && commit != tip {
			delete(b.touched, commit)
		}
	}
	return nil
}

// resume finds the commits that an earlier daemon left pending.
func (b *Branch) resume(ctx context.Context, tip string, fleet Fleet) error {
	var outcomes []inventory.Outcome
	for _, state := range fleet {
		for _, r := range state.Records {
			outcomes = append(outcomes, outcomesOf(r)...)
		}
	}
	slices.SortFunc(outcomes, func(a, b inventory.Outcome) int { return b.Time.Compare(a.Time) })
	touched := map[string]map[string]bool{}
	seen := map[string]bool{}
	for _, o := range slices.Concat([]inventory.Outcome{{Revision: tip}}, outcomes) {
		if seen[o.Revision] || len(seen) > maxResumed || len(o.Revision) != len(tip) {
			continue
		}
		seen[o.Revision] = true
		statuses, err := b.Poster.on(ctx, o.Revision)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
		for name, on := range statuses {
			if app, ofApp := strings.CutPrefix(name, b.Name+"/"); on.status.Outcome == forge.Pending && (ofApp || name == b.Name) {
				if touched[o.Revision] == nil {
					touched[o.Revision] = map[string]bool{}
				}
				if ofApp {
					touched[o.Revision][app] = true
				}
			}
		}
	}
	b.touched = touched
	b.last = fleet.Apps(every)
	return nil
}

// update reports whether a status of the commit is still pending.
func (b *Branch) update(ctx context.Context, commit, tip string, fleet Fleet, behind Verdict) (open bool, err error) {
	statuses, err := b.Poster.on(ctx, commit)
	if err != nil {
		return false, err
	}
	// What a later commit does to an App is told on that one.
	post := func(name string, v Verdict) {
		if before, exists := statuses[name]; err == nil && (commit == tip || !exists || before.status.Outcome == forge.Pending) {
			err = b.Poster.Post(ctx, commit, name, v, "")
		}
	}
	touched := b.touched[commit]
	for _, app := range fleet.Touched(commit) {
		touched[app] = true
	}
	worst := Verdict{forge.Success, "its changes are applied and healthy"}
	current := fleet.Apps(func(r *inventory.Record) bool { return judged(r) == commit })
	if len(touched) == 0 {
		worst.Text = "no App is changed"
	}
	for i, app := range slices.Sorted(maps.Keys(touched)) {
		v := fleet.App(app)
		name := b.Name + "/" + app
		if commit != tip && !slices.Contains(current, app) {
			v.Text = "superseded by " + wording.Short(tip) + ": " + v.Text
		}
		if v.Outcome == forge.Success && behind.Outcome == forge.Pending {
			v = behind // in another cluster
		}
		if _, exists := statuses[name]; i < maxApps || exists || v.Outcome == forge.Failure && len(statuses) < 2*maxApps {
			post(name, v)
		}
		if v.Worse(worst) {
			worst = Verdict{v.Outcome, app + ": " + v.Text}
		}
		open = open || v.Outcome == forge.Pending
	}
	all := whole(commit == tip, worst, behind, fleet)
	post(b.Name, all)
	return err == nil && (open || all.Outcome == forge.Pending), err
}

// whole fails the tip for an App that an earlier commit broke, too: the branch is not deployed.
func whole(isTip bool, worst, behind Verdict, fleet Fleet) Verdict {
	if worst.Outcome == forge.Pending {
		worst.Text = "being deployed"
	}
	if behind != (Verdict{}) {
		if worst.Outcome == forge.Failure && !isTip {
			return worst
		}
		return behind
	}
	failing := fleet.Apps(func(r *inventory.Record) bool { return Of(r).Outcome == forge.Failure })
	if isTip && failing != nil && worst.Outcome != forge.Failure {
		return Verdict{forge.Failure, failing[0] + ", from an earlier commit: " + fleet.App(failing[0]).Text}
	}
	return worst
}
