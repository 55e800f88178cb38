package plan

import (
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Inherit takes over what other Apps know of the objects that move here. A run
// that has ended and gone has no other trace, so it enters the draft at once.
func Inherit(a *work.App, steps Steps) {
	latest := a.Desired.Moves.Renamed[a.Name]
	for _, giver := range a.Givers() {
		for _, s := range steps {
			entry, listed := giver.Entry(s.Key)
			if !listed || a.Draft.Has(s.Key) || a.Desired.TakerOf(giver.App, s.Key) != a.Name {
				continue
			}
			if giver.App != latest && a.Lists(latest, s.Key) {
				continue
			}
			if render.PrunesLess(giver.Declaration.Prune, a.PrunePolicy()) {
				a.Memory.Protects.Store(true)
			}
			inheritEntry(a, s, entry, a.Desired.Moves.CarriesOn(a.Name, giver.App))
		}
	}
}

func inheritEntry(a *work.App, s *Step, entry inventory.Entry, renamed bool) {
	s.Inherited = &inventory.Entry{
		// To an App that is not the same under a new name, it is there from before.
		Adopted:      entry.Adopted || !renamed,
		Sensitive:    entry.Sensitive,
		WasSensitive: entry.WasSensitive,
		Generated:    entry.Generated,
		IgnoresData:  entry.IgnoresData,
		Drain:        entry.Drain,
		Change:       entry.Change,
	}
	if renamed {
		s.Inherited.FailedAt = entry.FailedAt
	}
	if entry.Run.ID == "" || s.Object.IsRunHook() && !renamed {
		return
	}
	// One that is still there may have gone by the time that it is taken.
	s.Inherited.Run = entry.Run
	held := entry.Hold.Code == inventory.HoldMayHaveRun
	if s.Exists() && !held {
		return
	}
	run := inventory.Entry{Key: s.Key, Resource: entry.Resource, Order: s.Order(), Run: entry.Run, Adopted: s.Inherited.Adopted, Rewound: entry.Rewound}
	if held {
		run.Hold = entry.Hold
	}
	a.Draft.Set(run)
	a.Draft.NoteHandOver()
}
