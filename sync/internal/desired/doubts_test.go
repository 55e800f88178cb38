package desired

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/inventory"
)

// appChange is what one commit does to one App. Each recorded object stays,
// moves to the App "taker" or is dropped.
type appChange struct {
	name, set               string
	removed, broken         bool
	stay, move, drop, added int
	// held counts objects that left long ago, and whose deletion is still held.
	held int
}

func (a appChange) recorded() int { return a.stay + a.move + a.drop }

func drawAppChanges(t *rapid.T) []appChange {
	changes := make([]appChange, rapid.IntRange(1, 4).Draw(t, "apps"))
	for i := range changes {
		a := appChange{
			name: fmt.Sprint("app", i), set: oneOf(t, "set", "", "services", "tenants"),
			move: oneOf(t, "move", 0, 0, 0, 1), drop: oneOf(t, "drop", 0, 1, 2, 5, 10, 11),
		}
		switch oneOf(t, "fate", "edited", "removed", "replaced", "broken") {
		case "edited":
			a.stay, a.added = oneOf(t, "stay", 0, 1, 5, 10, 11), oneOf(t, "added", 0, 1)
		case "removed":
			a.removed = true
		case "replaced":
			a.added = 1
		case "broken":
			a.broken, a.stay, a.move, a.drop = true, a.recorded(), 0, 0
		}
		changes[i] = a
	}
	return changes
}

// doubtsAfter returns the doubts that the planner has about a commit.
func doubtsAfter(changes []appChange) map[string]Doubt {
	apps, records := map[string]*Target{}, map[string]*inventory.Record{}
	var moved []string
	for _, a := range changes {
		names := func(fate string, count int) (names []string) {
			for i := range count {
				names = append(names, fmt.Sprint(a.name, "-", fate, i))
			}
			return names
		}
		record := &inventory.Record{App: a.name, Declaration: inventory.Declaration{Set: a.set}}
		for _, name := range slices.Concat(names("stay", a.stay), names("move", a.move), names("drop", a.drop)) {
			record.Entries = append(record.Entries, inventory.Entry{Key: configMapNamed(name).Key()})
		}
		for _, name := range names("held", a.held) {
			record.Entries = append(record.Entries, inventory.Entry{Key: configMapNamed(name).Key(), Hold: inventory.Hold{Reason: "it holds data"}})
		}
		records[a.name], moved = record, append(moved, names("move", a.move)...)
		if a.broken {
			apps[a.name] = unrenderable()
		} else if !a.removed {
			apps[a.name] = declaring(slices.Concat(names("stay", a.stay), names("added", a.added))...)
		}
	}
	if moved != nil {
		apps["taker"] = declaring(moved...)
	}
	return new(State).Next(Statement{Settled: true, Apps: apps}, records).Doubts
}

// mustHold states the rules: a deletion is held if it would remove everything
// of an App that is still declared, of an AppSet or of a source; or more than
// half of a source's objects and more than ten.
func mustHold(a appChange, source []appChange) bool {
	recorded, dropped, setGoes := 0, 0, a.set != ""
	for _, other := range source {
		recorded, dropped = recorded+other.recorded(), dropped+other.drop
		if other.set == a.set && (!other.removed || other.move > 0) {
			setGoes = false
		}
	}
	renamed := a.recorded() == 1 && a.added == 1
	emptied := !a.removed && a.stay+a.added == 0
	replaced := !a.removed && a.drop == a.recorded() && !renamed
	sourceGoes := dropped == recorded && (!renamed || recorded > 1)
	return a.drop > 0 && (emptied || replaced || setGoes || sourceGoes || dropped > 10 && dropped > recorded-dropped)
}

func checkHolds(t rapid.TB, changes []appChange) {
	doubts := doubtsAfter(changes)
	for _, a := range changes {
		if got, want := doubts[a.name].Reason, mustHold(a, changes); (got != "") != want {
			t.Fatalf("%s: held is %t, want %t (%q), in %+v", a.name, !want, want, got, changes)
		}
	}
}

func TestExactlyTheRemovalsThatLookLikeAccidentsAreHeld(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkHolds(t, drawAppChanges(t)) })
}

func TestARemovalIsLargeOnlyPastBothHalfAndTen(t *testing.T) {
	for stay := 1; stay <= 14; stay++ {
		for drop := range 15 {
			checkHolds(t, []appChange{{name: "web", stay: stay, drop: drop}})
		}
	}
}

func TestReplacingAnAppsOnlyObjectIsARename(t *testing.T) {
	for _, set := range []string{"", "services"} {
		if doubts := doubtsAfter([]appChange{{name: "web", set: set, drop: 1, added: 1}}); len(doubts) > 0 {
			t.Errorf("in the set %q, a rename is held: %v", set, doubts)
		}
		if doubts := doubtsAfter([]appChange{{name: "web", set: set, drop: 2, added: 2}}); !doubts["web"].Lasting {
			t.Errorf("in the set %q, replacing both of two objects raises no lasting doubt: %v", set, doubts)
		}
	}
}

func TestOldHoldsDoNotWeighOnANewRemoval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		changes := drawAppChanges(t)
		without := doubtsAfter(changes)
		for i, a := range changes {
			if !a.broken && a.stay+a.added > 0 {
				changes[i].held = oneOf(t, "held", 1, 11, 50)
			}
		}
		if with := doubtsAfter(changes); !maps.Equal(with, without) {
			t.Fatalf("%v with old holds, and %v without, in %+v", with, without, changes)
		}
	})
}
