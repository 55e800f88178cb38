package recovery

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/restore"
	"github.com/trimtab-dev/trimtab/sync/internal/rollout"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

var (
	differsHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be changed to what the source says, which a lost rollback or suspension may have kept from it"}
	missingHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be created, which a lost rollback or suspension may have prevented"}
	newHookHold    = inventory.Hold{Code: inventory.HoldRecordLost, Reason: "it would be run as the source now has it, and may have been before the cluster was restored"}
	mayHaveRunHold = inventory.Hold{Code: inventory.HoldMayHaveRun, Reason: "it would be run, and may have run before the App's record was lost"}
)

func differs(s *plan.Step) bool { return s.Hold.Code == inventory.HoldRecordLost }

// Recovery compares an App that has lost its record with the cluster.
type Recovery struct {
	App         *work.App
	Reader      *live.Reader
	Planner     *apply.Planner
	Checker     *apply.Checker
	Holds       *apply.Holds
	Suspensions rollout.Suspensions
	Requests    state.Requests
	Record      *storage.Record
}

// Run returns neither a block nor a fault once the App may go on as any other.
func (r Recovery) Run(ctx context.Context) (*work.Block, *fault.Fault) {
	a := r.App
	steps := r.Reader.Resolve(ctx, a.Bundle())
	if blocked, f := r.compare(ctx, steps); blocked != nil || f != nil {
		return blocked, f
	}
	record := &a.Draft.Record
	// A person has been told of a difference, and the source may have been made to agree.
	told := slices.ContainsFunc(record.Held(), func(entry inventory.Entry) bool { return entry.Hold.Code == inventory.HoldRecordLost })
	r.recordHolds(steps)
	held := steps.Where((*plan.Step).Held)
	switch {
	case held == nil, steps.Any((*plan.Step).Exists) && !held.Any(differs):
		r.takeAsApplied(held)
		// It agrees with its source only because a restore has undone its rollback. Which output that had returned to is not known.
		if !told && record.Progress.LostRollback {
			restore.Suspend(record, "a restore of the cluster has undone its rollback; resume it, and roll it back again")
			r.end(steps)
			return r.Suspensions.Heed(), nil
		}
	case r.Requests.Approves(a.Name, a.Draft.Current().HeldToken()):
		for _, s := range held {
			a.Draft.Unhold(s.Key)
		}
		if rest := a.Draft.Current(); len(rest.Held()) > 0 {
			r.Holds.ApprovedWithRecovery = rest.HeldToken()
		}
	default:
		if steps.Any((*plan.Step).Exists) {
			plan.NoteInstalledBefore(a, steps)
		}
		const format = "its record was lost, and it differs from the cluster, first at %s; nothing is changed until you run trimtab approve %s/%s, or the source agrees with what runs"
		return work.Stop(inventory.Pending, fmt.Sprintf(format, held[0].Key, a.Source.Name, a.Name)), nil
	}
	r.end(steps)
	if a.Source.DryRun {
		return nil, nil
	}
	if err := r.Record.SaveApplying(ctx, a, r.Reader.Notices()); err != nil {
		return nil, fault.NewTransient(err)
	}
	return nil, nil
}

// compare gives a hold to each step that would change something. It stops
// if an object cannot be read, or is that of a suspended App.
func (r Recovery) compare(ctx context.Context, steps plan.Steps) (*work.Block, *fault.Fault) {
	a := r.App
	r.Planner.LookUp(ctx, steps.Where(func(s *plan.Step) bool { return s.Live == nil && s.Fault == nil }))
	r.inheritRewound(steps)
	listFound(a, steps)
	exists := steps.Any((*plan.Step).Exists)
	parallel.Each(a.Source.Concurrency, steps, func(s *plan.Step) { s.Hold = r.holdOn(ctx, s, exists) })
	for _, s := range steps {
		if s.Fault.Is(fault.Transient) {
			return nil, s.Fault
		}
		if s.Exists() && s.Live.Owner != a.Owner() && a.Source.Has(s.Live.Owner) {
			if blocked := r.Suspensions.Of(s.Live.Owner.App, inventory.Suspended); blocked != nil {
				return blocked, nil
			}
		}
	}
	r.holdChangedHooks(steps)
	return nil, nil
}

// inheritRewound gives a renamed App the entries that a restore has left under its old name, to be judged under the new one.
func (r Recovery) inheritRewound(steps plan.Steps) {
	a := r.App
	old := a.Records.Record(a.Desired.Moves.Renamed[a.Name])
	if old == nil {
		return
	}
	for _, s := range steps {
		if entry, _ := old.Entry(s.Key); entry.Rewound && !a.Draft.Has(s.Key) {
			a.Draft.Set(entry)
			a.Draft.NoteHandOver()
		}
	}
}

