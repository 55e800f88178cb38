package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// edition grows with each release that renders some source differently from the one before.
const edition = 1

// revisionBeforeUpgrade returns the revision that a source was at when an earlier
// edition last synced it, or "" if all its records are of this one.
func (c *Cluster) revisionBeforeUpgrade(ctx context.Context, source string, records []*inventory.Record) (string, error) {
	earlier := func(record *inventory.Record) bool {
		return record.Progress.Edition < edition && record.Progress.Change > 0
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

// noteUpgrade keeps an App as it runs if nothing but a new edition has changed its output.
func (p *pass) noteUpgrade() {
	progress, rollout, rendered := &p.draft.Progress, &p.draft.Rollout, p.target.rendered()
	if progress.Edition >= edition || rendered.bundle == nil {
		return
	}
	progress.Edition = edition
	if p.upgradedAt == "" || p.upgradedAt != p.world.revision || p.draft.Settings != p.settings {
		return
	}
	switch {
	case rollout.Pin.To != "" && rollout.Pin.Replaces() != rendered.digest:
		rollout.Pin.Later = rendered.digest
	case rollout.Pin.To == "" && progress.Change > 0 && progress.Seen == progress.Target && progress.Target != rendered.digest:
		rollout.Deferred = rendered.digest
	}
}

// deferredByUpgrade is the blockage of an App whose output an upgrade has changed.
func deferredByUpgrade(source, app string) *blockage {
	const format = "this release of trimtab renders it differently, so it stays as it runs until its next change; trimtab diff shows the difference, and trimtab resume %s/%s applies it"
	return &blockage{inventory.Pending, fmt.Sprintf(format, source, app), true}
}
