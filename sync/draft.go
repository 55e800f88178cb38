package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func (p *pass) load(ctx context.Context) error {
	if p.stale {
		if err := p.reload(ctx); err != nil {
			return err
		}
		p.stale = false
		p.afresh = p.afresh || p.unsaved == nil
	}
	p.draft = inventory.Record{Source: p.name, App: p.app, Settings: p.settings}
	if record := cmp.Or(p.unsaved, p.record(p.app)); record != nil {
		p.draft = *record
	}
	p.entries = make(map[inventory.Key]inventory.Entry, len(p.draft.Entries))
	for _, entry := range p.draft.Entries {
		p.entries[entry.Key] = entry
	}
	p.served = map[place]served{}
	p.passedOver = map[inventory.Key]bool{}
	return p.inheritRecord(ctx)
}

// reload reads the record again. What could not be saved stands while the stored one is merely behind it.
func (p *pass) reload(ctx context.Context) error {
	stored, err := p.cluster.readRecord(ctx, p.name, p.app)
	if err != nil {
		return err
	}
	if p.handOver != nil && p.knowsMoreThan(stored) {
		err := fmt.Errorf("%w: the record of the App %s is gone, or has gone back in time", state.ErrStateLost, p.app)
		p.handOver(err)
		return err
	}
	p.vanishing = false
	if p.unsaved != nil && (stored != nil && stored.Err != nil || p.unsaved.Version() != cmp.Or(stored, &inventory.Record{}).Version()) {
		p.unsaved = nil
	}
	p.setRecord(p.app, stored)
	return nil
}

// knowsMoreThan reports whether the stored record, which may be nil, has lost what was last written.
func (p *pass) knowsMoreThan(stored *inventory.Record) bool {
	known := p.record(p.app)
	switch {
	case known == nil:
		return false
	case stored == nil:
		return !p.vanishing
	}
	return stored.Precedes(known)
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
	if protectsMore(before, &p.draft) {
		p.protects.Store(true)
	}
	if err := p.noteProtection(ctx); err != nil {
		p.stale = true
		p.recordErr = err
		return err
	}
	if before != nil && p.unsaved == nil && sameRecord(*before, p.draft) {
		return nil
	}
	passes := passesMilestone(before, &p.draft)
	if passes {
		p.draft.Progress.Milestone = p.milestones.next(&p.draft)
	}
	if err := p.cluster.store.Save(ctx, &p.draft); err != nil {
		p.stale = true
		p.recordErr = err
		return err
	}
	saved := p.draft
	p.savedAt = time.Now()
	p.unsaved = nil
	p.setRecord(p.app, &saved)
	p.milestones.keepTrace(p.app, before, &saved)
	p.keepDeploy(&saved)
	if passes {
		p.dropHeededCopies()
	}
	p.announce(before, &saved)
	return nil
}

// noteProtection passes the source's milestone if the App has protected an object.
func (p *pass) noteProtection(ctx context.Context) error {
	if !p.protects.Load() {
		return nil
	}
	if p.name == AdHoc {
		p.draft.Progress.Protections++
	}
	err := p.milestones.noteProtection(ctx, "", p.milestones.now())
	p.protects.Store(err != nil)
	return err
}

func sameRecord(a, b inventory.Record) bool {
	return a.Settings == b.Settings && a.Declaration == b.Declaration && a.Terms == b.Terms && a.Progress == b.Progress &&
		slices.Equal(a.Entries, b.Entries) && reflect.DeepEqual(a.Status, b.Status) && reflect.DeepEqual(a.Outputs, b.Outputs) &&
		reflect.DeepEqual(a.Rollout, b.Rollout) && reflect.DeepEqual(a.Basis, b.Basis) && slices.Equal(a.History, b.History) && slices.Equal(a.Repairs, b.Repairs)
}

// progressEvery is how often a message that only counts replicas is written.
const progressEvery = 2 * time.Second

// onlyCountsChanged reports whether a write would only follow a rollout's
// progress, and one was made just now.
func (p *pass) onlyCountsChanged() bool {
	stored := p.record(p.app)
	if stored == nil || p.unsaved != nil || p.draft.Status.Health != inventory.Progressing || p.draft.Status.Phase != inventory.Synced || time.Since(p.savedAt) >= progressEvery {
		return false
	}
	same := p.draft
	same.Entries = p.sortedEntries()
	same.Status.Message = stored.Status.Message
	same.Status.Problems = stored.Status.Problems
	return sameRecord(*stored, same)
}

// vanish deletes the record of a removed App that owns nothing any more.
func (p *pass) vanish(ctx context.Context) error {
	if p.requests.Mention(p.app) {
		if err := p.cluster.state.ForgetWishes(ctx, p.name, p.app, p.requests); err != nil {
			return err
		}
	}
	if err := p.noteProtection(ctx); err != nil {
		return err
	}
	p.keepDeploy(&p.draft)
	if err := p.milestones.noteRemoval(ctx, p.draft.Progress.Milestone); err != nil {
		return err
	}
	if err := p.cluster.store.Delete(ctx, &p.draft); err != nil {
		p.vanishing = true
		return err
	}
	p.unsaved = nil
	p.milestones.keepTrace(p.app, &p.draft, nil)
	p.setRecord(p.app, nil)
	if p.draft.Stored() {
		p.emit(event.Event{App: p.app, Action: event.Status, Detail: "removed"})
	}
	p.outcome = repose{final: true}
	return nil
}

// now is the time as a record keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
