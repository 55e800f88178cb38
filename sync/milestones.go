package sync

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// era is the same for as long as the state namespace keeps its key.
func (key digester) era() string { return key.of("era")[:8] }

// passesMilestone reports whether a record differs in its runs or its restraint from the one before it, which may be nil.
func passesMilestone(before, after *inventory.Record) bool {
	if before == nil {
		before = &inventory.Record{}
	}
	was, is := before.Rollout, after.Rollout
	if is.Pin.To != was.Pin.To || !is.Suspension.Time.Equal(was.Suspension.Time) {
		return true
	}
	return slices.ContainsFunc(after.Entries, func(entry inventory.Entry) bool {
		if entry.Run.ID == "" {
			return false
		}
		earlier, _ := before.Entry(entry.Key)
		return earlier.Run.ID != entry.Run.ID
	})
}

// noteRemoval leaves a trace of an App whose record is about to go. Without
// it, copies of the App's last milestone would look like a sign of a restore.
func (p *pass) noteRemoval(ctx context.Context) error {
	last := p.draft.Progress.Milestone
	if last == "" || p.name == AdHoc {
		return nil
	}
	return p.cluster.state.NoteRemoval(ctx, p.name, string(last.Next(p.key.era(), "")))
}

// readMilestones finds the Apps of which the world outside the cluster knows more than
// their records. It must have succeeded once before the engine takes a snapshot.
func (e *engine) readMilestones(ctx context.Context) error {
	if e.milestonesRead {
		return nil
	}
	records := e.sortedRecords()
	if e.job.Milestones != nil && len(records) > 0 {
		milestones, err := e.job.Milestones(ctx)
		if err != nil {
			return err
		}
		for app, milestone := range milestones {
			if e.lacks(records, app, milestone) {
				e.noteRewound(app, milestone)
			}
		}
	}
	e.milestonesRead = true
	return nil
}

// lacks reports whether an App's record comes before a milestone. One with no record may have one under an earlier name.
func (e *engine) lacks(records []*inventory.Record, app string, milestone inventory.Milestone) bool {
	if record := e.record(app); record != nil {
		records = []*inventory.Record{record}
	}
	return !slices.ContainsFunc(records, func(record *inventory.Record) bool { return !e.isBehind(record.Progress.Milestone, milestone) })
}

// noteRewound takes note that the cluster lacks an App's milestone, unless a later removal may be why.
func (e *engine) noteRewound(app string, milestone inventory.Milestone) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isBehind(inventory.Milestone(e.requests.LastRemoval()), milestone) {
		e.rewound.Set(app, milestone)
	}
}

// isBehind reports whether what the cluster has stored comes before a milestone of this state namespace.
func (e *engine) isBehind(stored, milestone inventory.Milestone) bool {
	return milestone.Era() == e.key.era() && (stored.Era() != milestone.Era() || milestone.After(stored))
}

// noticeRestore has an App that a restore has taken back past a milestone go on as one
// that has lost its record. So does one that takes its objects.
func (p *pass) noticeRestore() {
	for _, app := range append([]string{p.app}, p.world.moves.givers[p.app]...) {
		milestone, record := p.rewound.Get(app), p.record(app)
		if milestone == "" {
			continue
		}
		if record != nil && !p.isBehind(record.Progress.Milestone, milestone) {
			p.rewound.Delete(app)
			continue
		}
		p.draft.Progress.Lost = true
		if p.isBehind(p.draft.Progress.Milestone, milestone) {
			p.draft.Progress.Milestone = milestone
		}
		isSame := app == p.app || p.world.moves.carriesOn(p.app, app)
		if isSame && milestone.Restraint() == inventory.RestraintSuspension {
			p.suspendAfterRestore("a restore of the cluster has undone its suspension")
		}
	}
}

// stopForLostRollback suspends an App that agrees with its source only because a restore has undone
// its rollback. It reports whether it did. Which output it had returned to is not known.
func (p *pass) stopForLostRollback() bool {
	if p.draft.Progress.Milestone.Restraint() != inventory.RestraintRollback || p.draft.Rollout.Pin.To != "" {
		return false
	}
	p.suspendAfterRestore("a restore of the cluster has undone its rollback; resume it, and roll it back again")
	return true
}

func (p *pass) suspendAfterRestore(reason string) {
	if p.draft.Rollout.Suspension.Time.IsZero() {
		p.draft.Rollout.Suspension = inventory.Suspension{By: "trimtab", Reason: reason, Time: now()}
	}
}
