package plan

import (
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// NoteHeirs records that others take objects of a removed App that has delete hooks. What
// those hooks would clean up goes on then, and that must be known after the objects have moved.
func NoteHeirs(a *work.App) {
	removal := &a.Draft.Record.Progress.Removal
	if a.Target != nil {
		*removal = inventory.Removal{}
	}
	if !a.Removed() || a.Draft.Record.Declaration.DeleteHook == "" {
		return
	}
	for entry := range a.Draft.All() {
		if heir := Claimant(a, entry.Key); heir != "" && entry.Kind != "Namespace" {
			removal.Moved = true
			removal.GoesOn = removal.GoesOn || a.Desired.Moves.CarriesOn(heir, a.Name) || goesOnAs(a, heir)
		}
	}
}

// AwaitsDeleteHooks reports whether the App is removed, and has delete hooks that are yet to run.
func AwaitsDeleteHooks(a *work.App) bool {
	return canRunDeleteHooks(a) && !a.Draft.Record.Progress.Removal.PostDeleted
}

func canRunDeleteHooks(a *work.App) bool {
	record := &a.Draft.Record
	removal := record.Progress.Removal
	isStored := len(record.Outputs) > 0 && record.Outputs[0].Hooks != ""
	return a.Removed() && record.Declaration.DeleteHook != "" && isStored && !removal.Moved && !removal.GoesOn
}

// PassedOverHook names a delete hook that the removal of the App would not run, or is "".
// An App that goes on needs none.
func PassedOverHook(a *work.App) string {
	if !a.Removed() || canRunDeleteHooks(a) || a.Draft.Record.Progress.Removal.GoesOn {
		return ""
	}
	return a.Draft.Record.Declaration.DeleteHook
}
