package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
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
	var survivors, all int
	for _, o := range stored.Objects {
		if o.Manifest.Release != release || o.IsHook() || o.Manifest.Kind == "Namespace" {
			continue
		}
		all++
		heir, key := heirOf(a, o)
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
	case all:
		return whole
	}
	return inPart
}

// heirOf returns the App in which an object goes on, or "", and the object's key there.
func heirOf(a *work.App, o *desired.Object) (app string, _ inventory.Key) {
	for _, key := range []inventory.Key{o.Key(), o.ClusterKey()} {
		if staysInApp(a, key) {
			return a.Name, key
		}
		if heir := otherClaimant(a, key); heir != "" {
			return heir, key
		}
		for _, record := range a.Records.Records() {
			if record.App != a.Name && record.Has(key) {
				return record.App, key
			}
		}
	}
	return "", inventory.Key{}
}

// VetHooks returns a stored output with only the delete hooks that are to run for an uninstall. If
// none may run, it notes that in the draft and returns nil.
func VetHooks(a *work.App, u Uninstall, stored *desired.Bundle) *desired.Bundle {
	hasHooks := func(release string) bool {
		return stored.WithHooksOf(func(of string) bool { return of == release }).HookOn(marker.Removal) != nil
	}
	// A chart that has left the App has an uninstall of its own.
	covers := func(release string) bool {
		recorded, _ := a.Draft.Record.Releases.Find(release)
		return release == u.Release || u.Release == "" && !recorded.Departure.Left
	}
	var survivors []string
	for _, release := range stored.Charts() {
		if release.DeleteHook == "" || !covers(release.Name) {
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
	if u.Removal.Moved {
		u.Note(a)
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
