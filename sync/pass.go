package sync

import (
	"context"
	"maps"
	"reflect"
	"slices"
	gosync "sync"
	"time"

	"golang.org/x/sync/errgroup"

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

func (p *pass) warnOnce(event Event) {
	const remembered = 100
	p.lock.Lock()
	defer p.lock.Unlock()
	if !p.warned[event.Detail] {
		if len(p.warned) >= remembered {
			clear(p.warned)
		}
		p.warned[event.Detail] = true
		p.emit(event)
	}
}

func (p *pass) load(ctx context.Context) error {
	if p.stale {
		records, err := p.cluster.store.Records(ctx, p.name, p.app)
		if err != nil {
			return err
		}
		p.setRecord(p.app, append(records, nil)[0])
		p.stale, p.afresh = false, p.afresh || p.fault == nil
	}
	p.draft = inventory.Record{Source: p.name, App: p.app, Settings: p.settings}
	if record := p.record(p.app); record != nil {
		p.draft = *record
	}
	p.entries = make(map[inventory.Key]inventory.Entry, len(p.draft.Entries))
	for _, entry := range p.draft.Entries {
		p.entries[entry.Key] = entry
	}
	p.served = map[place]served{}
	return nil
}

func (p *pass) entry(key inventory.Key) (inventory.Entry, bool) {
	p.lock.Lock()
	defer p.lock.Unlock()
	entry, found := p.entries[key]
	return entry, found
}

// edit changes an entry, which it adds if need be.
func (p *pass) edit(key inventory.Key, change func(*inventory.Entry)) {
	p.lock.Lock()
	defer p.lock.Unlock()
	entry := p.entries[key]
	entry.Key = key
	change(&entry)
	p.entries[key] = entry
}

func (p *pass) forget(key inventory.Key) {
	p.lock.Lock()
	defer p.lock.Unlock()
	delete(p.entries, key)
	delete(p.fights, key)
	p.released = true
}

func (p *pass) sortedEntries() []inventory.Entry {
	p.lock.Lock()
	defer p.lock.Unlock()
	return slices.SortedFunc(maps.Values(p.entries), func(a, b inventory.Entry) int { return a.Compare(b.Key) })
}

// save writes the draft, if it differs from what is stored.
func (p *pass) save(ctx context.Context) error {
	before := p.record(p.app)
	p.draft.Entries = p.sortedEntries()
	if before != nil && sameRecord(*before, p.draft) {
		return nil
	}
	if err := p.cluster.store.Save(ctx, &p.draft); err != nil {
		p.stale = true
		return err
	}
	saved := p.draft
	p.savedAt = time.Now()
	p.setRecord(p.app, &saved)
	p.announce(before, &saved)
	return nil
}

func sameRecord(a, b inventory.Record) bool {
	return a.Settings == b.Settings && a.Declaration == b.Declaration && a.Terms == b.Terms && a.Progress == b.Progress &&
		slices.Equal(a.Entries, b.Entries) && reflect.DeepEqual(a.Status, b.Status) && reflect.DeepEqual(a.Outputs, b.Outputs) &&
		reflect.DeepEqual(a.Rollout, b.Rollout) && slices.Equal(a.History, b.History) && slices.Equal(a.Repairs, b.Repairs)
}

// clean masks the values of the App's Secrets, old and new.
func (p *pass) clean(b *bundle, text string) string {
	for _, b := range []*bundle{b, p.stored} {
		if b != nil && text != "" {
			text = b.secrets().Clean(text)
		}
	}
	return text
}

// each runs do for all items, some at a time.
func each[T any](concurrency int, items []T, do func(T)) {
	if len(items) == 1 {
		do(items[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait() // nothing fails
}

// filter returns the items that keep accepts, in a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// batches splits sorted items into runs that share an order.
func batches[T any](items []T, orderOf func(T) [3]int) [][]T {
	var all [][]T
	for start, i := 0, 1; i <= len(items); i++ {
		if i == len(items) || orderOf(items[i]) != orderOf(items[start]) {
			all, start = append(all, items[start:i]), i
		}
	}
	return all
}

// now is the time as a record keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
