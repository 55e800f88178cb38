package sync

import (
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
)

// suspensionOf returns the suspension that stands for an App. The one in its record,
// which may be nil, ends only with a resumption, and not with the loss of the requests.
func suspensionOf(requests state.Requests, app string, record *inventory.Record) (state.Wish, bool) {
	if wish, suspended := requests.Suspension(app); suspended || record == nil {
		return wish, suspended
	}
	kept := record.Rollout.Suspension
	resumption, resumed := requests.Resumption(app)
	if kept == (inventory.Suspension{}) || resumed && !resumption.Time.Equal(record.Rollout.Heeded.Resume) {
		return state.Wish{}, false
	}
	return state.Wish{By: kept.By, Reason: kept.Reason, Time: kept.Time}, true
}

// suspension returns the blockage of an App that a person has suspended. A teardown is a person's word too.
func (p *pass) suspension() *blockage {
	wish, suspended := suspensionOf(p.requests, p.app, &p.draft)
	p.draft.Rollout.Suspension = inventory.Suspension{By: wish.By, Reason: wish.Reason, Time: wish.Time}
	resumption, resumed := p.requests.Resumption(p.app)
	if resumed && !resumption.Time.Equal(p.draft.Rollout.Heeded.Resume) {
		if p.draft.Rollout.AwaitsResume {
			p.draft.Rollout.Released = resumption.Time
		}
		p.draft.Rollout.Heeded.Resume = resumption.Time
		p.draft.Rollout.GaveUp = inventory.GaveUp{}
		p.draft.Rollout.Deferred = ""
		p.addToHistory(inventory.Outcome{Revision: p.draft.Status.Latest(), Time: resumption.Time, Message: truncate("resumed " + resumption.String())})
	}
	if p.target != nil && p.target.bundle != nil && !p.draft.Progress.Lost && len(p.givers(p.world, p.app)) == 0 {
		p.draft.Rollout.AwaitsResume = false
		p.draft.Rollout.Released = time.Time{}
	}
	switch {
	case p.teardown:
		return nil
	case suspended:
		approved := len(p.draft.Held()) > 0 && p.requests.Approves(p.app, p.draft.HeldToken())
		return &blockage{inventory.Suspended, truncate(wish.AsSuspension(approved)), true}
	case slices.ContainsFunc(p.draft.Entries, func(entry inventory.Entry) bool { return entry.UID != "" }):
		return nil // only its change waits, in awaitTurn
	}
	return p.awaitSuspendedGivers(inventory.Suspended)
}

// suspendedMeanwhile reports whether a person has suspended an App since the pass began.
func (p *pass) suspendedMeanwhile(app string) bool {
	_, was := p.requests.Suspension(app)
	_, is := p.currentRequests().Suspension(app)
	return is && !was && !p.teardown
}

// awaitSuspendedGivers keeps an App from taking objects that a person has asked to be left alone.
func (p *pass) awaitSuspendedGivers(phase inventory.Phase) *blockage {
	for _, giver := range p.givers(p.world, p.app) {
		if blocked := p.suspendedAs(giver.App, phase); blocked != nil {
			return blocked
		}
	}
	return nil
}

// suspendedAs returns the blockage that follows from another App's suspension. To resume either
// ends it, but an earlier resumption of this App does not.
func (p *pass) suspendedAs(other string, phase inventory.Phase) *blockage {
	wish, suspended := suspensionOf(p.requests, other, p.record(other))
	if !suspended || p.draft.Rollout.Released.After(wish.Time) {
		return nil
	}
	p.draft.Rollout.AwaitsResume = true
	return &blockage{phase, truncate(wish.AsSuspension(false) + " (as the App " + other + ", whose objects it takes; resume either)"), true}
}
