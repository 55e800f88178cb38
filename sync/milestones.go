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
		// One that is held counts as having run, so its approval starts it under the same ID.
		released := earlier.Hold.Code == inventory.HoldMayHaveRun && entry.Hold.Code == ""
		return earlier.Run.ID != entry.Run.ID || released
	})
}

// nextMilestone returns the one that the draft passes.
func (p *pass) nextMilestone() inventory.Milestone {
	last := p.draft.Progress.Milestone.OrLater(inventory.Milestone(p.requests.LastRemoval()))
	at := time.Now()
	if p.job.Traces != nil && !p.tracesFetched.Load() {
		at = time.Time{} // it must not overtake a copy that is yet to show a restore
	}
	return last.Next(p.era, at, p.draft.Restraint())
}

// lastRemoval is the latest milestone that an engine has noted for a removed App.
type lastRemoval struct {
	// mu is held over the write, so that an earlier one never lands last.
	mu        gosync.Mutex
	milestone inventory.Milestone
}

// noteRemoval is for an App whose record is about to go. Without it,
// copies of the App's last milestone would look like a sign of a restore.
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
