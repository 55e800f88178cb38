package sync

import (
	"context"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statestore"
	"github.com/trimtab-dev/trimtab/inventory"
)

// pass is one attempt to bring an App closer to its target.
type pass struct {
	*worker
	world *world
	// target is nil if the App is removed, or the world not known.
	target   *target
	requests statestore.Requests
	started  time.Time
	// afresh ignores backoffs and judges holds anew; thorough compares every object.
	afresh, thorough bool

	// draft is the record as the pass will leave it, except for its entries.
	draft   inventory.Record
	lock    gosync.Mutex // guards what concurrent steps change: entries, served, and the worker's maps
	entries map[inventory.Key]inventory.Entry
	served  map[place]served

	// applied is true once all of the target is in the cluster.
	applied bool
	// blocked says what keeps the App from starting on it, and asking is true if that is a drain.
	blocked *blockage
	asking  bool
	// waiting says what keeps the App from being applied, or pruned, whole.
	waiting waiting
	// lingering says what is left to prune that a one-shot need not wait for.
	lingering string
	// dying is true if that is a deletion under way.
	dying bool
	// defined and released tell the other Apps to look again.
	defined, released bool

	next    time.Time
	outcome repose
}

// waiting is something in the cluster that must happen first.
type waiting struct {
	text string
	// on is the object whose health it is, if it is that.
	on inventory.Key
	// hopeless is true if it has failed, or its ending is not known.
	hopeless bool
}

// again asks for the next pass no later than after d.
func (p *pass) again(d time.Duration) {
	if at := time.Now().Add(d); at.Before(p.next) {
		p.next = at
	}
}

func (p *pass) run(ctx context.Context) {
	if err := p.load(ctx); err != nil {
		p.abandon(ctx, err)
		return
	}
	if p.draft.Err != nil {
		p.outcome, p.stale = repose{final: true}, true
		p.again(time.Minute)
		p.warnOnce(Event{App: p.app, Action: Failure, Detail: p.draft.Err.Error()})
		return
	}

	if outdated, err := p.followPin(ctx); outdated {
		if err == nil {
			err = p.save(ctx)
		}
		if err != nil {
			p.abandon(ctx, err)
		}
		return
	}
	if p.blocked = p.suspension(); p.blocked == nil {
		p.work(ctx)
	}
	if err := p.conclude(ctx); err != nil {
		p.abandon(ctx, err)
	}
	if p.defined || p.released {
		p.nudge(p.app, p.released)
	}
}

// work is all that a pass does to the objects of an App that is not suspended.
func (p *pass) work(ctx context.Context) {
	if p.afresh {
		p.attempts = 0
	}
	if p.blocked = p.drain(ctx); p.blocked == nil {
		// A failure is not tried again for every watch event, but drift is still repaired.
		if p.fault == nil || p.afresh || !p.started.Before(p.retryAt) {
			p.noteFault(p.advance(ctx))
		} else {
			p.outcome.pruning = p.pruning
		}
		if p.fault != nil {
			p.again(time.Until(p.retryAt))
		}
		// This comes second, so that a change that waited for the drain starts no old pod.
		if !p.stale && !p.world.removed(p.app) {
			p.resume(ctx)
		}
	}
	if !p.applied && !p.world.removed(p.app) && !p.stale {
		p.repair(ctx)
	}
}

// advance moves the App towards what the source says.
func (p *pass) advance(ctx context.Context) *fault {
	switch {
	case p.world.removed(p.app):
		p.markDoubts(nil)
		if p.blocked = p.awaitDependants(); p.blocked != nil {
			return nil
		}
		return p.prune(ctx, nil)
	case p.target == nil || p.target.bundle == nil:
		return nil
	}
	steps, f := p.apply(ctx, p.target.bundle)
	switch {
	case p.applied:
		return p.prune(ctx, steps)
	case f != nil && f.webhook && f.class == passing && steps != nil:
		// The webhook that is in the way may be one that has left the source.
		_ = p.pruneAdmission(ctx, steps) // f is the failure to report
	}
	return f
}

func (p *pass) noteFault(f *fault) {
	if p.fault = f; f == nil {
		p.attempts = 0
		return
	}
	p.attempts++
	p.retryAt = time.Now().Add(f.backoff(p.attempts))
}

// abandon ends a pass that could not read or write its record.
func (p *pass) abandon(ctx context.Context, err error) {
	if p.stale = true; ctx.Err() != nil {
		return
	}
	if p.fault == nil || p.started.After(p.retryAt) {
		p.noteFault(passingFault(err))
	}
	p.again(time.Until(p.retryAt))
	p.outcome = repose{final: p.attempts >= quickAttempts}
	p.warnOnce(Event{App: p.app, Action: Failure, Detail: err.Error()})
}
