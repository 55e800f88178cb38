package sync

import (
	"context"
	"slices"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// eraOf returns that of a key. Only a source's milestones have copies, so a guest's needs no place.
func (c *Cluster) eraOf(ctx context.Context, job Job, key digester) (era inventory.Era, err error) {
	era.Key = key.of("era")[:8]
	if job.Source == nil {
		return era, nil
	}
	era.Place, err = c.state.Place(ctx)
	if err != nil {
		return era, err
	}
	era.Began, err = c.state.KeyCreated(ctx)
	return era, err
}

// passesMilestone reports whether a record differs in its runs or its restraint from the one before
// it, which may be nil. So does one that replaces a lost record, whose milestone it stands for.
func passesMilestone(before, after *inventory.Record) bool {
	if progress := after.Progress; progress.Milestone == "" && (progress.Lost || progress.LostAt != "") {
		return true
	}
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

// nextMilestone returns the one that the draft passes.
func (p *pass) nextMilestone() inventory.Milestone {
	last := p.draft.Progress.Milestone.OrLater(inventory.Milestone(p.requests.LastRemoval()))
	at := time.Now()
	if p.job.Milestones != nil && !p.milestonesRead.Load() {
		at = time.Time{} // it must not overtake a copy that is yet to show a restore
	}
	return last.Next(p.era, at, p.draft.Rollout.Restraint())
}

// lastRemoval is the latest milestone that an engine has noted for a removed App.
type lastRemoval struct {
	// mu is held over the write, so that an earlier one never lands last.
	mu        gosync.Mutex
	milestone inventory.Milestone
}

// noteRemoval leaves a trace of an App whose record is about to go. Without
// it, copies of the App's last milestone would look like a sign of a restore.
func (p *pass) noteRemoval(ctx context.Context) error {
	p.lastRemoval.mu.Lock()
	defer p.lastRemoval.mu.Unlock()
	own := p.draft.Progress.Milestone
	noted := p.lastRemoval.milestone.OrLater(inventory.Milestone(p.requests.LastRemoval()))
	if p.name == AdHoc || !own.After(noted) {
		return nil
	}
	if err := p.cluster.state.NoteRemoval(ctx, p.name, string(own)); err != nil {
		return err
	}
	p.lastRemoval.milestone = own
	return nil
}

// readMilestones finds the Apps of which the world outside the cluster knows more than
// their records. It must have succeeded once before the engine takes a snapshot.
func (e *engine) readMilestones(ctx context.Context) error {
	if e.milestonesRead.Load() {
		return nil
	}
	records := e.sortedRecords()
	if e.job.Milestones != nil && len(records) > 0 {
		copies, err := e.job.Milestones(ctx)
		if err != nil {
			return err
		}
		for _, milestones := range copies {
			for app, milestone := range milestones {
				if e.era.Concerns(milestone) && e.lacks(records, app, milestone) {
					e.noteRewound(app, milestone)
				}
			}
		}
	}
	e.milestonesRead.Store(true)
	return nil
}

// lacks reports whether an App's record comes before a milestone. One with no record may have one under an earlier name.
func (e *engine) lacks(records []*inventory.Record, app string, milestone inventory.Milestone) bool {
	if record := e.record(app); record != nil {
		return milestone.After(record.Progress.Milestone)
	}
	return !slices.ContainsFunc(records, func(record *inventory.Record) bool { return record.Progress.Milestone == milestone })
}

// noteRewound takes note that the cluster lacks an App's milestone, unless a later removal may be why.
func (e *engine) noteRewound(app string, milestone inventory.Milestone) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if milestone.After(inventory.Milestone(e.requests.LastRemoval())) {
		e.rewound.Set(app, e.rewound.Get(app).OrLater(milestone))
	}
}

// noticeRestore has an App that a restore has taken back past a milestone go on as one
// that has lost its record. So does one that takes its objects.
func (p *pass) noticeRestore() {
	for _, app := range append([]string{p.app}, p.world.moves.givers[p.app]...) {
		milestone, record := p.rewound.Get(app), p.record(app)
		if milestone == "" {
			continue
		}
		if record != nil && !milestone.After(record.Progress.Milestone) {
			p.rewound.Delete(app)
			continue
		}
		p.draft.Progress.Lost = true
		p.draft.Progress.Milestone = p.draft.Progress.Milestone.OrLater(milestone)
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
