package rollout

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// noteUpgrade keeps an App as it runs if a new edition of trimtab's rules has changed its
// output: because nothing else has happened, or because the output rests on one of the new rules.
func noteUpgrade(a *work.App) {
	record := &a.Draft.Record
	progress := &record.Progress
	rendered := a.Target.Rendered()
	if progress.Edition >= render.Edition || rendered.Bundle == nil {
		return
	}
	untouched := a.Source.UpgradedAt == a.Desired.Revision && record.Settings == a.Source.Settings
	redefined := rendered.Output != nil && rendered.Output.Edition > progress.Edition
	progress.Edition = render.Edition
	if a.Source.UpgradedAt == "" || !untouched && !redefined {
		return
	}
	switch pin := &record.Rollout.Pin; {
	case pin.To != "" && pin.Replaces() != rendered.Digest:
		pin.Later = rendered.Digest
	case pin.To == "" && progress.Change > 0 && (progress.Seen == progress.Target || redefined) && progress.Target != rendered.Digest:
		record.Rollout.Deferred = rendered.Digest
	}
}

// deferredByUpgrade is the block of an App whose output an upgrade has changed.
func deferredByUpgrade(a *work.App) *work.Block {
	const format = "this release of trimtab renders it differently, so it stays as it runs until its next change; trimtab diff shows the difference, and trimtab resume %s/%s applies it"
	return work.Stop(inventory.Pending, fmt.Sprintf(format, a.Source.Name, a.Name))
}

// NoteEarlierHooks counts the hooks of a change that an earlier edition has applied whole as
// having run, since that edition may have given the change other hooks than this one does.
func NoteEarlierHooks(a *work.App) {
	record := &a.Draft.Record
	progress := &record.Progress
	isUnfinished := progress.Seen == progress.Target && (record.Status.Phase == inventory.Applying || record.Status.Phase == inventory.Failed)
	if progress.Edition < render.Edition && record.AppliedWhole() && !isUnfinished {
		progress.Unhooked = progress.Change
	}
}
