package sync

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// gate returns a new gate for the App's destructive steps.
func (p *pass) gate() *guard.Gate {
	intent := guard.Intent{
		Declared:    p.world.declared,
		AcceptsLoss: p.policy() == "all" || p.deleteData,
		Teardown:    p.teardown,
		Disposable:  p.losesHome(),
	}
	if !p.teardown {
		intent.UnknownApps = p.world.unknown
	}
	// One that lasts is in the entries that it concerns.
	if d := p.world.doubts[p.app]; !d.lasting {
		intent.Doubt = guard.Reason{Code: d.code, Text: d.reason}
	}
	if p.world.removed(p.app) {
		intent.DeleteHook = p.draft.Declaration.DeleteHook
	}
	if p.awaitedTaker.final {
		intent.StuckTaker = p.awaitedTaker.message
	}
	// In a real sync, another App's deletions come first and then lift the hold.
	if p.dry {
		intent.Leaves = func(owner marker.Owner, key inventory.Key) bool {
			return p.isOfSource(owner) && owner.App != p.app && p.covers(owner.App) && !p.world.obscure(owner.App) && len(p.world.declared[key]) == 0
		}
	}
	return &guard.Gate{Client: p.client, Intent: intent, Concurrency: p.cluster.options.Concurrency, Since: p.started}
}

// judged puts what is to be done to a declared object before the gate.
func (p *pass) judged(ctx context.Context, action guard.Action, s *step, live *kube.Object) *guard.Step {
	entry, _ := p.entry(s.key)
	entry.Key = s.key
	judged := &guard.Step{Action: action, Entry: entry, Kind: s.kind, Live: live}
	gate := p.gate()
	switch action {
	case guard.Update:
		judged.Desired = p.bodyFor(s, live)
		judged.Repair = entry.Digest == s.digest
		judged.Redrawn = s.Redrawn
		// Nobody is there to approve for a preview or an instance.
		gate.Intent.Disposable = p.terms().Home != ""
	case guard.Recreate:
		if app, mark := p.world.declaredMark(s.key); app != "" {
			judged.Entry.Mark = mark
		}
		if p.draft.Progress.Unprotected || entry.Hold.Code == inventory.HoldRestored {
			judged.Entry.Doubt = restoredDoubt
		}
		judged.Kept = keptBecause(judged.Entry, live, p.cluster.options.StateNamespace)
		// That it is created anew was asked for, but not that keys go which git never had.
		judged.Entry.Adopted = entry.Adopted && s.Kind == "ConfigMap"
	}
	gate.Judge(ctx, judged)
	return judged
}

// keptBecause says why an object is never deleted, or returns "".
func keptBecause(entry inventory.Entry, live *kube.Object, stateNamespace string) string {
	if mark := marker.Keep(live); mark != "" {
		return "it is marked " + mark
	}
	if entry.Mark == inventory.MarkKeep {
		return "the source has marked it to be kept"
	}
	system := []string{"default", "kube-system", "kube-public", "kube-node-lease", stateNamespace}
	if kindOf(entry.Key) == kinds.Namespace.GroupKind && slices.Contains(system, entry.Name) {
		return "it is a system namespace"
	}
	return ""
}

// updateHold returns the hold, if any, on changing an object in place. live may be nil.
func (p *pass) updateHold(ctx context.Context, s *step, live *kube.Object) inventory.Hold {
	if live == nil || !guard.JudgesUpdates(s.GroupKind()) {
		return inventory.Hold{}
	}
	if judged := p.judged(ctx, guard.Update, s, live); !judged.Passed() {
		return judged.Hold()
	}
	return inventory.Hold{}
}

// holdOn returns the hold, if any, that a step which has been tried would meet.
func (p *pass) holdOn(ctx context.Context, s *step, t *trial) inventory.Hold {
	switch {
	case s.verb == verbRerun || s.verb == verbRelabel:
		return inventory.Hold{}
	case t.result != nil:
		return p.updateHold(ctx, s, t.live)
	}
	return p.judged(ctx, guard.Recreate, s, t.live).Hold()
}

// hold records a hold. One whose reason is the same stays as old as it is, and so does its token.
func (p *pass) hold(key inventory.Key, hold inventory.Hold) {
	p.edit(key, func(entry *inventory.Entry) {
		hold.Since = entry.Hold.Since
		hold.Approved = false
		if entry.Hold.Reason != hold.Reason || entry.Hold.Approved {
			hold.Since = now()
		}
		entry.Hold = hold
	})
}

// standingHold returns what is left of a declared object's hold once its step is planned.
func standingHold(s *step, hold inventory.Hold) inventory.Hold {
	switch {
	case hold.Code == inventory.HoldMayHaveRun && s.verb == verbNone && (s.live == nil || s.live.runID != s.runID):
	case hold.Code == inventory.HoldMayHaveRun && s.isIdleHook():
	case hold.Code == inventory.HoldRolledBack && (s.held() || hold.Approved) && s.verb.changes():
	case s.verb == verbUpdate, s.verb == verbCompare && !hold.Deletes():
		// The write judges it again.
	default:
		return inventory.Hold{}
	}
	return hold
}
