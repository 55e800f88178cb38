package sync

import (
	"cmp"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// awaitTurn says why a bundle may not be begun yet. One that has been begun goes
// on, and a rollback waits for nothing.
func (p *pass) awaitTurn(b *bundle) *blockage {
	if blocked := p.awaitSuspendedGivers(inventory.Pending); blocked != nil {
		return blocked
	}
	needs, err := p.world.needs(p.app)
	switch gaveUp := p.draft.Rollout.GaveUp; {
	case err != nil:
		return &blockage{inventory.Failed, fmt.Sprintf("%s: %v", p.target.app.Position, err), true}
	case gaveUp.Digest == b.digest && p.rollout().Strategy == render.PauseAndDrain && !p.rollout().AllowDataLoss:
		return &blockage{inventory.Failed, gaveUp.Reason, true}
	case p.draft.Progress.Target == b.digest || p.target.pin != nil:
		return nil
	case p.draft.Rollout.Deferred == b.digest:
		return deferredByUpgrade(p.name, p.app)
	}
	p.draft.Rollout.GaveUp = inventory.GaveUp{}
	p.draft.Rollout.Deferred = ""
	if blocked := cmp.Or(p.awaitDependencies(needs), p.awaitEarlierClusters()); blocked != nil || p.draft.Rollout.Asked.ID != "" {
		return blocked // a drain is part of the change
	}
	return p.awaitWindow()
}

func (p *pass) awaitWindow() *blockage {
	opens, found := p.rollout().NextWindow(p.started)
	if opens.Equal(p.started) {
		return nil
	}
	p.again(time.Until(opens))
	if !found {
		return &blockage{inventory.Pending, "waiting for a deploy window, and none is in sight", true}
	}
	return &blockage{inventory.Pending, "waiting for the deploy window that opens at " + opens.Format("2006-01-02 15:04 MST"), true}
}
