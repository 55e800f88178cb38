package desired

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Indexes gives each release of a render the Index of the recorded one that it goes on from, or else one that is free.
// own is the App's record, and may be nil. others is asked only for a release that is new to the App.
func Indexes(printed []render.Printed, own *inventory.Record, others func() []*inventory.Record) []int {
	m := matching{printed: printed, own: cmp.Or(own, &inventory.Record{}), indexes: make([]int, len(printed))}
	m.byObjects(m.own)
	m.byPlace()
	if slices.Contains(m.indexes, 0) {
		for _, record := range others() {
			if record.App != m.own.App {
				m.byObjects(record)
			}
		}
	}
	for i, p := range printed {
		for index := m.place(i, p.Release.SharesNameWith) + 1; m.indexes[i] == 0; index++ {
			if !m.isTaken(i, index) && !m.isRecorded(i, index) {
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
			}
		}
	}
	pairs := slices.SortedFunc(maps.Keys(shared), func(x, y pair) int {
		return cmp.Or(shared[y]-shared[x], x.release-y.release, x.index-y.index)
	})
	for _, p := range pairs {
		if m.indexes[p.release] == 0 && !m.isTaken(p.release, p.index) && (record == m.own || !m.isRecorded(p.release, p.index)) {
			m.indexes[p.release] = p.index
		}
	}
}

// byPlace is for a release that has renamed all its objects. It goes on
// from the one that stood in its place among the uses of its chart, unless another does.
func (m matching) byPlace() {
	for i, p := range m.printed {
		var present, left []int
		for _, release := range m.own.Releases.Charts {
			switch recorded := render.ParseRelease(release.Name); {
			case !recorded.IsLike(p.Release):
			case release.Departure.Left:
				left = append(left, recorded.Index)
			default:
				present = append(present, recorded.Index)
			}
		}
		if present == nil {
			present = left
		}
		if place := m.place(i, p.Release.IsLike); m.indexes[i] == 0 && place < len(present) && !m.isTaken(i, present[place]) {
			m.indexes[i] = present[place]
		}
	}
}

// place counts the releases of a sort that come before one.
func (m matching) place(i int, isOfSort func(render.Release) bool) (place int) {
	for _, p := range m.printed[:i] {
		if isOfSort(p.Release) {
			place++
		}
	}
	return place
}

func (m matching) isTaken(i, index int) bool {
	for other, p := range m.printed {
		if m.indexes[other] == index && p.Release.SharesNameWith(m.printed[i].Release) {
			return true
		}
	}
	return false
}

func (m matching) isRecorded(i, index int) bool {
	return slices.ContainsFunc(m.own.Releases.Charts, func(release inventory.Release) bool {
		recorded := render.ParseRelease(release.Name)
		return recorded.Index == index && recorded.SharesNameWith(m.printed[i].Release)
	})
}
