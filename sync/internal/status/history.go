package status

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const (
	// KeptHistory is how many outcomes, and how many repairs, a record keeps.
	KeptHistory = 10
	// briefText keeps the history a small part of a record.
	briefText = 300
)

// outcomeOf returns the entry that a status gets in the history.
func outcomeOf(a *work.App, of inventory.Status) inventory.Outcome {
	outcome := inventory.Outcome{Revision: of.Latest(), Time: of.Since, Phase: of.Phase, Health: of.Health, Message: of.Message}
	if record := &a.Draft.Record; a.Bundle() != nil {
		outcome.Revision = OutputName(record.Outputs, outcome.Revision, a.Target.Digest)
		outcome.Cause = record.Progress.Cause
		outcome.Chart = a.Target.Chart(record.Outputs)
	}
	return outcome
}

// AddToHistory puts an outcome first. It takes the place of an earlier one of
// its revision, unless either tells of something that a person or a rollback did.
func AddToHistory(a *work.App, outcome inventory.Outcome) {
	history := a.Draft.Record.History
	if runes := []rune(outcome.Message); len(runes) > briefText {
		outcome.Message = string(runes[:briefText]) + "…"
	}
	if len(history) > 0 && replaces(outcome, history[0]) {
		history = history[1:]
	}
	// A rollback that still stands after a resume is not another one.
	told := slices.ContainsFunc(history, func(o inventory.Outcome) bool { return o.Message == outcome.Message })
	if told && outcome.Message == PinMessage(a) {
		outcome.Message = ""
	}
	a.Draft.Record.History = slices.Concat([]inventory.Outcome{outcome}, history[:min(len(history), KeptHistory-1)])
}

func replaces(outcome, last inventory.Outcome) bool {
	notable := func(o inventory.Outcome) bool { return o.Phase == "" || o.Phase == inventory.Suspended }
	return last.Revision == outcome.Revision && (last.Phase == outcome.Phase || !notable(last) && !notable(outcome))
}
