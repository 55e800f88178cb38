package plan

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// An App forgets an object once another has taken it. So only the stored
// output can tell whether the delete hooks in it would hit what still runs.

// survival says how much of a release goes on.
type survival int

const (
	ended survival = iota
	inPart
	whole
)

// survivalOf looks for the ordinary objects that a release has in a stored output.
func survivalOf(a *work.App, stored *desired.Bundle, release string) survival {
	objects := ordinaryOf(stored, release)
	records := a.Records.Records()
	var survivors int
	for _, o := range objects {
		heir, key := heirOf(a, o, records)
		if heir == "" {
			continue
		}
		if heir != a.Name && continuesIn(a, heir, release, key) {
			return whole
		}
		survivors++
	}
	switch survivors {
	case 0:
		return ended
	case len(objects):
		return whole
	}
	return inPart
}

// vacated returns the releases of a stored output that have ordinary objects, of which the App has none.
// Whatever has become of such a release, it is not this App's to uninstall.
func vacated(a *work.App, stored *desired.Bundle) (releases []string) {
	isListed := func(o *desired.Object) bool { return a.Draft.Has(o.Key()) || a.Draft.Has(o.ClusterKey()) }
	for _, release := range stored.Charts() {
		if objects := ordinaryOf(stored, release.Name); objects != nil && !slices.ContainsFunc(objects, isListed) {
			releases = append(releases, release.Name)
		}
	}
	return releases
}

func ordinaryOf(b *desired.Bundle, release string) []*desired.Object {
	return list.Filter(b.Objects, func(o *desired.Object) bool {
		return o.Manifest.Release == release && !o.IsHook() && o.Manifest.Kind != "Namespace"
	})
}

// givenAway returns the releases of a rolled-back bundle that go on as charts of other Apps.
func givenAway(a *work.App, b *desired.Bundle) map[string]bool {
	if !a.RolledBack() || b != a.Bundle() {
		return nil
	}
	given := map[string]bool{}
	for _, release := range b.Charts() {
		given[release.Name] = slices.ContainsFunc(ordinaryOf(b, release.Name), func(o *desired.Object) bool {
			return isOthersChart(a, o.Key())
		})
	}
	return given
}

// isOthersChart reports whether another App has an object as part of a chart. One that is not rendered yet goes by its record.
func isOthersChart(a *work.App, key inventory.Key) bool {
	if taken := Next(a, a.Desired.TakerOf(a.Name, key), key); taken != nil {
		return taken.Manifest.Release != ""
	}
	return slices.ContainsFunc(a.Desired.Unknown, func(app string) bool {
		record := a.Records.Record(app)
		if record == nil || app == a.Name {
			return false
		}
		entry, _ := record.Entry(key)
		return entry.Release != ""
	})
}

// heirOf returns the App in which an object goes on, or "", and the object's key there.
func heirOf(a *work.App, o *desired.Object, records []*inventory.Record) (app string, _ inventory.Key) {
	for _, key := range []inventory.Key{o.Key(), o.ClusterKey()} {
		if staysInApp(a, key) {
			return a.Name, key
		}
		if heir := otherClaimant(a, key); heir != "" {
			return heir, key
		}
		for _, record := range records {
			if record.App != a.Name && record.Has(key) {
				return record.App, key
			}
		}
	}
	return "", inventory.Key{}
}

// VetHooks returns a stored output with only the delete hooks that are to run for an uninstall, or
// nil if none may. It notes what it has found in the draft.
func VetHooks(a *work.App, u Uninstall, stored *desired.Bundle) *desired.Bundle {
	hasHooks := func(release string) bool {
		return stored.WithHooksOf(func(of string) bool { return of == release }).HookOn(marker.Removal) != nil
	}
	// A chart that has left the App has an uninstall of its own.
	covers := func(release string) bool {
		recorded, _ := a.Draft.Record.Releases.Find(release)
		return release == u.Release || u.Release == "" && !recorded.Departure.Left
	}
	if !u.Removal.PreDeleted {
		u.Removal.Spared = strings.Join(vacated(a, stored), " ")
	}
	survivors := strings.Fields(u.Removal.Spared)
	for _, release := range stored.Charts() {
		if release.DeleteHook == "" || !covers(release.Name) || slices.Contains(survivors, release.Name) {
			continue
		}
		switch survivalOf(a, stored, release.Name) {
		case whole:
			survivors = append(survivors, release.Name)
		case inPart:
			u.Removal.Moved = true
		}
	}
	for _, release := range a.Draft.Record.Releases.Charts {
		isMissed := covers(release.Name) && release.DeleteHook != "" && !hasHooks(release.Name)
		u.Removal.Moved = u.Removal.Moved || isMissed && slices.ContainsFunc(entriesOf(a, release.Name), isApplied)
	}
	if slices.Contains(survivors, u.Release) {
		u.Removal.Moved = true
		u.Removal.GoesOn = true
	}
	u.Note(a)
	if u.Removal.Moved {
		return nil
	}
	return stored.WithHooksOf(func(release string) bool { return covers(release) && !slices.Contains(survivors, release) })
}

func isApplied(entry inventory.Entry) bool { return IsOrdinary(entry) && entry.UID != "" }

// staysInApp reports whether the App declares an object, or has a rollback that leaves it as it is.
func staysInApp(a *work.App, key inventory.Key) bool {
	entry, listed := a.Draft.Lookup(key)
	return a.Bundle().Object(key) != nil || listed && a.Desired.OutlastsRollback(a.Name, entry)
}
