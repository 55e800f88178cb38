package desired

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// WithPins returns the statement with the stored outputs that stand in for some of it.
// It brings pinned, which has them by App, up to date with the statement.
func (said Statement) WithPins(pinned map[string]*Target) Statement {
	said.Apps = maps.Clone(said.Apps)
	for name, stored := range pinned {
		t := said.Apps[name]
		if t == nil {
			delete(pinned, name)
			continue
		}
		if t.Digest != stored.Pin.Replaces() {
			continue
		}
		if stored.Replaced != t || !reflect.DeepEqual(stored.App, t.App) {
			stored = &Target{App: t.App, Terms: t.Terms, rules: t.rules, Replaced: t, Bundle: stored.Bundle, Digest: stored.Digest, Pin: stored.Pin}
		}
		said.Apps[name] = stored
		pinned[name] = stored
	}
	return said
}

// Version is how a Pin knows one version of one object.
func (o *Object) Version() string { return o.Digest[:8] }

// Versions is a set of versions of objects.
type Versions map[string]bool

// String gives them as a Pin keeps them.
func (v Versions) String() string { return strings.Join(slices.Sorted(maps.Keys(v)), " ") }

// Versions returns those of the objects that the source renders.
func (t *Target) Versions() Versions {
	versions := Versions{}
	for _, o := range t.Rendered().objects() {
		versions[o.Version()] = true
	}
	return versions
}

// Shift is how an App's rendered output differs from the one that its rollback replaces.
type Shift struct {
	// Changed is true if an object is new or different, and does not come from another App.
	Changed bool
	// Moved has the objects that other Apps render now.
	Moved Versions
	// Dropped is true if an object is nowhere.
	Dropped bool
}

// ShiftOf takes the records of the Apps from which app takes objects.
func (s *State) ShiftOf(app string, pin inventory.Pin, givers []*inventory.Record) Shift {
	missing := Versions{}
	for version := range strings.FieldsSeq(pin.Objects) {
		missing[version] = true
	}
	shift := Shift{Moved: Versions{}}
	for _, o := range s.Apps[app].Rendered().objects() {
		given := slices.ContainsFunc(givers, o.IsIn)
		shift.Changed = shift.Changed || !missing[o.Version()] && !given
		delete(missing, o.Version())
	}
	for _, t := range s.Apps {
		for _, o := range t.Rendered().objects() {
			if missing[o.Version()] {
				shift.Moved[o.Version()] = true
			}
		}
	}
	shift.Dropped = len(shift.Moved) < len(missing)
	return shift
}

// OutlastsRollback reports whether an entry stays although its App's rollback leaves it
// out. The source declares it, and either it was there before the App had it, or it is a
// Job that has completed and would otherwise run again once the rollback ends.
func (s *State) OutlastsRollback(app string, entry inventory.Entry) bool {
	completed := entry.Run.Result == inventory.Healthy && !entry.Run.OfHook()
	untaken := entry.UID == "" && entry.Hold.Code == inventory.HoldReplacesData
	return (entry.Adopted && !untaken || completed || entry.Undone()) && s.Withheld[entry.Key] == app
}
