package sync

import (
	"context"
	"regexp"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// needs reports whether the rest of a change makes no sense without a step. Pods that roll
// with a Secret would start with its old values, and not again when it has changed. A new authority
// would not vouch for its old certificate. A drain would be over before its StatefulSet has changed.
func (pl *plan) needs(s *step, drains bool) bool {
	if s.verb != verbUpdate || s.live == nil || !guard.JudgesUpdates(s.GroupKind()) {
		return false
	}
	if s.Kind != "Secret" {
		return drains
	}
	certifies := certificate.Match(s.JSON)
	return slices.ContainsFunc(pl.steps, func(other *step) bool {
		if other == s || !other.verb.changes() {
			return false
		}
		return certifies && certificate.Match(other.JSON) || rollsWith(other, s)
	})
}

// certificate matches the start of one in PEM, plain or in base64.
var certificate = regexp.MustCompile(`-----BEGIN CERTIFICATE-----|LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0t`)

func rollsWith(user, secret *step) bool {
	return user.Group != "" && user.key.Namespace == secret.key.Namespace && slices.Contains(guard.RollsWith(user.Content().Object), secret.Name)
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
