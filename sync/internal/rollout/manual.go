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

// awaitSync has the change of a manual App wait until a person asks for it. A request is for the output that was there when it was heeded.
func (g Gates) awaitSync() *work.Block {
	a := g.App
	allowed := &a.Draft.Record.Rollout.Allowed
	if *allowed != a.Bundle().Digest {
		*allowed = "" // should that output come back, it is a change like any other
	}
	if a.Target.App.Spec.Sync != render.SyncManual || *allowed != "" || a.Source.Names(a.Name) {
		return nil
	}
	summary := summarise(a)
	if summary == "" {
		return nil
	}
	const format = "a change waits, which would %s; trimtab diff shows it, and trimtab sync %s/%s applies it"
	return g.awaitPerson(fmt.Sprintf(format, summary, a.Source.Name, a.Name))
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
	var parts []string
	for i, names := range [][]string{removed, changed, added} {
		if names != nil {
			parts = append(parts, []string{"remove ", "change ", "add "}[i]+wording.FirstFew(names))
		}
	}
	return strings.Join(parts, "; ")
}
