package status

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// HowToRemove says what a person must do to be rid of an App that a daemon keeps.
func HowToRemove(r *inventory.Record) string {
	switch {
	case r.Status.Phase == inventory.Deleting:
		return fmt.Sprintf("it is already removing %s: see trimtab status %s", r.App, r.App)
	case r.Terms.Confined:
		return fmt.Sprintf("%s is a preview, and goes when its pull request is closed", r.App)
	case r.Terms.Home != "" && r.Terms.Owner != "":
		return fmt.Sprintf("%s is a claimed instance; first give it back with trimtab release %s %s --wait", r.App, r.Declaration.Set, r.Terms.Owner)
	case r.Terms.Home != "":
		return fmt.Sprintf("%s is an idle instance of the Pool %s; lower its minIdle", r.App, r.Declaration.Set)
	case r.Declaration.Set != "":
		return fmt.Sprintf("to delete %s, remove the folder %s from %s, or exclude it from the AppSet at %s", r.App, r.Declaration.Path, r.Settings.Location, r.Declaration.Position)
	case r.Declaration.Position != "":
		return fmt.Sprintf("to delete %s, remove its App at %s from %s", r.App, r.Declaration.Position, r.Settings.Location)
	default:
		return fmt.Sprintf("%s has no %s, so to delete %s, remove the manifests under %s there and approve, or stop the daemon first",
			r.Settings.Location, render.ConfigFile, r.App, r.Declaration.Path)
	}
}
