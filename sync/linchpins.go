package sync

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// needs reports whether the rest of a change makes no sense without a step. Pods that roll
// with a Secret would start with its old values, and not again when it has changed. A drain
// would be over before the StatefulSet that it was for has changed.
func (pl *plan) needs(s *step, drains bool) bool {
	if s.verb != verbUpdate || s.live == nil || !guard.JudgesUpdates(s.GroupKind()) {
		return false
	}
	if s.Kind != "Secret" {
		return drains
	}
	return slices.ContainsFunc(pl.steps, func(user *step) bool {
		return user.verb.changes() && user.Group != "" && user.key.Namespace == s.key.Namespace && slices.Contains(guard.RollsWith(user.Content().Object), s.Name)
	})
}

// awaitLinchpins keeps a whole change from starting while a step that it needs is held.
func (p *pass) awaitLinchpins(ctx context.Context, pl *plan, drains bool) (*blockage, error) {
	var blocked *blockage
	for _, s := range filter(pl.steps, func(s *step) bool { return s.fault == nil && !s.held() && pl.needs(s, drains) }) {
		live, err := p.liveFor(ctx, s, true)
		if err != nil {
			return nil, err
		}
		s.hold = p.updateHold(ctx, s, live)
		if !s.held() {
			continue
		}
		p.entries[s.key] = acceptedEntry(s, p.entryFor(s))
		p.hold(s.key, s.hold)
		blocked = &blockage{inventory.Pending, "the rest of the change waits, as " + p.heldMessage(), true}
	}
	return blocked, nil
}