// holdOn returns the hold on a step, or none if it would change nothing. exists says whether any object of the App does.
func (r Recovery) holdOn(ctx context.Context, s *plan.Step, exists bool) inventory.Hold {
	o := s.Object
	entry := r.App.Draft.Entry(s.Key)
	switch {
	case exists && (o.IsRunHook() || o.IsHook() && s.Live == nil):
		return inventory.Hold{}
	case s.Live == nil && o.IsJob() && entry.Run.ID == o.SpecDigest && entry.Hold.Code == "":
		return inventory.Hold{}
	case s.Live == nil && o.IsRun():
		return mayHaveRunHold
	case s.Live == nil:
		return missingHold
	case o.CreateOnly, s.Live.Paused != "", entry.Digest == o.Digest && entry.Fingerprint == s.Live.Fingerprint:
		return inventory.Hold{}
	}
	agrees, err := r.Checker.Agrees(ctx, s)
	if err != nil {
		s.Fault = r.Checker.FaultOf(s, err)
	}
	if !agrees {
		return differsHold
	}
	// Otherwise its labels, or the name of its run, are still to be written.
	if s.Live.Owner == r.App.Owner() && s.Live.RunID == o.SpecDigest {
		r.App.Draft.Edit(s.Key, func(entry *inventory.Entry) {
			entry.UID = s.Live.UID
			entry.Digest = o.Digest
			entry.Fingerprint = s.Live.Fingerprint
			entry.Sensitive = o.Manifest.Sensitive
		})
	}
	return inventory.Hold{}
}

// holdChangedHooks keeps a change of nothing but hooks from passing for one that has been made.
func (r Recovery) holdChangedHooks(steps plan.Steps) {
	progress := r.App.Draft.Record.Progress
	if steps.Any(differs) || progress.Target == r.App.Bundle().Digest {
		return
	}
	for _, s := range steps.Where(func(s *plan.Step) bool { return s.Object.IsRunHook() && s.Object.Hook.On(marker.Upgrade) }) {
		entry := r.App.Draft.Entry(s.Key)
		added := entry.Undone() && s.Live == nil && progress.Change > 0
		changed := entry.Digest != "" && entry.Digest != s.Object.Digest
		if added || changed {
			s.Hold = newHookHold
		}
	}
}

// recordHolds makes the draft's holds on changes those of the steps. An approval
// is for one output, so they are all new when that changes.
func (r Recovery) recordHolds(steps plan.Steps) {
	draft := r.App.Draft
	held := map[inventory.Key]bool{}
	for _, s := range steps {
		held[s.Key] = s.Held()
	}
	for entry := range draft.All() {
		isHeld, declared := held[entry.Key]
		switch {
		case entry.Hold.Deletes(), isHeld && r.App.SameOutput():
		case !declared && entry.Undone():
			draft.Set(work.UnrecordedEntry(entry.Key)) // another App may take it
		case entry.UID == "" && entry.Run.ID == "":
			draft.Delete(entry.Key)
		default:
			draft.Unhold(entry.Key)
		}
	}
	for _, s := range steps.Where((*plan.Step).Held) {
		draft.Hold(s.Key, s.Hold)
		draft.Edit(s.Key, func(entry *inventory.Entry) {
			entry.Resource = s.Kind.Resource
			entry.Order = s.Order()
		})
	}
}

// takeAsApplied records the bundle as a change that has had its hooks. Its Jobs that are
// absent count as having run, until a person approves their holds.
func (r Recovery) takeAsApplied(absentJobs plan.Steps) {
	progress := &r.App.Draft.Record.Progress
	progress.Target = r.App.Bundle().Digest
	progress.Change++
	progress.Installing = false
	progress.Unhooked = progress.Change
	plan.NoteRunning(r.App)
	for _, s := range absentJobs {
		r.App.Draft.Edit(s.Key, func(entry *inventory.Entry) {
			entry.Run = inventory.Run{ID: s.Object.SpecDigest, Result: inventory.Healthy}
		})
	}
}

// end has the App and the objects of its steps go on as any others.
func (r Recovery) end(steps plan.Steps) {
	draft := r.App.Draft
	draft.Record.Progress.Lost = false
	draft.Record.Progress.LostRollback = false
	for _, s := range steps {
		switch entry, listed := draft.Lookup(s.Key); {
		case entry.Undone() && !s.Held():
			draft.Delete(s.Key)
		case listed:
			entry.Rewound = false
			if !entry.Doubt.Restored {
				entry.Doubt = inventory.Doubt{}
			}
			draft.Set(entry)
		}
	}
}
