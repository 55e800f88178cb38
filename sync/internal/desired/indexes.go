package desired

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Indexes gives each release of a render the Index of the recorded one that it goes on from, or else one that is free.
// own is the App's record, and may be nil. others is asked only for a release that is new to the App.
func Indexes(printed []render.Printed, own *inventory.Record, others func() []*inventory.Record) []int {
	m := matching{printed: printed, own: cmp.Or(own, &inventory.Record{}), indexes: make([]int, len(printed)), known: make([]bool, len(printed))}
	m.byObjects(m.own)
	if slices.Contains(m.indexes, 0) {
		for _, record := range others() {
			if record.App != m.own.App {
				m.byObjects(record)
			}
		}
	}
	m.byName()
	for i := range printed {
		for index := m.namesakesBefore(i) + 1; m.indexes[i] == 0; index++ {
			if m.isFree(i, index) {
				m.indexes[i] = index
			}
		}
	}
	return m.indexes
}

type matching struct {
	printed []render.Printed
	own     *inventory.Record
	// indexes has 0 for a release that has none yet.
	indexes []int
	// known is true for a release of which some record has an object.
	known []bool
}

// byObjects pairs releases with those of a record, first the two that have the most objects in common.
func (m matching) byObjects(record *inventory.Record) {
	type pair struct{ release, index int }
	shared := map[pair]int{}
	for i, p := range m.printed {
		for _, o := range p.Objects {
			entry, _ := EntryOf(record, o)
			if recorded := render.ParseRelease(entry.Release); recorded.SharesNameWith(p.Release) {
				shared[pair{i, recorded.Index}]++
				m.known[i] = true
			}
		}
	}
	pairs := slices.SortedFunc(maps.Keys(shared), func(x, y pair) int {
		return cmp.Or(shared[y]-shared[x], x.release-y.release, x.index-y.index)
	})
	for _, p := range pairs {
		mayHave := record == m.own || m.isFree(p.release, p.index) || m.isAwaited(p.release, p.index)
		if m.indexes[p.release] == 0 && !m.isTaken(p.release, p.index) && mayHave {
			m.indexes[p.release] = p.index
		}
	}
}

// byName pairs the releases that objects do not: those that have none that last,
// and a named one, which may rename them all for as long as the same kustomizations lead to it.
func (m matching) byName() {
	for i, p := range m.printed {
		recorded := list.Filter(m.own.Releases.Charts, func(release inventory.Release) bool {
			return !release.Departure.Left && release.Via == p.Release.Via && render.ParseRelease(release.Name).IsLike(p.Release)
		})
		isNamed := len(recorded) == 1 && m.isNamed(i)
		for _, release := range recorded {
			index := render.ParseRelease(release.Name).Index
			if m.indexes[i] == 0 && !m.known[i] && !m.isTaken(i, index) && (isNamed || !m.hasObjects(release)) {
				m.indexes[i] = index
			}
		}
	}
}

// hasObjects is false for a release of nothing but hooks and Jobs, which may have new names in each change.
func (m matching) hasObjects(release inventory.Release) bool {
	return slices.ContainsFunc(m.own.Entries, func(entry inventory.Entry) bool {
		return entry.Release == release.Name && entry.Order.Phase() == int(marker.Sync) && !Runs(entry.GroupKind())
	})
}

func (m matching) namesakesBefore(i int) int {
	return len(list.Filter(m.printed[:i], func(p render.Printed) bool { return p.Release.SharesNameWith(m.printed[i].Release) }))
}

func (m matching) isTaken(i, index int) bool {
	for other, p := range m.printed {
		if m.indexes[other] == index && p.Release.SharesNameWith(m.printed[i].Release) {
			return true
		}
	}
	return false
}

// isNamed reports whether a release is the only use of its chart under a name of its author's choice.
func (m matching) isNamed(i int) bool {
	release := m.printed[i].Release
	uses := list.Filter(m.printed, func(other render.Printed) bool { return other.Release.IsLike(release) })
	return len(uses) == 1 && release.Name != render.DefaultReleaseName
}

// isFree is false for an index that another release has. Unless the name says
// which is meant, it is also for one that another may have in a stored output.
func (m matching) isFree(i, index int) bool {
	_, isRecorded := m.recorded(i, index)
	return !m.isTaken(i, index) && !isRecorded && (index > m.own.Releases.LastIndex || m.isNamed(i))
}

// isAwaited is true for a release that a renamed App has inherited, and whose objects it has yet to take.
func (m matching) isAwaited(i, index int) bool {
	release, isRecorded := m.recorded(i, index)
	return isRecorded && !m.hasObjects(release)
}

// recorded returns the namesake of a release that has an index in the App's record.
func (m matching) recorded(i, index int) (inventory.Release, bool) {
	for _, release := range m.own.Releases.Charts {
		if recorded := render.ParseRelease(release.Name); recorded.Index == index && recorded.SharesNameWith(m.printed[i].Release) {
			return release, true
		}
	}
	return inventory.Release{}, false
}
