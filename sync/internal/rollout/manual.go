package rollout

import (
	"fmt"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// awaitSync has the change of a manual App wait until a person asks for it. A request is for the output that was there when it was heeded.
func (g Gates) awaitSync() *work.Block {
	a := g.App
	if a.Target.App.Spec.Sync != render.SyncManual || a.Draft.Record.Rollout.Allowed == a.Bundle().Digest || a.Source.Names(a.Name) {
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
	for _, o := range a.Bundle().Objects {
		switch entry, listed := desired.EntryOf(record, o.Manifest); {
		case !listed:
			added = append(added, o.Name())
		case entry.Digest != o.Digest:
			changed = append(changed, o.Name())
		}
	}
	for _, entry := range record.Entries {
		if a.Bundle().Object(entry.Key) == nil && plan.IsOrdinary(entry) && entry.Hold.Reason == "" {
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
