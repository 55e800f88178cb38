package sync

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// revision is the one that last changed the App's output, whether or not that runs.
func (p *pass) revision() string {
	if p.target != nil && p.target.pin != nil {
		return inventory.CommitOf(p.target.pin.Revision)
	}
	if p.keepsRevision() || p.target.seen() == p.draft.Progress.Seen {
		return p.draft.Status.Latest()
	}
	return p.world.revision
}

// keepsRevision is true where no source has spoken of the App.
func (p *pass) keepsRevision() bool {
	return p.undecided() || p.teardown || p.world.alone && p.target == nil
}

// revisions returns the revision that runs, and a later one that waits or was refused.
func (p *pass) revisions(phase inventory.Phase) (running, pending string) {
	before := p.draft.Status
	latest := p.revision()
	switch {
	case p.keepsRevision():
		return before.Revision, before.PendingRevision
	case p.target == nil && phase != inventory.Suspended:
		return latest, ""
	case p.target != nil && p.target.bundle != nil && p.draft.Progress.Target == p.target.digest &&
		(p.changed || before.Revision == latest || (p.applied || appliedWhole(&p.draft)) && !holdsChange(p.entries)):
		return latest, ""
	case before.Revision != latest:
		return before.Revision, latest
	case len(p.draft.Outputs) == 0:
		return "", latest
	}
	running = inventory.CommitOf(p.draft.Outputs[0].Revision)
	if running == latest {
		return running, ""
	}
	return running, latest
}

// holdsChange reports whether an object is known to run otherwise than its App declares, until somebody approves.
func holdsChange(entries map[inventory.Key]inventory.Entry) bool {
	for _, entry := range entries {
		if !entry.Hold.Deletes() && entry.Hold.Code != inventory.HoldMayHaveRun {
			return true
		}
	}
	return false
}

// outputName returns the name of a commit's output among those that are stored: the commit
// itself, or COMMIT+N for a later one that a chart's range or a variable has brought about.
func outputName(stored []inventory.OutputRef, commit, digest string) string {
	last := 0
	for _, o := range stored {
		other, suffix, _ := strings.Cut(o.Revision, "+")
		if other != commit {
			continue
		}
		if o.Digest == digest {
			return o.Revision
		}
		number, _ := strconv.Atoi(suffix) // the first has none
		last = max(last, number, 1)
	}
	if last == 0 {
		return commit
	}
	return fmt.Sprintf("%s+%d", commit, last+1)
}

// chart names the charts of a target's output, with their versions.
func (t *target) chart(stored []inventory.OutputRef) string {
	if t.output != nil && t.output.Charts != nil {
		return strings.Join(t.output.Charts, ", ")
	}
	if i := slices.IndexFunc(stored, func(o inventory.OutputRef) bool { return o.Digest == t.digest }); i >= 0 {
		return stored[i].Chart
	}
	return ""
}

// inputsOf returns a keyed digest of what the source has for a target, or "" if that is not known.
func (key digester) inputsOf(t *target) string {
	t = t.rendered()
	if t.output == nil || t.output.Inputs == "" {
		return ""
	}
	return key.of(t.output.Inputs)
}

// noteCause records how the App's output came about, if it is new.
func (p *pass) noteCause() {
	if p.undecided() {
		return
	}
	progress := &p.draft.Progress
	isNew := p.target.seen() != progress.Seen
	if p.target == nil || p.target.bundle == nil {
		if isNew {
			progress.Cause = ""
		}
		return
	}
	if !isNew {
		return
	}
	inputs := p.key.inputsOf(p.target)
	earlier := cmp.Or(p.lastInputs, progress.Inputs)
	progress.Inputs = inputs
	p.lastInputs = earlier
	switch outputs := p.draft.Outputs; {
	case p.target.pin != nil:
		progress.Cause = inventory.CauseRollback
	case p.world.alone, len(outputs) > 0 && outputs[0].Digest == p.target.digest:
		progress.Cause = ""
	case inputs != earlier || len(outputs) == 0:
		progress.Cause = inventory.CauseCommit
	case outputs[0].Chart != p.target.chart(outputs):
		progress.Cause = inventory.CauseChart
	default:
		progress.Cause = inventory.CauseInput
	}
}

// outcomeOf returns the entry that a status gets in the history.
func (p *pass) outcomeOf(status inventory.Status) inventory.Outcome {
	outcome := inventory.Outcome{Revision: status.Latest(), Time: status.Since, Phase: status.Phase, Health: status.Health, Message: status.Message}
	if t := p.target; t != nil && t.bundle != nil {
		outcome.Revision = outputName(p.draft.Outputs, outcome.Revision, t.digest)
		outcome.Cause = p.draft.Progress.Cause
		outcome.Chart = t.chart(p.draft.Outputs)
	}
	return outcome
}
