package sync

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	keptHistory = 10
	// briefText keeps the history a small part of a record.
	briefText = 300
)

// addToHistory puts an outcome first. It takes the place of an earlier one of
// its revision, unless either tells of something that a person or a rollback did.
func (p *pass) addToHistory(outcome inventory.Outcome) {
	history := p.draft.History
	if runes := []rune(outcome.Message); len(runes) > briefText {
		outcome.Message = string(runes[:briefText]) + "…"
	}
	notable := func(o inventory.Outcome) bool { return o.Phase == "" || o.Phase == inventory.Suspended }
	if len(history) > 0 && history[0].Revision == outcome.Revision && (history[0].Phase == outcome.Phase || !notable(history[0]) && !notable(outcome)) {
		history = history[1:]
	}
	// A rollback that still stands after a resume is not another one.
	if pin := p.pinMessage(); outcome.Message == pin && slices.ContainsFunc(history, func(o inventory.Outcome) bool { return o.Message == pin }) {
		outcome.Message = ""
	}
	p.draft.History = slices.Concat([]inventory.Outcome{outcome}, history[:min(len(history), keptHistory-1)])
}
