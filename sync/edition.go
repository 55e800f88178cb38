package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// revisionBeforeUpgrade returns the revision that a source was at when an earlier
// edition last synced it, or "" if all its records are of this one.
func (c *Cluster) revisionBeforeUpgrade(ctx context.Context, source string, records []*inventory.Record) (string, error) {
	earlier := func(record *inventory.Record) bool {
		return record.Progress.Edition < render.Edition && record.Progress.Change > 0
	}
	if !slices.ContainsFunc(records, earlier) {
		return "", nil
	}
	stored, err := c.store.Sources(ctx, source)
	if len(stored) == 0 {
		return "", err
	}
	return stored[0].Revision, nil
}

// noteUpgrade keeps an App as it runs if a new edition has changed its output:
// because nothing else has happened, or because the output rests on one of the new rules.
func (p *pass) noteUpgrade() {
	progress := &p.draft.Progress
	rollout := &p.draft.Rollout
	rendered := p.target.rendered()
	if progress.Edition >= render.Edition || rendered.bundle == nil {
		return
	}
	untouched := p.upgradedAt == p.world.revision && p.draft.Settings == p.settings
	redefined := rendered.output != nil && rendered.output.Edition > progress.Edition
	progress.Edition = render.Edition
	if p.upgradedAt == "" || !untouched && !redefined {
		return
	}
	switch {
	case rollout.Pin.To != "" && rollout.Pin.Replaces() != rendered.digest:
		rollout.Pin.Later = rendered.digest
	case rollout.Pin.To == "" && progress.Change > 0 && (progress.Seen == progress.Target || redefined) && progress.Target != rendered.digest:
		rollout.Deferred = rendered.digest
	}
}

// deferredByUpgrade is the blockage of an App whose output an upgrade has changed.
func deferredByUpgrade(source, app string) *blockage {
	const format = "this release of trimtab renders it differently, so it stays as it runs until its next change; trimtab diff shows the difference, and trimtab resume %s/%s applies it"
	return &blockage{inventory.Pending, fmt.Sprintf(format, source, app), true}
}
