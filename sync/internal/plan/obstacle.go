package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Obstacle is an object of the source because of which the server refuses another, or may.
type Obstacle struct {
	Key inventory.Key
	// App is the one that has it.
	App string
	// Certain is true if the refused object is known to be acceptable without it.
	Certain bool
	// Stays is true if it is not leaving, but has a change of its own to come.
	Stays bool
}

// Obstacles are those of one step, or of one App.
type Obstacles []Obstacle

// Candidates returns the objects that could be obstacles for a step and then give way: those
// that are to be pruned from any App, and those of its own kind that change along with it.
func Candidates(a *work.App, s *Step) (found Obstacles) {
	consider := func(app, prune string, entries []inventory.Entry) {
		for _, entry := range entries {
			next := s.Bundle.Object(entry.Key)
			switch {
			case entry.Key == s.Key:
			case app == a.Name && next != nil && next.Digest != entry.Digest && entry.GroupKind() == s.Key.GroupKind():
				found = append(found, Obstacle{Key: entry.Key, App: app, Stays: true})
			case next != nil, a.Desired.IsDeclared(entry.Key), a.Desired.OutlastsRollback(app, entry):
			case prune != "none" && entry.Mark != inventory.MarkKeep:
				found = append(found, Obstacle{Key: entry.Key, App: app})
			}
		}
	}
	consider(a.Name, a.PrunePolicy(), a.Draft.Sorted())
	for _, record := range a.Records.Records() {
		prune := record.Declaration.Prune
		if t := a.Desired.Apps[record.App]; t != nil {
			prune = t.App.Spec.Prune
		}
		if record.App != a.Name && a.Source.Covers(record.App) && !a.Desired.IsUnknown(record.App) {
			consider(record.App, prune, record.Entries)
		}
	}
	return found
}

// GiveWay reports whether there are obstacles, and all of them go or change with nobody's approval.
func (all Obstacles) GiveWay() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o Obstacle) bool { return !o.Certain && !o.Stays })
}

// Givers returns those that stay, and are known to have something that they no longer ask for.
func (all Obstacles) Givers() (keys []inventory.Key) {
	for _, o := range all {
		if o.Stays && o.Certain {
			keys = append(keys, o.Key)
		}
	}
	return keys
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
	for _, name := range slices.Sorted(maps.Keys(a.Desired.Apps)) {
		b := a.Desired.Apps[name].Bundle
		if b == nil {
			continue
		}
		for _, o := range b.Objects {
			if o.Key() == s.Object.Key() || o.Key().GroupKind() != s.Key.GroupKind() || o.IsHook() {
				continue
			}
			for _, asked := range fields.Exclusives(s.Key.GroupKind().String(), o.Manifest.Content().Object) {
				if slices.Contains(things, asked) {
					return o.Key(), asked
				}
			}
		}
	}
	return inventory.Key{}, ""
}

// Explain says what is in the way of an object of some App, and what becomes of that. There must be an obstacle.
func (all Obstacles) Explain(app string) string {
	var names []string
	for _, o := range all {
		names = append(names, o.Key.String())
	}
	which := wording.FirstFew(names)
	switch first := all[0]; {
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
