package sync

import (
	"fmt"
	gosync "sync"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestAnAppSucceedsOnlyARemovedOneThatItTakesMostOf(t *testing.T) {
	old := &inventory.Record{App: "old"}
	for _, name := range []string{"a", "b", "c"} {
		old.Entries = append(old.Entries, inventory.Entry{Key: keyOf(configMapNamed(name).Object, true)})
	}
	for name, c := range map[string]struct {
		apps            map[string]*target
		takers, renamed string
	}{
		"a rename":                {map[string]*target{"new": declaring("a", "b", "c")}, "[new]", "map[new:old]"},
		"a rename with a change":  {map[string]*target{"new": declaring("a", "b", "d")}, "[new]", "map[new:old]"},
		"one object is taken":     {map[string]*target{"new": declaring("a", "x")}, "[new]", "map[]"},
		"a split":                 {map[string]*target{"new": declaring("a", "b"), "other": declaring("c")}, "[new other]", "map[]"},
		"the old App stays":       {map[string]*target{"new": declaring("a", "b"), "old": declaring("c")}, "[new]", "map[]"},
		"the old App is not read": {map[string]*target{"new": declaring("a", "b"), "old": unrenderable()}, "[]", "map[]"},
		"a merge":                 {map[string]*target{"running": declaring("a", "b", "c")}, "[running]", "map[]"},
	} {
		m := new(world).next(statement{apps: c.apps}, map[string]*inventory.Record{"old": old, "running": {App: "running", Progress: inventory.Progress{Change: 1}}}).moves
		if takers, renamed := fmt.Sprint(m.takers["old"]), fmt.Sprint(m.renamed); takers != c.takers || renamed != c.renamed {
			t.Errorf("%s: taken by %s and renamed %s, want %s and %s", name, takers, renamed, c.takers, c.renamed)
		}
	}
}

func TestARenameBeforeTheLastOneHasEndedGoesOnFromTheLatestName(t *testing.T) {
	entries := []inventory.Entry{{Key: keyOf(configMapNamed("a").Object, true)}}
	for succeeds, want := range map[string]string{"first": "second", "": ""} {
		records := map[string]*inventory.Record{
			"first":  {App: "first", Entries: entries},
			"second": {App: "second", Entries: entries, Progress: inventory.Progress{Succeeds: succeeds}},
		}
		w := new(world).next(statement{apps: map[string]*target{"third": declaring("a")}}, records)
		if got := w.moves.renamed["third"]; got != want {
			t.Errorf("where second succeeds %q, third goes on from %q, want %q", succeeds, got, want)
		}
	}
}

func TestAnAppThatIsRecoveringFromALossInheritsNoRecord(t *testing.T) {
	records := map[string]*inventory.Record{
		"old": {App: "old", Entries: []inventory.Entry{{Key: keyOf(configMapNamed("a").Object, true)}}, Progress: inventory.Progress{Change: 1}},
		"new": {App: "new", Progress: inventory.Progress{Lost: true}},
	}
	w := new(world).next(statement{apps: map[string]*target{"new": declaring("a")}}, records)
	if old := w.moves.renamed["new"]; old != "" {
		t.Errorf("it goes on from %s, which would lift its holds", old)
	}
}

func TestTheOutputsOfOneCommitAreNumbered(t *testing.T) {
	stored := []inventory.OutputRef{{Revision: "abc+3", Digest: "third"}, {Revision: "abc", Digest: "first"}, {Revision: "old", Digest: "older"}}
	for _, c := range [][3]string{{"abc", "first", "abc"}, {"abc", "third", "abc+3"}, {"abc", "new", "abc+4"}, {"old", "new", "old+2"}, {"def", "first", "def"}} {
		if got := outputName(stored, c[0], c[1]); got != c[2] {
			t.Errorf("the output %s of %s is called %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestConcurrentStepsGetTheEarliestPassThatAnyAsksFor(t *testing.T) {
	p := &pass{next: time.Now().Add(24 * time.Hour)}
	var steps gosync.WaitGroup
	for hours := range 8 {
		steps.Go(func() { p.again(time.Duration(hours) * time.Hour) })
	}
	steps.Wait()
	if time.Until(p.next) > 0 {
		t.Errorf("the next pass is at %s", p.next)
	}
}
