package plan

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// installs returns the Progress.Installs of a bundle that is a change: the releases that are new and of which nothing
// exists, and those whose install has yet to succeed.
func installs(record *inventory.Record, b *desired.Bundle, existing Steps) string {
	var names []string
	for _, release := range b.Releases {
		_, known := desired.StandingIn(record, release.Name)
		exists := existing.Any(func(s *Step) bool { return s.Object.Manifest.Release == release.Name })
		if !release.Upgrade && (!known && !exists || desired.IsBeingInstalled(record, release.Name)) {
			names = append(names, release.Name)
		}
	}
	return strings.Join(names, " ")
}

// acceptReleases records where the App's charts are once its bundle is accepted. isChange says whether
// that is a new one. The draft must still have the progress from before.
func acceptReleases(a *work.App, isChange bool) {
	b := a.Bundle()
	releases := &a.Draft.Record.Releases
	switch {
	case a.RolledBack() && isChange:
		releases.Undone = true
		// To take an install back leaves nothing to upgrade.
		releases.Charts = list.Filter(releases.Charts, func(r inventory.Release) bool { return !a.Draft.Record.Progress.InstallsRelease(r.Name) })
		for i := range releases.Charts {
			releases.Charts[i].Rollbacks++
		}
	case a.RolledBack():
	case b.Releases == nil && !isChange:
		// It may be a stored output, which does not say what it was rendered from.
	default:
		charts := slices.Concat(b.Releases, movingAway(a))
		for i, release := range charts {
			if before, _ := releases.Find(release.Name); before.Revision == release.Revision {
				charts[i].Rollbacks = max(release.Rollbacks, before.Rollbacks)
			}
		}
		*releases = inventory.Releases{Output: b.Digest, Charts: charts}
	}
}

// dropped returns the recorded releases that the App's bundle lacks.
func dropped(a *work.App) []inventory.Release {
	kept := inventory.Releases{Charts: a.Bundle().Releases}
	return list.Filter(a.Draft.Record.Releases.Charts, func(release inventory.Release) bool {
		_, stays := kept.Find(release.Name)
		return !stays
	})
}

// movingAway returns those that are dropped, while another App may have yet to learn of them.
func movingAway(a *work.App) []inventory.Release {
	if len(a.Desired.Moves.Takers[a.Name]) == 0 {
		return nil
	}
	return dropped(a)
}

// droppedHookDoubt holds the deletions of a change that takes a release with delete hooks out of an App that stays.
func droppedHookDoubt(a *work.App) inventory.Doubt {
	if a.Bundle() == nil || a.RolledBack() || a.Bundle().Digest == a.Draft.Record.Releases.Output || movingAway(a) != nil {
		return inventory.Doubt{}
	}
	for _, release := range dropped(a) {
		if release.DeleteHook != "" {
			reason := "a chart has left the App, and its delete hook, " + release.DeleteHook + ", runs only when a whole App is removed"
			return inventory.Doubt{Reason: reason, DeleteHook: true}
		}
	}
	return inventory.Doubt{}
}

// NoteUninstall has a removed App whose objects are being deleted be installed anew if it returns.
func NoteUninstall(a *work.App) {
	if !a.Removed() || len(a.Desired.Moves.Takers[a.Name]) > 0 {
		return
	}
	record := &a.Draft.Record
	record.Releases = inventory.Releases{Output: inventory.SeenRemoved}
	record.Progress.Target = ""
	record.Progress.Installing = true
	for entry := range a.Draft.All() {
		if entry.Run.OfHook() && !entry.Run.Aside() {
			entry.Run = inventory.Run{}
			a.Draft.Set(entry)
		}
	}
}
