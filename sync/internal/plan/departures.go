package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// IsOrdinary is false for what post-delete hooks may need: other hooks, Namespaces and CRDs.
func IsOrdinary(entry inventory.Entry) bool {
	return entry.Order.Phase() == int(marker.Sync) && !entry.Run.OfHook()
}

// editReleases changes the draft's releases in a copy, since the stored record shares them.
func editReleases(a *work.App, edit func(*inventory.Release)) {
	charts := slices.Clone(a.Draft.Record.Releases.Charts)
	for i := range charts {
		edit(&charts[i])
	}
	a.Draft.Record.Releases.Charts = charts
}

// entriesOf returns those of a release, but for Namespaces, which others may share.
func entriesOf(a *work.App, release string) (entries []inventory.Entry) {
	for entry := range a.Draft.All() {
		if entry.Release == release && entry.Kind != "Namespace" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// noteHeirsOf notes whether other Apps are to take objects of a release, and whether the release goes on in one.
func noteHeirsOf(a *work.App, release *inventory.Release) {
	removal := &release.Departure.Removal
	removal.Moved = removal.Stays
	removal.GoesOn = false
	for _, entry := range entriesOf(a, release.Name) {
		heir := otherClaimant(a, entry.Key)
		if heir == "" {
			continue
		}
		removal.Moved = true
		removal.GoesOn = removal.GoesOn || continuesIn(a, heir, release.Name, entry.Key)
	}
}

// otherClaimant is Claimant, but for an App that its own rollback keeps from the object.
func otherClaimant(a *work.App, key inventory.Key) string {
	if heir := Claimant(a, key); heir != a.Name {
		return heir
	}
	return ""
}

// continuesIn reports whether a release goes on in the App that takes one of its objects.
func continuesIn(a *work.App, heir, release string, key inventory.Key) bool {
	if isCarriedOnBy(a, heir) {
		return true
	}
	t := a.Desired.Apps[heir]
	if t == nil {
		return false
	}
	o := t.Rendered().Bundle.Object(key)
	return o != nil && render.ParseRelease(o.Manifest.Release).IsLike(render.ParseRelease(release))
}

// noteDepartures marks the recorded releases that leave an App which goes on.
func noteDepartures(a *work.App) {
	editReleases(a, func(release *inventory.Release) {
		if !release.Departure.Left && departs(a, *release) {
			depart(a, release)
		}
	})
	ForgetDeparted(a)
}

// ForgetDeparted drops the releases that have left, and of which nothing is left.
func ForgetDeparted(a *work.App) {
	releases := &a.Draft.Record.Releases
	releases.Charts = list.Filter(releases.Charts, func(release inventory.Release) bool {
		removal := release.Departure.Removal
		return !release.Departure.Left || removal.Underway() && !removal.Moved || entriesOf(a, release.Name) != nil
	})
}

func departs(a *work.App, release inventory.Release) bool {
	progress := a.Draft.Record.Progress
	b := a.Bundle()
	switch {
	case b == nil:
		return progress.Removal.Moved && progress.Removal.GoesOn // under its new name, it may lack the chart
	case b.HasChart(release.Name):
		return false
	case b.Releases == nil && (a.RolledBack() || b.Digest == progress.Target):
		// It may be an output that an earlier trimtab has stored, which names no release.
		return entriesOf(a, release.Name) != nil && !keepsObjectsOf(a, release.Name)
	}
	return true
}

func keepsObjectsOf(a *work.App, release string) bool {
	return slices.ContainsFunc(entriesOf(a, release), func(entry inventory.Entry) bool { return a.Bundle().Object(entry.Key) != nil })
}

func depart(a *work.App, release *inventory.Release) {
	record := &a.Draft.Record
	departure := &release.Departure
	departure.Left = true
	departure.Removal.Stays = keepsObjectsOf(a, release.Name)
	departure.Removal.Moved = departure.Removal.Moved || departure.Removal.Stays
	switch {
	case desired.IsBeingInstalled(record, release.Name):
		departure.Uninstalled = true
	case len(record.Outputs) > 0 && release.DeleteHook != "":
		departure.Output = record.Outputs[0].Digest
	}
}

// NoteRemovalBegun is for a removed App whose delete hooks are begun. Whatever they undo, it is an upgrade if the App returns.
func NoteRemovalBegun(a *work.App) {
	record := &a.Draft.Record
	if record.AppliedWhole() {
		record.Progress.Installs = ""
	}
	record.Progress.Target = ""
	if record.Releases.Output != "" {
		record.Releases.Output = inventory.SeenRemoved
	}
}

// NoteUninstall has a removed App, or a chart that has left one, be installed anew if it returns. deleted are its ordinary objects that have been.
func NoteUninstall(a *work.App, deleted []inventory.Entry) {
	record := &a.Draft.Record
	isWhole := a.Removed() && len(a.Desired.Moves.Takers[a.Name]) == 0
	editReleases(a, func(release *inventory.Release) {
		isHit := slices.ContainsFunc(deleted, func(entry inventory.Entry) bool { return entry.Release == release.Name })
		if departure := &release.Departure; departure.Left && !departure.Removal.Moved && (isHit || isWhole) {
			departure.Uninstalled = true
			forgetHookRuns(a, entriesOf(a, release.Name))
		}
	})
	if !isWhole {
		return
	}
	departed := list.Filter(record.Releases.Charts, func(release inventory.Release) bool { return release.Departure.Left })
	record.Releases = inventory.Releases{Output: inventory.SeenRemoved, Charts: departed}
	record.Progress.Target = ""
	record.Progress.Installing = true
	forgetHookRuns(a, a.Draft.Sorted())
}

func forgetHookRuns(a *work.App, entries []inventory.Entry) {
	for _, entry := range entries {
		if entry.Run.OfHook() && !entry.Run.Aside() {
			entry.Run = inventory.Run{}
			a.Draft.Set(entry)
		}
	}
}
