package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// RestoredDoubt holds the deletion of what the source lacks after a restore. What protects an object
// is kept in the cluster: in its marks, in its App's record, or by its release from that. A restore
// of etcd undoes all three, and git may not have the object any more.
var RestoredDoubt = inventory.Doubt{Reason: "the cluster has lost state, as in a restore, and that may have undone what protected it", Restored: true}

// Leaving returns the entries that are not among steps, last applied first.
func Leaving(a *work.App, steps Steps) []inventory.Entry {
	wanted := make(map[inventory.Key]bool, len(steps))
	for _, s := range steps {
		wanted[s.Key] = true
	}
	var entries []inventory.Entry
	for entry := range a.Draft.All() {
		// A hook that has run for a failure stays, with its logs, for as long as the App has such hooks.
		tellsOfFailure := entry.Run.Aside() && !entry.Run.OfRemoval() && a.Target != nil && a.Target.Rendered().Bundle.HookOn(marker.Failure) != nil
		if !wanted[entry.Key] && !a.Desired.OutlastsRollback(a.Name, entry) && !tellsOfFailure {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(x, y inventory.Entry) int { return cmp.Or(y.Order.Compare(x.Order), x.Compare(y.Key)) })
	return entries
}

// MarkDoubts records, on the entries that are leaving, the reasons for a hold
// that will no longer show once the new objects and settings are recorded. It also notes the charts that leave.
func MarkDoubts(a *work.App, steps Steps) {
	returned := false
	for _, s := range steps {
		if entry := a.Draft.Entry(s.Key); entry.Doubt != (inventory.Doubt{}) && !entry.Doubt.Restored {
			entry.Doubt = inventory.Doubt{}
			a.Draft.Set(entry)
			returned = true
		}
	}
	record := &a.Draft.Record
	noteDepartures(a)
	for _, entry := range Leaving(a, steps) {
		// Once some of a large removal is taken back, the rest is weighed anew.
		if returned && !entry.Doubt.Settings && !entry.Doubt.OfProtection() {
			entry.Doubt = inventory.Doubt{}
		}
		switch doubt := a.Desired.Doubts[a.Name]; {
		case entry.Doubt.OfProtection():
		case record.Progress.Unprotected:
			entry.Doubt = RestoredDoubt
		case a.Desired.IsTeardown():
		case record.Settings != a.Source.Settings:
			entry.Doubt = inventory.Doubt{Reason: changedSetting(record.Settings, a.Source.Settings), Settings: true}
		case doubt.Lasting && entry.Doubt.Reason == "":
			entry.Doubt.Reason = doubt.Reason
		}
		a.Draft.Set(entry)
	}
	if !a.Desired.IsTeardown() {
		record.Settings = a.Source.Settings
	}
}

func changedSetting(was, is inventory.Settings) string {
	for _, setting := range []struct{ name, was, is string }{
		{"the source", was.Location, is.Location},
		{"--path", was.Path, is.Path},
		{"--dialect", cmp.Or(was.Dialect, "trimtab"), cmp.Or(is.Dialect, "trimtab")},
		{"--ref", was.Ref, is.Ref},
		{"the default namespace", was.Namespace, is.Namespace},
	} {
		if setting.was != setting.is {
			return fmt.Sprintf("it went missing when %s changed from %q to %q, not through a change in the source", setting.name, setting.was, setting.is)
		}
	}
	return "it went missing when the cluster's variables or labels, or the Configuration's Apps, changed, not through a change in the source"
}

// NoteMarks keeps with each entry what protects it in the source, where it may be
// gone before it has been applied. What the source lacks after a restore stays in doubt.
func NoteMarks(a *work.App) {
	progress := &a.Draft.Record.Progress
	for entry := range a.Draft.All() {
		declarer, mark := a.Desired.DeclaredMark(entry.Key)
		if declarer != "" && mark != entry.Mark {
			entry.Mark = mark
			a.Memory.Protects.CompareAndSwap(false, mark != "")
		}
		switch {
		case declarer == a.Name && entry.Doubt.Restored:
			entry.Doubt = inventory.Doubt{}
		case declarer != a.Name && a.Progress.Applied && progress.Unprotected && !entry.Doubt.OfProtection():
			entry.Doubt = RestoredDoubt
		}
		a.Draft.Set(entry)
	}
	if a.Progress.Applied && !a.RolledBack() {
		progress.Unprotected = false
	}
}
