package sync

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// withPins returns what the source says, with the stored outputs that stand in
// for some of it. The caller holds e.mu.
func (e *engine) withPins() statement {
	said := e.said
	said.apps = maps.Clone(said.apps)
	for name, pinned := range e.pinned {
		t := said.apps[name]
		if t == nil {
			delete(e.pinned, name)
			continue
		}
		if t.digest != pinned.pin.Replaces() {
			continue
		}
		if pinned.replaced != t || !reflect.DeepEqual(pinned.app, t.app) {
			pinned = &target{app: t.app, rules: t.rules, terms: t.terms, bundle: pinned.bundle, digest: pinned.digest, pin: pinned.pin, replaced: t}
		}
		said.apps[name] = pinned
		e.pinned[name] = pinned
	}
	return said
}

// pin has a stored output stand in for an App's rendered one, or with nil no longer.
func (e *engine) pin(app string, pinned *target) {
	defer e.job.Fleet.changed(e)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pinned[app] = pinned
	if pinned == nil {
		delete(e.pinned, app)
	}
	e.enforce(e.world.next(e.withPins(), e.records))
}

// rendered is what the source gives, whatever stands in for it.
func (t *target) rendered() *target { return cmp.Or(t.replaced, t) }

// markOf is how a Pin knows one version of one object.
func markOf(o *object) string { return o.digest[:8] }

func marksOf(t *target) map[string]bool {
	marks := map[string]bool{}
	for _, o := range t.rendered().objects() {
		marks[markOf(o)] = true
	}
	return marks
}

func joinMarks(marks map[string]bool) string {
	return strings.Join(slices.Sorted(maps.Keys(marks)), " ")
}

// shift is how an App's rendered output differs from the one that its rollback replaces.
type shift struct {
	// changed is true if an object is new or different, and does not come from another App.
	changed bool
	// moved has the marks of the objects that other Apps render now, and dropped is true if one is nowhere.
	moved   map[string]bool
	dropped bool
}

// shiftOf takes the records of the Apps from which app takes objects.
func (w *world) shiftOf(app string, pin inventory.Pin, givers []*inventory.Record) shift {
	missing := map[string]bool{}
	for mark := range strings.FieldsSeq(pin.Objects) {
		missing[mark] = true
	}
	s := shift{moved: map[string]bool{}}
	for _, o := range w.apps[app].rendered().objects() {
		given := slices.ContainsFunc(givers, func(r *inventory.Record) bool { return r.Has(keyOf(o.Object, true)) || r.Has(keyOf(o.Object, false)) })
		s.changed = s.changed || !missing[markOf(o)] && !given
		delete(missing, markOf(o))
	}
	for _, t := range w.apps {
		for _, o := range t.rendered().objects() {
			if missing[markOf(o)] {
				s.moved[markOf(o)] = true
			}
		}
	}
	s.dropped = len(s.moved) < len(missing)
	return s
}

// rolledBackRecords returns the records that have a rollback.
func (e *engine) rolledBackRecords() (records []*inventory.Record) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, app := range slices.Sorted(maps.Keys(e.rolledBack)) {
		records = append(records, e.records[app])
	}
	return records
}

// rolledBackHold holds an object that comes from a rolled-back App as the very
// version that was rolled back. others are the records that have a rollback.
func rolledBackHold(s *step, others []*inventory.Record) inventory.Hold {
	for _, other := range others {
		entry, _ := other.Entry(s.key)
		if entry.Digest != s.digest && strings.Contains(other.Rollout.Pin.Objects, markOf(s.object)) {
			return inventory.Hold{Code: inventory.HoldRolledBack, Reason: "taking it from the App " + other.App + " would bring back the version that was rolled back there"}
		}
	}
	return inventory.Hold{}
}
