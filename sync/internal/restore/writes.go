package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// ProtectsMore reports whether a record keeps from deletion what the one before it, which may be nil, did not.
func ProtectsMore(before, after *inventory.Record) bool {
	if before == nil {
		return false
	}
	if len(before.Outputs) > 0 && render.PrunesLess(before.Declaration.Prune, after.Declaration.Prune) {
		return true
	}
	// The reasons for the other holds are the same in any snapshot, or go with what they guard.
	protective := []inventory.HoldCode{inventory.HoldMarked, inventory.HoldOtherTool, inventory.HoldDeleteHook}
	return slices.ContainsFunc(after.Held(), func(entry inventory.Entry) bool {
		earlier, _ := before.Entry(entry.Key)
		return entry.Hold.Code != earlier.Hold.Code && slices.Contains(protective, entry.Hold.Code)
	})
}

// NoteProtection passes the source's milestone if an App has protected an object. It comes before the App's record is written.
func (d *Detector) NoteProtection(ctx context.Context, a *work.App) error {
	if !a.Memory.Protects.Load() {
		return nil
	}
	if d.Source.Name == work.AdHoc {
		a.Draft.Record.Progress.Protections++
	}
	err := d.Milestones.noteProtection(ctx, "", d.Milestones.now())
	a.Memory.Protects.Store(err != nil)
	return err
}

// Stamp gives a record that is about to be saved its next milestone, if it passes one. before may be nil.
func (d *Detector) Stamp(before, after *inventory.Record) {
	if passesMilestone(before, after) {
		after.Progress.Milestone = d.Milestones.next(after)
	}
}

// Saved brings the copies up to date with a record. before may be nil.
func (d *Detector) Saved(before, after *inventory.Record) {
	d.Milestones.keepTrace(after.App, before, after)
	d.keepDeploy(after)
	if after.Progress.Milestone != cmp.Or(before, &inventory.Record{}).Progress.Milestone {
		d.dropHeededCopies()
	}
}

// NoteRemoval keeps what must outlast an App's record. It comes before that is deleted.
func (d *Detector) NoteRemoval(ctx context.Context, a *work.App) error {
	if err := d.NoteProtection(ctx, a); err != nil {
		return err
	}
	d.keepDeploy(&a.Draft.Record)
	return d.Milestones.noteRemoval(ctx, a.Draft.Record.Progress.Milestone)
}

// Deleted drops the trace of a record that is gone.
func (d *Detector) Deleted(last *inventory.Record) { d.Milestones.keepTrace(last.App, last, nil) }
