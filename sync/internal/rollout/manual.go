package rollout

import (
	"fmt"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// NoteAllowed records what a request for a sync is for: that which is there when it is heeded.
// Whatever has changed since is allowed no more, and is a change like any other should it come back.
func NoteAllowed(a *work.App) {
	if a.Bundle() == nil || a.Source.Observes {
		return
	}
	present := inventory.Allowed{Output: a.Bundle().Digest, Declaration: a.Source.DeclarationDigest(a.Target), Children: a.Target.ChildrenDigest()}
	allowed := &a.Draft.Record.Rollout.Allowed
	if a.Progress.SyncAsked {
		*allowed = present
	}
	if a.Source.Names(a.Name) {
		allowed.Children = present.Children // the command itself leaves them alone
	}
	if allowed.Output != present.Output {
		allowed.Output = ""
	}
	if allowed.Declaration != present.Declaration {
		allowed.Declaration = ""
	}
	if allowed.Children != present.Children {
		allowed.Children = ""
	}
}

// awaitSync has the change of a manual App wait until a person asks for it.
func (g Gates) awaitSync() *work.Block {
	a := g.App
	if a.Target.App.Spec.Sync != render.SyncManual || a.Draft.Record.Rollout.Allowed.Output != "" || a.Source.Names(a.Name) {
		return nil
	}
	summary := summarise(a)
	if summary == "" {
		return nil
	}
	const format = "a change waits, which would %s; trimtab diff shows it, and trimtab sync %s/%s applies it"
	return work.AwaitPerson(fmt.Sprintf(format, summary, a.Source.Name, a.Name))
}

// summarise says what the App's bundle has otherwise than its record. It is "" if that is nothing.
func summarise(a *work.App) string {
	var added, changed, removed []string
	record := a.Draft.Current()
	if old := a.Records.Record(a.Desired.Moves.Renamed[a.Name]); old != nil && len(record.Entries) == 0 {
		record = old
	}
	for _, o := range a.Bundle().Objects {
		switch entry, listed := desired.EntryOf(record, o.Manifest); {
		case !listed:
			added = append(added, o.Name())
		case entry.Digest != o.Digest:
			changed = append(changed, o.Name())
		}
	}
	for _, entry := range record.Entries {
		// Under an earlier name, a deletion is held only until this change has been applied.
		awaitsApproval := entry.Hold.Reason != "" && entry.Hold.Code != inventory.HoldUnreplaced
		if a.Bundle().Object(entry.Key) == nil && plan.IsOrdinary(entry) && !awaitsApproval {
			removed = append(removed, entry.Kind+" "+entry.Name)
		}
	}
	verbs := []string{"remove ", "change ", "add "}
	if record.Rollout.Adopts {
		verbs[2] = "adopt or add "
	}
	var parts []string
	for i, names := range [][]string{removed, changed, added} {
		if names != nil {
			parts = append(parts, verbs[i]+wording.FirstFew(names))
		}
	}
	return strings.Join(parts, "; ")
}
