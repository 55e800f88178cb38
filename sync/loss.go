package sync

import (
	"context"
	"errors"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// isUnrecorded reports whether an object has this source's labels, and yet the App that they
// name does not list it. Objects are recorded before they are applied, so a record was lost.
// One that comes from an App which has not got over that counts too.
func (p *pass) isUnrecorded(key inventory.Key, live *observed) bool {
	if entry, listed := p.entries[key]; listed && !isUndone(entry) || live == nil || !live.managed || live.deleting || !p.isOfSource(live.owner) {
		return false
	}
	record := p.record(live.owner.App)
	if record == nil {
		return true
	}
	entry, listed := record.Entry(key)
	unjudged := record.Progress.Lost || entry.Rewound
	return !listed || isUndone(entry) || unjudged && !p.world.declares(record.App, key)
}

// revivesUndone reports whether the App would create what it, or one whose objects it takes, may have had before a loss.
func (p *pass) revivesUndone(steps []*step) bool {
	exists := slices.ContainsFunc(steps, func(s *step) bool { return s.live != nil })
	givers := p.givers(p.world, p.app)
	return slices.ContainsFunc(steps, func(s *step) bool {
		// A hook goes with a change, and is not judged by itself where the App is there.
		if s.live != nil || exists && s.isRunHook() {
			return false
		}
		isDoubtful := func(entry inventory.Entry) bool {
			return isUndone(entry) || entry.Rewound && s.isJob() && !s.isRunHook() && entry.Run.ID != s.specDigest
		}
		if entry, listed := p.entries[s.key]; listed {
			return isDoubtful(entry)
		}
		return slices.ContainsFunc(givers, func(giver *inventory.Record) bool {
			entry, _ := giver.Entry(s.key)
			return isDoubtful(entry)
		})
	})
}

// listFound gives the objects that show a loss their entries.
func (p *pass) listFound(steps []*step) {
	for _, s := range steps {
		if p.isUnrecorded(s.key, s.live) && p.mayTake(s) {
			p.entries[s.key] = inventory.Entry{Key: s.key, Resource: s.kind.Resource, Order: s.order, UID: s.live.uid, Adopted: true, Sensitive: true}
		}
	}
}

// noticeLoss starts the recovery of an App whose objects show that a record was
// lost, and reports whether they do. Of the guests, only a claimed instance must stay as it is.
func (p *pass) noticeLoss(ctx context.Context, steps []*step) (bool, error) {
	// A preview is held to nothing, but must find what it no longer declares.
	if p.terms().Confined && slices.ContainsFunc(steps, func(s *step) bool { return p.isUnrecorded(s.key, s.live) }) {
		p.draft.Progress.Searching = true
		p.searchStrays(ctx)
	}
	// A record that has been made from a trace has yet to learn what is in the cluster.
	progress := p.draft.Progress
	if p.world.alone && !p.isClaimedInstance() || progress.Lost && (progress.LostAt != "" || progress.Change > 0) {
		return false, nil
	}
	lost, err := p.showsLoss(ctx, steps)
	if !lost {
		return false, err
	}
	p.draft.Progress.Lost = true
	p.draft.Progress.LostAt = p.world.revision
	p.listFound(steps)
	p.draft.Progress.Searching = !p.world.alone
	p.searchStrays(ctx)
	return true, nil
}

// mayTake is false for a step whose live object is another App's, which may still want it.
func (p *pass) mayTake(s *step) bool {
	owner := s.live.owner.App
	return owner == p.app || !p.world.mayKeep(owner, s.key)
}

func (p *pass) showsLoss(ctx context.Context, steps []*step) (bool, error) {
	for _, s := range steps {
		if !p.isUnrecorded(s.key, s.live) || !p.mayTake(s) {
			continue
		}
		// The watch may lag behind a deletion.
		object, err := p.client.Get(ctx, s.ref())
		if err != nil || p.isUnrecorded(s.key, p.key.observe(s.kind, object)) {
			return err == nil, err
		}
	}
	if p.revivesUndone(steps) {
		return true, nil
	}
	// What cannot be read may be what would show it, and a run cannot be taken back.
	unread := slices.IndexFunc(steps, func(s *step) bool { return s.fault != nil && s.fault.class == passing })
	startsRun := slices.ContainsFunc(steps, func(s *step) bool { return s.live == nil && s.isRun() })
	if unread >= 0 && startsRun && p.draft.Progress.Change == 0 {
		return false, errors.New(steps[unread].fault.text)
	}
	// An App of nothing but runs can have left no object to tell by.
	traceless := len(steps) > 0 && !slices.ContainsFunc(steps, func(s *step) bool { return s.live != nil || !s.isRun() })
	if !traceless || p.draft.Progress.Change > 0 || p.draft.Progress.LostAt != "" || len(p.world.moves.givers[p.app]) > 0 {
		return false, nil
	}
	if p.othersShowLoss(ctx) {
		return true, nil
	}
	return p.cluster.store.HadRecord(ctx, p.name, p.app)
}

// othersShowLoss reports whether another App of the source has lost its record just now.
func (p *pass) othersShowLoss(ctx context.Context) bool {
	for name, t := range p.world.apps {
		if record := p.record(name); t.bundle == nil || record != nil && len(record.Entries) > 0 {
			continue
		}
		if slices.ContainsFunc(p.resolve(ctx, t.bundle), func(s *step) bool { return p.isUnrecorded(s.key, s.live) }) {
			return true
		}
	}
	return slices.ContainsFunc(p.sortedRecords(), func(r *inventory.Record) bool {
		return r.Progress.LostAt != "" && r.Progress.LostAt == p.world.revision
	})
}
