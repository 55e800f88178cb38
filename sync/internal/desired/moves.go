package desired

import (
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Moves says between which Apps objects move: those that one App's record lists,
// and only another App declares. It may still name Apps that have finished.
type Moves struct {
	// Takers has, for each App, those that take objects from it, sorted.
	Takers map[string][]string
	// Givers is the reverse.
	Givers map[string][]string
	// Renamed has the old name of each App that carries on a removed one.
	Renamed map[string]string
}

// CarriesOn reports whether giver is an earlier name of taker.
func (m Moves) CarriesOn(taker, giver string) bool {
	return m.Renamed[taker] != "" && slices.Contains(m.Givers[taker], giver)
}

// TakerOf returns the App to which one of giver's objects moves, or "".
func (s *State) TakerOf(giver string, key inventory.Key) string {
	if s.IsDeclared(key) && !s.Declares(giver, key) {
		return s.Declared[key][0]
	}
	return ""
}

// WithRecord returns the state once a record has been saved. It finds the moves
// anew if a slow pass has recorded objects that were moving already.
func (s *State) WithRecord(giver *inventory.Record, records map[string]*inventory.Record) *State {
	isNews := func(entry inventory.Entry) bool {
		taker := s.TakerOf(giver.App, entry.Key)
		return taker != "" && !slices.Contains(s.Moves.Takers[giver.App], taker)
	}
	if s.IsUnknown(giver.App) || !slices.ContainsFunc(giver.Entries, isNews) {
		return s
	}
	next := *s
	next.Moves = next.findMoves(records)
	return &next
}

func (s *State) findMoves(records map[string]*inventory.Record) Moves {
	m := Moves{Takers: map[string][]string{}, Givers: map[string][]string{}, Renamed: map[string]string{}}
	mostly := map[string]bool{}
	for giver, record := range records {
		if s.IsUnknown(giver) {
			continue
		}
		takers, most := s.takersOf(giver, record)
		if len(takers) == 0 {
			continue
		}
		m.Takers[giver] = takers
		mostly[giver] = most
		for _, taker := range takers {
			m.Givers[taker] = append(m.Givers[taker], giver)
		}
	}
	for taker, givers := range m.Givers {
		slices.Sort(givers)
		old := latestName(givers, records)
		isNew := records[taker].Vacant() || records[taker].Succeeds(old)
		if old != "" && isNew && len(m.Takers[old]) == 1 && s.Removed(old) && mostly[old] {
			m.Renamed[taker] = old
		}
	}
	return m
}

// takersOf returns the Apps that take a record's objects, and whether they take at least half.
func (s *State) takersOf(giver string, record *inventory.Record) (takers []string, most bool) {
	found := map[string]bool{}
	var moving, all int
	for _, entry := range record.Entries {
		taker := s.TakerOf(giver, entry.Key)
		if taker != "" {
			found[taker] = true
		}
		// A namespace or CRD in common makes no App another's successor.
		if entry.Order.Phase() == PhaseDefinitions || entry.Run.Aside() {
			continue
		}
		all++
		// A rollback under the new name leaves it a rename.
		if taker != "" || s.Withheld[entry.Key] != "" {
			moving++
		}
	}
	return slices.Sorted(maps.Keys(found)), 2*moving >= all
}

// latestName returns the App of which all the others are earlier names, or "". A
// record outlives its App's rename until the successor has taken all its objects.
func latestName(apps []string, records map[string]*inventory.Record) string {
	for _, app := range apps {
		unrelated := func(other string) bool { return other != app && !records[app].Succeeds(other) }
		if !slices.ContainsFunc(apps, unrelated) {
			return app
		}
	}
	return ""
}

// EarlierNames returns those that a record succeeds, with the removed givers that succeed one of them too.
// Where renames follow each other closely, two names can each inherit from the one before them.
func (s *State) EarlierNames(record *inventory.Record, givers []*inventory.Record) []string {
	names := strings.Fields(record.Progress.Succeeds)
	for _, giver := range givers {
		isSibling := slices.ContainsFunc(names, giver.Succeeds)
		if isSibling && s.Removed(giver.App) && !slices.Contains(names, giver.App) {
			names = append(names, giver.App)
		}
	}
	return names
}
