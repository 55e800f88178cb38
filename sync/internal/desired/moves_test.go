package desired

import (
	"fmt"
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestAnAppSucceedsOnlyARemovedOneThatItTakesMostOf(t *testing.T) {
	old := &inventory.Record{App: "old"}
	for _, name := range []string{"a", "b", "c"} {
		old.Entries = append(old.Entries, inventory.Entry{Key: configMapNamed(name).Key()})
	}
	for name, c := range map[string]struct {
		apps            map[string]*Target
		takers, renamed string
	}{
		"a rename":                {map[string]*Target{"new": declaring("a", "b", "c")}, "[new]", "map[new:old]"},
		"a rename with a change":  {map[string]*Target{"new": declaring("a", "b", "d")}, "[new]", "map[new:old]"},
		"one object is taken":     {map[string]*Target{"new": declaring("a", "x")}, "[new]", "map[]"},
		"a split":                 {map[string]*Target{"new": declaring("a", "b"), "other": declaring("c")}, "[new other]", "map[]"},
		"the old App stays":       {map[string]*Target{"new": declaring("a", "b"), "old": declaring("c")}, "[new]", "map[]"},
		"the old App is not read": {map[string]*Target{"new": declaring("a", "b"), "old": unrenderable()}, "[]", "map[]"},
		"a merge":                 {map[string]*Target{"running": declaring("a", "b", "c")}, "[running]", "map[]"},
	} {
		m := new(State).Next(Statement{Apps: c.apps}, map[string]*inventory.Record{"old": old, "running": {App: "running", Progress: inventory.Progress{Change: 1}}}).Moves
		if takers, renamed := fmt.Sprint(m.Takers["old"]), fmt.Sprint(m.Renamed); takers != c.takers || renamed != c.renamed {
			t.Errorf("%s: taken by %s and renamed %s, want %s and %s", name, takers, renamed, c.takers, c.renamed)
		}
	}
}

func TestARenameBeforeTheLastOneHasEndedGoesOnFromTheLatestName(t *testing.T) {
	entries := []inventory.Entry{{Key: configMapNamed("a").Key()}}
	for succeeds, want := range map[string]string{"first": "second", "": ""} {
		records := map[string]*inventory.Record{
			"first":  {App: "first", Entries: entries},
			"second": {App: "second", Entries: entries, Progress: inventory.Progress{Succeeds: succeeds}},
		}
		w := new(State).Next(Statement{Apps: map[string]*Target{"third": declaring("a")}}, records)
		if got := w.Moves.Renamed["third"]; got != want {
			t.Errorf("where second succeeds %q, third goes on from %q, want %q", succeeds, got, want)
		}
	}
}

func TestAnAppThatIsRecoveringFromALossInheritsNoRecord(t *testing.T) {
	records := map[string]*inventory.Record{
		"old": {App: "old", Entries: []inventory.Entry{{Key: configMapNamed("a").Key()}}, Progress: inventory.Progress{Change: 1}},
		"new": {App: "new", Progress: inventory.Progress{Lost: true}},
	}
	w := new(State).Next(Statement{Apps: map[string]*Target{"new": declaring("a")}}, records)
	if old := w.Moves.Renamed["new"]; old != "" {
		t.Errorf("it goes on from %s, which would lift its holds", old)
	}
}
