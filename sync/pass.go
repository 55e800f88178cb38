package sync

import (
	"context"
	"slices"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// pass is one attempt to bring an App closer to its target.
type pass struct {
	*worker
	world *world
	// target is nil if the App is removed, or the world not known.
	target   *target
	requests state.Requests
	started  time.Time
	// afresh ignores backoffs and judges holds anew; thorough compares every object.
	afresh, thorough bool

	// draft is the record as the pass will leave it, except for its entries.
	draft   inventory.Record
	lock    gosync.Mutex // guards what concurrent steps change: entries, served, and the worker's maps
	entries map[inventory.Key]inventory.Entry
	served  map[place]served
	// passedOver holds the Jobs that a rollback does not run again, whose health does not count.
	passedOver map[inventory.Key]bool

	// applied is true once all of the target is in the cluster.
	applied bool
	// changed is true once any of it is.
	changed bool
	// blocked says what keeps the App from starting on it, and asking is true if that is a drain.
	blocked *blockage
	asking  bool
	// waiting says what keeps the App from being applied, or pruned, whole.
	waiting waiting
	// lingering says what is left to prune that a one-shot need not wait for.
	lingering string
	// assessed is true once what is left to prune has been put before the gate.
	assessed bool
	// dying is true if that is a deletion under way.
	dying bool
	// defined and released tell the other Apps to look again.
	defined, released bool

	nextLock gosync.Mutex // since concurrent steps ask for passes, some with lock held
	next     time.Time
	outcome  repose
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
	p.nextLock.Lock()
	defer p.nextLock.Unlock()
	if at := time.Now().Add(d); at.Before(p.next) {
		p.next = at
	}
}

func (p *pass) run(ctx context.Context) {
	// A record that cannot be written is not tried again for every watch event.
	if p.recordErr != nil && !p.afresh && p.started.Before(p.recordRetryAt) {
		p.again(time.Until(p.recordRetryAt))
		p.outcome = repose{final: p.recordFailures >= quickAttempts}
		return
	}
	if err := p.reconcile(ctx); err != nil {
		p.abandon(ctx, err)
	} else {
		p.recordErr = nil
		p.recordFailures = 0
	}
	// A worker that no longer counts as pruning is not woken by what lifts a hold.
	p.holdsUnjudged = !p.assessed && (p.afresh || p.holdsUnjudged || p.pruning && !p.outcome.pruning)
	if p.defined || p.released {
		p.nudge(p.app, p.released)
	}
}

// reconcile returns an error only if the record could not be read or written.
func (p *pass) reconcile(ctx context.Context) error {
	if err := p.load(ctx); err != nil {
		return err
	}
	if p.draft.Err != nil {
		p.outcome = repose{final: true}
		p.stale = true
		p.again(time.Minute)
		p.warnOnce(event.Event{App: p.app, Action: event.Failure, Detail: p.draft.Err.Error()})
		return nil
	}
	outdated, err := p.followPin(ctx)
	if err != nil {
		return err
	}
	if outdated {
		return p.save(ctx)
	}
	p.noteCause()
	p.recordStrays(p.takeStrays())
	p.searchStrays(ctx)
	p.blocked = p.suspension()
	if p.blocked == nil {
		p.work(ctx)
	}
	if p.blocked != nil {
		p.forgetTaken(ctx)
	}
	return p.conclude(ctx)
}

// work is all that a pass does to the objects of an App that is not suspended.
func (p *pass) work(ctx context.Context) {
	if p.afresh {
		p.attempts = 0
	}
	// What is drained, or waits its turn, must be in the record first.
	if t := p.target; t != nil && t.bundle != nil && (len(p.entries) == 0 || p.draft.Progress.Change == 0) {
		_, _ = p.noticeLoss(ctx, p.resolve(ctx, t.bundle)) // apply looks again, and reports the error
	}
	p.blocked = p.drain(ctx)
	if p.blocked == nil {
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
	if !p.world.removed(p.app) && !p.stale && !p.draft.Progress.Lost {
		p.repair(ctx)
	}
}

// advance moves the App towards what the source says.
func (p *pass) advance(ctx context.Context) *fault {
	switch {
	case p.world.removed(p.app):
		p.markDoubts(nil)
		p.blocked = p.awaitDependants()
		if p.blocked != nil {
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
		_ = p.pruneWebhooks(ctx, steps) // f is the failure to report
	}
	if !p.applied && slices.ContainsFunc(steps, (*step).held) {
		p.approveIfAsked(ctx, steps, filter(p.leaving(steps), func(entry inventory.Entry) bool { return entry.Hold.Reason != "" }))
	}
	return f
}

func (p *pass) noteFault(f *fault) {
	p.fault = f
	if f == nil {
		p.attempts = 0
		return
	}
	p.attempts++
	p.retryAt = time.Now().Add(f.backoff(p.attempts))
}

// abandon ends a pass that could not read or write its record, and keeps what it has learnt.
func (p *pass) abandon(ctx context.Context, err error) {
	p.stale = true
	if ctx.Err() != nil {
		return
	}
	if p.entries != nil {
		unsaved := p.draft
		unsaved.Entries = p.sortedEntries()
		p.unsaved = &unsaved
	}
	p.recordErr = err
	p.recordFailures++
	p.recordRetryAt = time.Now().Add(passingFault(err).backoff(p.recordFailures))
	p.again(time.Until(p.recordRetryAt))
	p.outcome = repose{final: p.recordFailures >= quickAttempts}
	p.warnOnce(event.Event{App: p.app, Action: event.Failure, Detail: err.Error()})
}
