package desired

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Doubt is a reason to hold all of an App's deletions, which follows from how much is removed at once.
type Doubt struct {
	Reason string
	// Lasting doubts are recorded, since applying the new objects hides them. The others have a Code.
	Lasting bool
	Code    inventory.HoldCode
}

// tally counts recorded objects, and those of them that leave the source.
type tally struct{ all, leaving int }

func (t tally) plus(other tally) tally { return tally{t.all + other.all, t.leaving + other.leaving} }

func (t tally) everything() bool { return t.all > 0 && t.leaving == t.all }

func (s *State) tally(record *inventory.Record) (t tally) {
	for _, entry := range record.Entries {
		if entry.Run.Aside() {
			continue
		}
		leaves := !s.IsUnknown(record.App) && !s.IsDeclared(entry.Key) && !s.OutlastsRollback(record.App, entry)
		// A volume that has been held for months is no part of this removal.
		if leaves && entry.Hold.Reason != "" && entry.Doubt.Reason == "" && s.keepsSomething(record.App) {
			continue
		}
		t.all++
		if leaves {
			t.leaving++
		}
	}
	return t
}

func (s *State) keepsSomething(app string) bool {
	t := s.Apps[app]
	return t != nil && (len(t.objects()) > 0 || t.Bundle != nil && t.Bundle.Declares)
}

// weighRemovals finds the removals that look more like an accident than a wish.
func (s *State) weighRemovals(records map[string]*inventory.Record) map[string]Doubt {
	// A guest goes when its host says so, which is no accident.
	if s.IsHosted() && len(s.Apps) == 0 {
		return nil
	}
	var whole tally
	doubts := map[string]Doubt{}
	byApp := map[string]tally{}
	bySet := map[string]tally{}
	setStays := map[string]bool{}
	for name, record := range records {
		// To name another cluster is as plain a wish as there is.
		if reason, moved := s.elsewhere[name]; moved {
			doubts[name] = Doubt{Reason: reason, Code: inventory.HoldUnknownCluster}
			continue
		}
		set := record.Declaration.Set
		byApp[name] = s.tally(record)
		bySet[set] = bySet[set].plus(byApp[name])
		whole = whole.plus(byApp[name])
		setStays[set] = setStays[set] || !s.Removed(name)
	}
	for name, t := range byApp {
		above, parent := s.survivorAbove(records[name])
		switch set := records[name].Declaration.Set; {
		case t.leaving == 0:
		case parent.IsEmpty:
			doubts[name] = Doubt{Code: inventory.HoldMassRemoval, Reason: fmt.Sprintf("the path %s of the App %s, which declared it, holds no objects", parent.Path, above)}
		case !s.Removed(name) && !s.keepsSomething(name):
			doubts[name] = Doubt{Code: inventory.HoldMassRemoval, Reason: fmt.Sprintf("the path %s holds no objects, so the App would lose everything", s.Apps[name].App.Spec.Path)}
		case len(s.Apps)+len(s.elsewhere) == 0:
			doubts[name] = Doubt{Code: inventory.HoldMassRemoval, Reason: "the source declares no App, so it would lose everything"}
		// One object in the place of another is a rename.
		case !s.Removed(name) && t.everything() && t.all > 1:
			doubts[name] = Doubt{Reason: "none of the App's objects is left in the source", Lasting: true}
		case set != "" && !setStays[set] && bySet[set].everything():
			doubts[name] = Doubt{Reason: "the AppSet " + set + " would lose every App", Lasting: true}
		case whole.everything() && (whole.all > 1 || s.Removed(name)):
			doubts[name] = Doubt{Reason: "none of the source's objects is left in it", Lasting: true}
		case whole.leaving > 10 && 2*whole.leaving > whole.all:
			doubts[name] = Doubt{Reason: fmt.Sprintf("%d of the source's %d objects would go at once", whole.leaving, whole.all), Lasting: true}
		}
	}
	return doubts
}
