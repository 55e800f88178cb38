package plan

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Obstacle is an object of the source because of which the server refuses another, or may.
type Obstacle struct {
	Key inventory.Key
	// App is the one that has it, or to which it is moving.
	App string
	// Certain is true if the refused object is known to be acceptable without it.
	Certain bool
	// Stays is true if it is not leaving, but has a change of its own to come.
	Stays bool
}

// Obstacles are those of one step, or of one App.
type Obstacles []Obstacle

// Candidates returns the objects that could be obstacles for a step and then give way: those
// that are to be pruned from any App, and those of its own kind that have a change to come.
func Candidates(a *work.App, s *Step) (found Obstacles) {
	consider := func(app, prune string, entries []inventory.Entry) {
		for _, entry := range entries {
			next := s.Bundle.Object(entry.Key)
			switch {
			case entry.Key == s.Key:
			case entry.GroupKind() == s.Key.GroupKind() && hasChangeToCome(a, app, entry):
				// During a move, two records list it.
				if o := (Obstacle{Key: entry.Key, App: changerOf(a, app, entry.Key), Stays: true}); !slices.Contains(found, o) {
					found = append(found, o)
				}
			case next != nil, a.Desired.IsDeclared(entry.Key), a.Desired.OutlastsRollback(app, entry):
			case prune != "none" && entry.Mark != inventory.MarkKeep:
				found = append(found, Obstacle{Key: entry.Key, App: app})
			}
		}
	}
	consider(a.Name, a.PrunePolicy(), a.Draft.Sorted())
	for _, record := range a.Records.Records() {
		prune := a.Desired.PruneSettingOf(record)
		if t := a.Desired.Apps[record.App]; t != nil {
			prune = t.App.Spec.Prune
		}
		if record.App != a.Name && a.Source.Covers(record.App) && !a.Desired.IsUnknown(record.App) {
			consider(record.App, prune, record.Entries)
		}
	}
	return found
}

// Next returns the manifest that some App of the source has for an object, or nil.
func Next(a *work.App, app string, key inventory.Key) *desired.Object {
	if t := a.Desired.Apps[app]; t != nil {
		return t.Bundle.Object(key)
	}
	return nil
}

// changerOf returns the App that will next apply an object which some App's record lists.
func changerOf(a *work.App, app string, key inventory.Key) string {
	return cmp.Or(a.Desired.TakerOf(app, key), app)
}

// hasChangeToCome reports whether the object of some App's entry is not yet as the source has it.
func hasChangeToCome(a *work.App, app string, entry inventory.Entry) bool {
	next := Next(a, changerOf(a, app, entry.Key), entry.Key)
	return next != nil && (next.Digest != entry.Digest || app != a.Name && entry.Forgone != "")
}

// GiveWay reports whether there are obstacles, and all of them go or change with nobody's approval.
func (all Obstacles) GiveWay() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o Obstacle) bool { return !o.Certain && !o.Stays })
}

// Givers returns those that stay, and are known to have something that they no longer ask for.
func (all Obstacles) Givers() Obstacles {
	return list.Filter(all, func(o Obstacle) bool { return o.Stays && o.Certain })
}

// Has reports whether an object is one of them.
func (all Obstacles) Has(key inventory.Key) bool {
	return slices.ContainsFunc(all, func(o Obstacle) bool { return o.Key == key })
}

// AllOutside reports whether there are obstacles, and none is a certain App's.
func (all Obstacles) AllOutside(app string) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o Obstacle) bool { return o.App == app })
}

// AreApproved reports whether there are obstacles, and a person has approved the deletion of each from an App.
func (all Obstacles) AreApproved(a *work.App) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o Obstacle) bool { return !a.Draft.Entry(o.Key).Hold.Approved })
}

// Competitor returns another declared object that asks for one of some things which only one can have, and that thing.
func Competitor(a *work.App, s *Step, things []string) (_ inventory.Key, thing string) {
	if len(things) == 0 {
		return inventory.Key{}, ""
	}
	for other := range asks(a, s) {
		if slices.Contains(things, other.thing) && !forgoes(a, other.entry, other.thing) {
			return other.key, other.thing
		}
	}
	return inventory.Key{}, ""
}

// AskedByOthers returns what a step's manifest does not ask for and another declared object does, of the things that only one can have.
func AskedByOthers(a *work.App, s *Step) (things []string) {
	kept := s.Exclusives()
	for other := range asks(a, s) {
		if !slices.Contains(kept, other.thing) {
			things = append(things, other.thing)
		}
	}
	return things
}

// MayHaveCeded reports whether the repair of a step could take back what its object has just given up to
// another. It gives up only what its next manifest does not ask for.
func MayHaveCeded(a *work.App, s *Step) bool {
	things := s.Exclusives()
	next := Next(a, a.Name, s.Key)
	if next == nil || len(things) == 0 {
		_, contested := Competitor(a, s, things)
		return contested != ""
	}
	ceded := AskedByOthers(a, &Step{Key: s.Key, Object: next})
	return slices.ContainsFunc(things, func(thing string) bool { return slices.Contains(ceded, thing) })
}

