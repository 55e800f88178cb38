package plan

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// installs returns the Progress.Installs of a bundle that is a change: the releases that are new and of which nothing
// exists, those that return after they were uninstalled, and those whose install has yet to succeed.
func installs(a *work.App, b *desired.Bundle, existing Steps) string {
	record := &a.Draft.Record
	given := givenAway(a, b)
	var names []string
	for _, release := range b.Charts() {
		recorded, _ := record.Releases.Find(release.Name)
		_, known := b.StandingIn(record, release.Name)
		exists := existing.Any(func(s *Step) bool { return s.Object.Manifest.Release == release.Name }) || given[release.Name]
		if !release.Upgrade && (!known && !exists || recorded.Departure.Uninstalled || desired.IsBeingInstalled(record, release.Name)) {
			names = append(names, release.Name)
		}
	}
	return strings.Join(names, " ")
}

// isOfAStranger reports whether a release takes a step's object from another, of which it is no successor.
func isOfAStranger(a *work.App, b *desired.Bundle, s *Step) bool {
	name := s.Object.Manifest.Release
	if name == "" {
		return false
	}
	record := a.Records.Record(s.Live.Owner.App)
	if record == nil {
		return false
	}
	entry, _ := record.Entry(s.Key)
	return entry.Release != "" && entry.Release != name && b.IsStrangerTo(name, record, entry.Release)
}

// acceptReleases records where the App's charts are once its bundle is accepted. isChange says whether that is a new one.
func acceptReleases(a *work.App, isChange bool) {
	b := a.Bundle()
	releases := &a.Draft.Record.Releases
	// A stored output does not say what it was rendered from.
	if b.Releases == nil && !isChange {
		return
	}
	charts := slices.Clone(b.Charts())
	for i, release := range charts {
		switch before, known := recordedAs(a, release.Name); {
		case !known, before.Departure.Uninstalled:
		case b.Releases == nil:
			charts[i] = before
			charts[i].Name = release.Name
			charts[i].DeleteHook = release.DeleteHook
			charts[i].Departure = inventory.Departure{}
		case before.Revision == release.Revision:
			charts[i].Rollbacks = max(release.Rollbacks, before.Rollbacks)
		}
	}
	charts = append(charts, list.Filter(releases.Charts, func(release inventory.Release) bool { return !b.HasChart(release.Name) })...)
	for _, release := range charts {
		releases.LastIndex = max(releases.LastIndex, render.ParseRelease(release.Name).Index)
	}
	if !a.RolledBack() {
		*releases = inventory.Releases{Output: b.Digest, Charts: charts, LastIndex: releases.LastIndex}
		return
	}
	for i := range charts {
		charts[i].Rollbacks++
	}
	releases.Charts = charts
	releases.Undone = true
}

// recordedAs returns the recorded release of a name or, if a stored output has another name for it, that of its objects.
func recordedAs(a *work.App, name string) (inventory.Release, bool) {
	releases, b := a.Draft.Record.Releases, a.Bundle()
	release, known := releases.Find(name)
	if known || b.Releases != nil {
		return release, known
	}
	for _, o := range ordinaryOf(b, name) {
		if release, known := releases.Find(a.Draft.Entry(o.Key()).Release); known && !b.HasChart(release.Name) {
			return release, true
		}
	}
	return inventory.Release{}, false
}

// NoteInstalledBefore is for an App that has lost its record, and differs from its charts as they were
// rendered. Those that run are rendered as upgrades from then on, since whatever comes next is no install.
func NoteInstalledBefore(a *work.App, steps Steps) {
	running := list.Filter(a.Bundle().Releases, func(release inventory.Release) bool {
		own := steps.Where(func(s *Step) bool { return s.Object.Manifest.Release == release.Name })
		// Hooks and Jobs may have run and gone.
		leavesTrace := own.Any(func(s *Step) bool { return !s.Object.IsHook() && !s.Object.IsRun() })
		return release.Upgrade || !leavesTrace || own.Any((*Step).Exists)
	})
	releases := &a.Draft.Record.Releases
	if releases.Charts != nil || running == nil {
		return
	}
	*releases = inventory.Releases{Output: inventory.UnknownOutput, Charts: running}
	// Releases of one name are told apart by their objects.
	for _, s := range steps.Where(func(s *Step) bool { return s.Exists() && a.Draft.Has(s.Key) }) {
		a.Draft.Edit(s.Key, func(entry *inventory.Entry) { entry.Release = s.Object.Manifest.Release })
	}
}

// NoteRunning is for an App that has lost its record, and agrees with its charts as they were rendered.
// With a change and no releases, the record would pass for one from before those were kept.
func NoteRunning(a *work.App) {
	if a.Draft.Record.Releases.Charts == nil && a.Bundle().Releases != nil {
		acceptReleases(a, true)
	}
}
