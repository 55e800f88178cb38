package status

import (
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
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
	case r.Declaration.By.Kind != "":
		return fmt.Sprintf("to delete %s, remove what declares it at %s from %s", r.App, r.Declaration.Position, r.Settings.Location)
	case r.Declaration.Set != "":
		return fmt.Sprintf("to delete %s, remove the folder %s from %s, or exclude it from the AppSet at %s", r.App, r.Declaration.Path, r.Settings.Location, r.Declaration.Position)
	case r.Declaration.Position != "":
		return fmt.Sprintf("to delete %s, remove its App at %s from %s", r.App, r.Declaration.Position, r.Settings.Location)
	default:
		return fmt.Sprintf("%s has no %s, so to delete %s, remove the manifests under %s there and approve, or stop the daemon first",
			r.Settings.Location, render.ConfigFile, r.App, r.Declaration.Path)
	}
}

// NoteInterruption records a delete hook that was begun for what goes on after all. It does nothing for "".
func NoteInterruption(a *work.App, hook string) {
	if hook == "" {
		return
	}
	progress := &a.Draft.Record.Progress
	progress.Interruption = inventory.Interruption{Hook: hook, Change: progress.Change}
	if b := a.Bundle(); b == nil || b.Digest != progress.Target {
		progress.Interruption.Change++
	}
}

// InterruptionNotices tell of that until the App's next change.
func InterruptionNotices(a *work.App) []string {
	progress := a.Draft.Record.Progress
	if progress.Interruption.Hook == "" || progress.Change > progress.Interruption.Change {
		return nil
	}
	return []string{"a removal is taken back, but its delete hooks, such as " + progress.Interruption.Hook + ", have been begun; what they have done is not undone"}
}
