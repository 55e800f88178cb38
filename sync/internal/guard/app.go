package guard

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Guard puts the destructive steps of one pass before the gate.
type Guard struct {
	App     *work.App
	Cluster Cluster
}

// Gate returns a new gate, with what the source and the person at the command line have said of the App.
func (g Guard) Gate() *Gate {
	a := g.App
	intent := Intent{
		Declared:    a.Desired.Declared,
		AcceptsLoss: a.PrunePolicy() == render.PruneAll || a.Desired.Purpose == desired.TeardownWithData,
		Teardown:    a.Desired.IsTeardown(),
		Disposable:  a.LosesHome(),
	}
	if !intent.Teardown {
		intent.UnknownApps = a.Desired.Unknown
	}
	if by := a.Draft.Record.Declaration.By; a.PrunePolicy() == render.PruneHold && by.Kind != "" {
		intent.HoldsAll = "its own tool would not prune the " + by.Kind + " " + by.Name + " by itself either"
	} else if a.PrunePolicy() == render.PruneHold {
		intent.HoldsAll = "the App has prune: hold"
	}
	// One that lasts is in the entries that it concerns.
	if doubt := a.Desired.Doubts[a.Name]; !doubt.Lasting {
		intent.Doubt = Reason{Code: doubt.Code, Text: doubt.Reason}
	}
	intent.DeleteHook = plan.PassedOverHook(a)
	// In a real sync, another App's deletions come first and then lift the hold.
	if a.Source.DryRun {
		intent.Leaves = func(owner marker.Owner, key inventory.Key) bool {
			isNeighbour := a.Source.Has(owner) && owner.App != a.Name && a.Source.Covers(owner.App)
			return isNeighbour && !a.Desired.IsUnknown(owner.App) && !a.Desired.IsDeclared(key)
		}
	}
	return &Gate{Cluster: g.Cluster, Intent: intent, Concurrency: a.Source.Concurrency, Since: a.Started}
}

func (g Guard) stepOf(action Action, s *plan.Step, object *kube.Object) *Step {
	entry := g.App.Draft.Entry(s.Key)
	entry.Key = s.Key
	return &Step{Action: action, Entry: entry, Kind: s.Kind, Live: object}
}

// Update returns the hold, if any, on applying a body to an object of a kind that JudgesUpdates.
func (g Guard) Update(ctx context.Context, s *plan.Step, object *kube.Object, body map[string]any) inventory.Hold {
	step := g.stepOf(Update, s, object)
	step.Desired = body
	step.Repair = step.Entry.Digest == s.Object.Digest
	step.Redrawn = s.Object.Manifest.Redrawn
	gate := g.Gate()
	// Nobody is there to approve for a preview or an instance.
	gate.Intent.Disposable = g.App.Terms().Home != ""
	gate.Judge(ctx, step)
	if step.Passed() {
		return inventory.Hold{}
	}
	return step.Hold()
}

// Recreate judges the deletion of an object for a change that cannot be made in place.
func (g Guard) Recreate(ctx context.Context, s *plan.Step, object *kube.Object) *Step {
	step := g.stepOf(Recreate, s, object)
	if declarer, mark := g.App.Desired.DeclaredMark(s.Key); declarer != "" {
		step.Entry.Mark = mark
	}
	if g.App.Draft.Record.Progress.Unprotected || step.Entry.Hold.Code == inventory.HoldRestored {
		step.Entry.Doubt = plan.RestoredDoubt
	}
	step.Kept = plan.KeptBecause(g.App, step.Entry, object)
	step.Shared = len(s.Object.Ignore)+len(s.Object.Managers) > 0
	// That it is created anew was asked for, but not that keys go which git never had.
	step.Entry.Adopted = step.Entry.Adopted && s.Key.Kind == "ConfigMap"
	g.Gate().Judge(ctx, step)
	return step
}

// DeleteRun judges the deletion of a hook that has had its turn.
func (g Guard) DeleteRun(ctx context.Context, s *plan.Step, object *kube.Object) *Step {
	step := g.stepOf(DeleteRun, s, object)
	g.Gate().Judge(ctx, step)
	return step
}
