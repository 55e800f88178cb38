package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// acceptReleases records where the App's charts are once its bundle is accepted. isChange says whether that is a new one.
func acceptReleases(a *work.App, isChange bool) {
	b := a.Bundle()
	releases := &a.Draft.Record.Releases
	switch {
	case a.RolledBack() && isChange:
		releases.Undone = true
		releases.Charts = slices.Clone(releases.Charts)
		for i := range releases.Charts {
			releases.Charts[i].Rollbacks++
		}
	case a.RolledBack():
	case b.Releases == nil && !isChange:
		// It may be a stored output, which does not say what it was rendered from.
	default:
		*releases = inventory.Releases{Output: b.Digest, Charts: slices.Concat(b.Releases, movingAway(a))}
	}
}

// movingAway returns the recorded releases that the bundle lacks, while another App may have yet to learn of them.
func movingAway(a *work.App) []inventory.Release {
	if len(a.Desired.Moves.Takers[a.Name]) == 0 {
		return nil
	}
	kept := inventory.Releases{Charts: a.Bundle().Releases}
	return slices.DeleteFunc(slices.Clone(a.Draft.Record.Releases.Charts), func(release inventory.Release) bool {
		_, stays := kept.Find(release.Name)
		return stays
	})
}

// NoteUninstall ends the releases of a removed App whose objects are being deleted, so that they are installed anew if it returns.
func NoteUninstall(a *work.App) {
	if a.Removed() && len(a.Desired.Moves.Takers[a.Name]) == 0 {
		a.Draft.Record.Releases = inventory.Releases{Output: inventory.SeenRemoved}
	}
}
