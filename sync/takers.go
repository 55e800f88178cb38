package sync

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// An App that takes objects of a removed one may also bring what replaces the others.
// So those are deleted only once it has got as far as a rollback could return from.

// claimant returns the App for which the source declares an object of this one, or "".
func (p *pass) claimant(key inventory.Key) string {
	return cmp.Or(p.world.takerOf(p.app, key), p.world.withheld[key])
}

// goesOnAs reports whether the App is removed, and another has taken over its record as its new name.
func (p *pass) goesOnAs(taker string) bool {
	record := p.record(taker)
	return p.world.removed(p.app) && !isVacant(record) && (p.world.moves.carriesOn(taker, p.app) || succeeds(record, p.app))
}

// prunesFor reports whether the App's new name has a rollback that would prune an entry, had it taken that already.
func (p *pass) prunesFor(taker string, entry inventory.Entry) bool {
	return p.goesOnAs(taker) && !p.world.outlastsRollback(taker, entry) && !prunesLess(p.policy(), p.world.apps[taker].app.Spec.Prune)
}

// unfinishedTaker says which of them a removed App waits for, or returns nil.
func (p *pass) unfinishedTaker() *blockage {
	if !p.world.removed(p.app) || p.dry {
		return nil
	}
	takers := map[string]bool{}
	for _, entry := range p.sortedEntries() {
		takers[p.claimant(entry.Key)] = true
	}
	delete(takers, "")
	for _, taker := range slices.Sorted(maps.Keys(takers)) {
		t := p.world.apps[taker]
		record := p.record(taker)
		// Under a new name it has the stored outputs, whose rollback would bring everything back.
		if p.goesOnAs(taker) && appliedWhole(record) && record.Progress.Target == t.digest {
			continue
		}
		if b := unmet("the App "+taker, t, record); b != nil {
			return &blockage{inventory.Deleting, "the App " + taker + " may bring its replacement, and is not yet applied and healthy", b.final || !p.covers(taker)}
		}
	}
	return nil
}

// awaitTaker keeps the deletions back while a taker is under way. For one that is stuck, the gate has held them.
func (p *pass) awaitTaker(removals []*removal) {
	mayBeDeleted := func(r *removal) bool { return r.fate == fateDelete || r.fate == fateHold || r.fate == fateUnknown }
	if p.awaitedTaker == (blockage{}) || !slices.ContainsFunc(removals, mayBeDeleted) {
		return
	}
	for _, r := range removals {
		if r.fate == fateDelete && !p.awaitedTaker.final && !r.Hold.Approved {
			r.fate = fateMove
			p.waiting.text = fmt.Sprintf("waiting to delete %s: %s", r.Key, p.awaitedTaker.message)
		}
		// Only these entries tell who takes its place.
		if r.fate == fateForget && p.claimant(r.Key) != "" {
			r.fate = fateTaken
		}
	}
}

// noteTaker has the holds judged anew when what a removed App waits for has changed.
func (p *pass) noteTaker() {
	awaited := *cmp.Or(p.unfinishedTaker(), &blockage{})
	p.afresh = p.afresh || awaited != p.awaitedTaker
	p.awaitedTaker = awaited
}
