package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// NoteHeirs notes whether others take objects of a chart, or of a removed App that has delete hooks. What those
// hooks would clean up goes on then. For an App that is recorded, as it must be known after the objects have moved.
func NoteHeirs(a *work.App) {
	record := &a.Draft.Record
	removal := &record.Progress.Removal
	if a.Target != nil {
		*removal = inventory.Removal{}
	}
	editReleases(a, func(release *inventory.Release) { noteHeirsOf(a, release) })
	if !a.Removed() || record.Declaration.DeleteHook == "" {
		return
	}
	for entry := range a.Draft.All() {
		if heir := Claimant(a, entry.Key); heir != "" && entry.Kind != "Namespace" {
			removal.Moved = true
			removal.GoesOn = removal.GoesOn || isCarriedOnBy(a, heir)
		}
	}
}

// InterruptedHook names a delete hook that was begun for an App or a chart which goes on after all, or is "".
func InterruptedHook(a *work.App) string {
	record := &a.Draft.Record
	for _, earlier := range append(a.Givers(), record) {
		if !earlier.Progress.Removal.Since.IsZero() && !earlier.Progress.Installing && a.Target != nil {
			return earlier.Declaration.DeleteHook
		}
	}
	for _, release := range record.Releases.Charts {
		departure := release.Departure
		if !departure.Removal.Since.IsZero() && !departure.Uninstalled && (a.Bundle().HasChart(release.Name) || departure.Removal.GoesOn) {
			return release.DeleteHook
		}
	}
	return ""
}

// isCarriedOnBy reports whether an heir is the App under a new name.
func isCarriedOnBy(a *work.App, heir string) bool {
	return a.Desired.Moves.CarriesOn(heir, a.Name) || goesOnAs(a, heir)
}

// Uninstall is what delete hooks are due for: a removed App, or a chart that has left its App.
type Uninstall struct {
	// Release is "" for a whole App.
	Release string
	// Hook names one of the hooks, and Output has them all, if they are stored.
	Hook   string
	Output inventory.OutputRef
	// Removal is a copy, which Note puts back.
	Removal inventory.Removal
}

// Covers reports whether the objects of a release, or with "" those of no chart, are among those that are uninstalled.
func (u Uninstall) Covers(release string) bool { return u.Release == "" || u.Release == release }

// Note records how far the hooks have come.
func (u Uninstall) Note(a *work.App) {
	if u.Release == "" {
		a.Draft.Record.Progress.Removal = u.Removal
	}
	editReleases(a, func(release *inventory.Release) {
		if release.Name == u.Release {
			release.Departure.Removal = u.Removal
		}
	})
}

func (u Uninstall) canRun() bool { return u.Output.Hooks != "" && !u.Removal.Moved }

// uninstalls returns those that have delete hooks and do not go on elsewhere.
func uninstalls(a *work.App) (all []Uninstall) {
	record := &a.Draft.Record
	for _, release := range record.Releases.Charts {
		if departure := release.Departure; departure.Left && !a.Bundle().HasChart(release.Name) {
			output, _ := record.Output(departure.Output)
			all = append(all, Uninstall{Release: release.Name, Hook: release.DeleteHook, Output: output, Removal: departure.Removal})
		}
	}
	if a.Removed() {
		whole := Uninstall{Hook: record.Declaration.DeleteHook, Removal: record.Progress.Removal}
		if len(record.Outputs) > 0 {
			whole.Output = record.Outputs[0]
		}
		all = append(all, whole)
	}
	return list.Filter(all, func(u Uninstall) bool { return u.Hook != "" && !u.Removal.GoesOn })
}

// DueUninstalls returns those whose hooks are yet to run, the next first. All pre-delete hooks come before any post-delete one.
func DueUninstalls(a *work.App) []Uninstall {
	due := list.Filter(uninstalls(a), func(u Uninstall) bool { return u.canRun() && !u.Removal.PostDeleted })
	return slices.Concat(
		list.Filter(due, func(u Uninstall) bool { return !u.Removal.PreDeleted }),
		list.Filter(due, func(u Uninstall) bool { return u.Removal.PreDeleted }),
	)
}

// NextUninstall returns the one whose hooks are to run now. In an App that stays, none does until its change is applied whole.
func NextUninstall(a *work.App) (next Uninstall, isDue bool) {
	due := DueUninstalls(a)
	if due == nil || !a.Removed() && !a.Progress.Applied {
		return Uninstall{}, false
	}
	return due[0], true
}

// IsUninstalling reports whether delete hooks have been begun, and some are still to run.
func IsUninstalling(a *work.App) bool {
	return slices.ContainsFunc(DueUninstalls(a), func(u Uninstall) bool { return u.Removal.Underway() })
}

// PassedOverHook names a delete hook that would not have run before a deletion that is made now, or is "".
func PassedOverHook(a *work.App) string {
	_, mayRun := NextUninstall(a)
	isEnded := func(entry inventory.Entry) bool {
		return isApplied(entry) && otherClaimant(a, entry.Key) == "" && !staysInApp(a, entry.Key)
	}
	for _, u := range uninstalls(a) {
		switch {
		case u.canRun() && (mayRun || u.Removal.PreDeleted):
		case u.Release == "", slices.ContainsFunc(entriesOf(a, u.Release), isEnded):
			return u.Hook
		}
	}
	return ""
}
