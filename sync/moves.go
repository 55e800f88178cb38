package sync

import (
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// moves says between which Apps objects move: those that one App's record lists,
// and only another App declares. It may still name Apps that have finished.
type moves struct {
	// takers has, for each App, those that take objects from it, and givers the reverse. Both are sorted.
	takers, givers map[string][]string
	// renamed has the old name of each App that carries on a removed one.
	renamed map[string]string
}

func (w *world) findMoves(records map[string]*inventory.Record) moves {
	m := moves{takers: map[string][]string{}, givers: map[string][]string{}, renamed: map[string]string{}}
	mostly := map[string]bool{}
	for giver, record := range records {
		if w.obscure(giver) {
			continue
		}
		takers := map[string]bool{}
		moving := 0
		all := 0
		for _, entry := range record.Entries {
			taker := w.takerOf(giver, entry.Key)
			if taker != "" {
				takers[taker] = true
			}
			// A namespace or CRD in common makes no App another's successor.
			if entry.Order[0] != phaseDefinitions {
				all++
				// A rollback under the new name leaves it a rename.
				if taker != "" || w.withheld[entry.Key] != "" {
					moving++
				}
			}
		}
		if len(takers) == 0 {
			continue
		}
		m.takers[giver] = slices.Sorted(maps.Keys(takers))
		mostly[giver] = 2*moving >= all
		for taker := range takers {
			m.givers[taker] = append(m.givers[taker], giver)
		}
	}
	for taker, givers := range m.givers {
		slices.Sort(givers)
		old := latestName(givers, records)
		record := records[taker]
		isNew := isVacant(record) || succeeds(record, old)
		if old != "" && isNew && len(m.takers[old]) == 1 && w.removed(old) && mostly[old] {
			m.renamed[taker] = old
		}
	}
	return m
}

// latestName returns the App of which all the others are earlier names, or "". A
// record outlives its App's rename until the successor has taken all its objects.
func latestName(apps []string, records map[string]*inventory.Record) string {
	for _, app := range apps {
		unrelated := func(other string) bool { return other != app && !succeeds(records[app], other) }
		if !slices.ContainsFunc(apps, unrelated) {
			return app
		}
	}
	return ""
}

func succeeds(record *inventory.Record, app string) bool {
	return slices.Contains(strings.Fields(record.Progress.Succeeds), app)
}

// earlierNames returns those that a record succeeds, with the removed givers that succeed one of them too.
// Where renames follow each other closely, two names can each inherit from the one before them.
func (w *world) earlierNames(record *inventory.Record, givers []*inventory.Record) []string {
	names := strings.Fields(record.Progress.Succeeds)
	for _, giver := range givers {
		isSibling := slices.ContainsFunc(names, func(name string) bool { return succeeds(giver, name) })
		if isSibling && w.removed(giver.App) && !slices.Contains(names, giver.App) {
			names = append(names, giver.App)
		}
	}
	return names
}

// carriesOn reports whether giver is an earlier name of taker.
func (m moves) carriesOn(taker, giver string) bool {
	return m.renamed[taker] != "" && slices.Contains(m.givers[taker], giver)
}

// takerOf returns the App to which one of giver's objects moves, or "".
func (w *world) takerOf(giver string, key inventory.Key) string {
	if takers := w.declared[key]; len(takers) > 0 && !w.declares(giver, key) {
		return takers[0]
	}
	return ""
}

// givers returns the records of the Apps that still list objects which an App is to take.
func (e *engine) givers(w *world, app string) (records []*inventory.Record) {
	for _, giver := range w.moves.givers[app] {
		record := e.record(giver)
		if record != nil && slices.ContainsFunc(record.Entries, func(entry inventory.Entry) bool { return w.takerOf(giver, entry.Key) == app }) {
			records = append(records, record)
		}
	}
	return records
}

// noteMoves finds the moves anew if a slow pass has recorded objects that were moving already. The caller holds e.mu.
func (e *engine) noteMoves(giver *inventory.Record) {
	isNews := func(entry inventory.Entry) bool {
		taker := e.world.takerOf(giver.App, entry.Key)
		return taker != "" && !slices.Contains(e.world.moves.takers[giver.App], taker)
	}
	if e.dry || e.world.obscure(giver.App) || !slices.ContainsFunc(giver.Entries, isNews) {
		return
	}
	next := *e.world
	next.moves = next.findMoves(e.records)
	e.world = &next
}

// lateGiver returns an App that has turned out to give objects to this one since the pass began, or "".
func (p *pass) lateGiver() string {
	for _, giver := range p.currentWorld().moves.givers[p.app] {
		if !slices.Contains(p.world.moves.givers[p.app], giver) {
			return giver
		}
	}
	return ""
}