// Exclusives returns what a step asks for that only one object can have.
func (s *Step) Exclusives() []string {
	asked := fields.Exclusives(s.Key.GroupKind().String(), s.Object.Manifest.Content().Object)
	return list.Filter(asked, func(thing string) bool { return !slices.Contains(s.Forgone, thing) })
}

// ask is one such thing that a declared object asks for.
type ask struct {
	thing  string
	key    inventory.Key
	object *desired.Object
	// entry is zero if the object's App has none for it.
	entry inventory.Entry
}

// asks yields those of the other declared objects of a step's kind.
func asks(a *work.App, s *Step) iter.Seq[ask] {
	return func(yield func(ask) bool) {
		for _, name := range slices.Sorted(maps.Keys(a.Desired.Apps)) {
			b := a.Desired.Apps[name].Bundle
			if b == nil {
				continue
			}
			for _, o := range b.Objects {
				if o.Key().GroupKind() != s.Key.GroupKind() || o.IsHook() || !fields.MayHaveExclusives(o.Manifest.JSON) {
					continue
				}
				other := ask{key: desired.KeyOf(o.Manifest, s.Key.Namespace != ""), object: o}
				if other.key == s.Key {
					continue
				}
				if record := a.Records.Record(name); record != nil {
					other.entry, _ = record.Entry(other.key)
				}
				for _, other.thing = range fields.Exclusives(s.Key.GroupKind().String(), o.Manifest.Content().Object) {
					if !yield(other) {
						return
					}
				}
			}
		}
	}
}

// Explain says what is in the way of an object of some App, and what becomes of that. There must be an obstacle.
func (all Obstacles) Explain(app string) string {
	var names []string
	for _, o := range all {
		names = append(names, o.Key.String())
	}
	which := wording.FirstFew(names)
	switch first := all[0]; {
	case first.Stays && first.App != app:
		return fmt.Sprintf("the App %s must first change %s", first.App, which)
	case first.Stays:
		return which + " must change first"
	case !all.GiveWay():
		return fmt.Sprintf("what has left the source may be in its way (%s); to delete that first, run trimtab approve %s", which, first.App)
	case first.App != app:
		return fmt.Sprintf("the App %s must first delete %s", first.App, which)
	}
	return which + " must be deleted first"
}

// Obstacles returns those that must be deleted for the steps to go on. If anything else stands in
// the way too, none is certain: its successor might not follow, and so a person must decide.
func (steps Steps) Obstacles() (all Obstacles) {
	otherwiseClear := !steps.Any(func(s *Step) bool { return s.Fault.Stops() && !s.Obstacles.GiveWay() })
	for _, s := range steps {
		for _, o := range s.Obstacles {
			if s.Fault != nil && !o.Stays {
				o.Certain = o.Certain && otherwiseClear
				all = append(all, o)
			}
		}
	}
	return all
}

// AwaitWay defers a refused step until its turn, when what is in its way goes.
func (s *Step) AwaitWay() {
	s.Deferred = true
	s.Fault = nil
	s.Givers = s.Obstacles.Givers()
	s.Obstacles = nil
}

// AwaitWay defers those whose obstacles give way.
func (steps Steps) AwaitWay() {
	for _, s := range steps {
		if s.Obstacles.GiveWay() {
			s.AwaitWay()
		}
	}
}

// Givers returns the objects that stay, and must give something up for the steps to go on.
func (steps Steps) Givers() (all Obstacles) {
	if steps.Fault().Stops() {
		return nil
	}
	for _, s := range steps.Where(func(s *Step) bool { return s.Fault != nil }) {
		all = append(all, s.Obstacles.Givers()...)
	}
	return all
}

// DeadlockedGivers returns those of an App's givers whose taker is the App itself, or one that it waits for directly
// or through others. blocked has the obstacles that each App met in its last attempt.
func DeadlockedGivers(a *work.App, blocked map[string]Obstacles) (givers Obstacles) {
	seen := map[string]bool{}
	for awaited := []string{a.Name}; len(awaited) > 0; awaited = awaited[1:] {
		app := awaited[0]
		t, record := a.Desired.Apps[app], a.Records.Record(app)
		if app == a.Name {
			record = &a.Draft.Record
		}
		if seen[app] || t == nil || record == nil || app != a.Name && record.Status.Phase == inventory.Suspended {
			continue
		}
		seen[app] = true
		for _, o := range blocked[app].Givers() {
			awaited = append(awaited, o.App)
			if o.App == a.Name {
				givers = append(givers, o)
			}
		}
		if record.Progress.Target != t.Digest {
			needs, _ := a.Desired.Needs(app) // the App fails for that
			for _, d := range needs {
				awaited = append(awaited, d.App)
			}
		}
	}
	return givers
}
