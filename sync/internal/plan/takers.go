package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// An App that takes objects of a removed one may also bring what replaces the others.
// So those are deleted only once it has got as far as a rollback could return from.

// Claimant returns the App for which the source declares an object of this one, or "".
func Claimant(a *work.App, key inventory.Key) string {
	return cmp.Or(a.Desired.TakerOf(a.Name, key), a.Desired.Withheld[key])
}

// goesOnAs reports whether the App is removed, and another has taken over its record as its new name.
func goesOnAs(a *work.App, taker string) bool {
	record := a.Records.Record(taker)
	return a.Removed() && !record.Vacant() && (a.Desired.Moves.CarriesOn(taker, a.Name) || record.Succeeds(a.Name))
}

// prunesFor reports whether the App's new name has a rollback that would prune an entry, had it taken that already.
func prunesFor(a *work.App, taker string, entry inventory.Entry) bool {
	if !goesOnAs(a, taker) || a.Desired.OutlastsRollback(taker, entry) {
		return false
	}
	return !render.PrunesLess(a.PrunePolicy(), a.Desired.Apps[taker].App.Spec.Prune)
}

// UnfinishedTaker says which App a removed one waits for before it deletes anything, or returns nil.
func UnfinishedTaker(a *work.App) *work.Block {
	if !a.Removed() {
		return nil
	}
	takers := map[string]bool{}
	for entry := range a.Draft.All() {
		takers[Claimant(a, entry.Key)] = true
	}
	delete(takers, "")
	for _, taker := range slices.Sorted(maps.Keys(takers)) {
		t := a.Desired.Apps[taker]
		record := a.Records.Record(taker)
		// Under a new name it has the stored outputs, whose rollback would bring everything back.
		if goesOnAs(a, taker) && record.AppliedWhole() && record.Progress.Target == t.Digest {
			continue
		}
		if unmet := work.Unmet("the App "+taker, t, record, ""); unmet != nil {
			return &work.Block{
				Phase:   inventory.Deleting,
				Message: "the App " + taker + " may bring its replacement, and is not yet applied and healthy",
				Final:   unmet.Final || !a.Source.Covers(taker),
			}
		}
	}
	return nil
}
