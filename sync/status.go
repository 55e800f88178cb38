package sync

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/inventory"
)

// conclude works out how the App stands, and saves its record.
func (p *pass) conclude(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.stale {
		return p.recordErr
	}
	if p.world.removed(p.app) && len(p.entries) == 0 {
		return p.vanish(ctx)
	}

	p.noteMarks()
	status := p.draft.Status
	var overall health.State
	var lasting bool
	if p.world.removed(p.app) || p.undecided() && len(p.entries) == 0 && status.Phase != inventory.Synced {
		status.Problems = nil
		status.Health = inventory.Unknown
	} else {
		status.Problems, overall, lasting = p.assessHealth(ctx)
		status.Health = inventory.Health(overall.String())
	}
	p.outcome.blocked = p.blocked != nil
	if p.undecided() && (p.blocked == nil || p.blocked.phase != inventory.Suspended) {
		p.outcome.final = true
		if !p.draft.Stored() {
			return nil
		}
		if status.Phase == inventory.Synced {
			status.Message = cmp.Or(p.healthMessage(status), p.pinMessage())
		}
		if status.Phase == inventory.Suspended && !p.world.known {
			status.Phase = inventory.Pending
			status.Message = "it has been resumed, and waits until the source can be read"
		}
	} else {
		p.decideStatus(&status, lasting)
	}
	p.setStatus(status)
	p.markHealthyOutput()
	p.rollBackIfFailed()
	p.endDrain()
	p.forgetEndings()
	if p.onlyCountsChanged() {
		p.again(progressEvery - time.Since(p.savedAt))
		return nil
	}
	return cmp.Or(ctx.Err(), p.save(ctx))
}

// undecided is true while nothing is known of what the App should be, and its
// phase stays as it was.
func (p *pass) undecided() bool { return !p.world.known || p.target != nil && p.target.rendering() }

func (p *pass) decideStatus(status *inventory.Status, lastingAilment bool) {
	p.outcome.contingent = p.fault != nil && (p.fault.class == awaited || p.fault.class == contested)
	working := inventory.Applying
	if p.world.removed(p.app) {
		working = inventory.Deleting
	}
	set := func(phase inventory.Phase, message string, final bool) {
		status.Phase = phase
		status.Message = message
		p.outcome.final = final
	}
	switch tired := p.attempts >= quickAttempts; {
	case p.blocked != nil && p.target != nil && p.target.err != nil:
		set(p.blocked.phase, p.blocked.message+"; it also cannot be rendered: "+p.target.err.Error(), p.blocked.final)
	case p.blocked != nil:
		set(p.blocked.phase, p.blocked.message, p.blocked.final)
	case p.target != nil && p.target.err != nil:
		set(inventory.Failed, p.target.err.Error(), true)
	case p.fault.stops(), p.fault != nil && p.fault.class == passing && (tired || status.Phase == inventory.Failed && p.sameOutput()):
		set(inventory.Failed, p.fault.text, p.fault.stops() || tired)
	case p.waiting.hopeless, p.waiting.text != "" && !p.applied && lastingAilment && p.timedOut(status):
		set(inventory.Failed, p.explainWait(status), true)
	case p.waiting.text != "" && (p.fault == nil || p.fault.class == awaited):
		set(working, p.explainWait(status), false)
	case p.fault != nil && p.fault.class == awaited:
		set(inventory.Pending, p.fault.text, tired && !p.awaitsOwnKinds())
	case p.fault != nil:
		set(working, p.fault.text, false)
	case p.world.removed(p.app):
		set(inventory.Deleting, cmp.Or(p.heldMessage(), p.lingering), !p.dying)
	case !p.applied:
		set(inventory.Applying, "", false)
	case p.emptyMessage() != "":
		set(inventory.Failed, p.emptyMessage(), true)
	default:
		_, later := p.peers()
		settling := (p.wait || later != nil) && (status.Health != inventory.Healthy && !lastingAilment || p.dying || p.awaitsPods())
		set(inventory.Synced, cmp.Or(p.healthMessage(*status), p.pinMessage(), p.heldMessage(), p.lingering), !settling)
	}
	p.draft.Progress.Stuck = status.Phase == inventory.Synced && lastingAilment ||
		p.outcome.final && slices.Contains([]inventory.Phase{inventory.Failed, inventory.Pending, inventory.Suspended}, status.Phase)
	if status.Phase != inventory.Synced && len(p.entries) == 0 {
		status.Health = inventory.Unknown
	} else if status.Phase == inventory.Applying && status.Health == inventory.Healthy {
		status.Health = inventory.Progressing
	}
}

// awaitsOwnKinds is true while a busy server may yet come to serve the App's own CRDs.
func (p *pass) awaitsOwnKinds() bool {
	return p.target != nil && p.target.bundle != nil && len(p.target.bundle.kinds) > 0 && time.Since(p.savedAt) < 30*time.Second
}

// awaitsPods is true for the first rechecks of a hold that passes by itself,
// which a one-shot that waits should see through.
func (p *pass) awaitsPods() bool {
	return !p.recheckAt.IsZero() && p.outcome.pruning && p.rechecks <= 3
}

func (p *pass) sameOutput() bool { return p.target != nil && p.target.digest == p.draft.Progress.Seen }

// awaited returns the problem of the object that the App is waiting for.
func (p *pass) awaited(status *inventory.Status) (inventory.Problem, bool) {
	i := slices.IndexFunc(status.Problems, func(problem inventory.Problem) bool { return problem.Key == p.waiting.on })
	if i < 0 {
		return inventory.Problem{}, false
	}
	return status.Problems[i], true
}

func (p *pass) timedOut(status *inventory.Status) bool {
	problem, found := p.awaited(status)
	return found && problem.Health == inventory.Degraded
}

// setStatus completes a status, and puts it in the draft with the declaration.
func (p *pass) setStatus(status inventory.Status) {
	before := p.draft.Status
	isNew := !p.undecided() && p.target != nil && p.target.bundle != nil && !p.sameOutput()
	status.Revision, status.PendingRevision = p.revisions(status.Phase)
	status.Since = before.Since
	status.Message = truncate(status.Message)
	if isNew || status.Latest() != before.Latest() || status.Phase != before.Phase || status.Health != before.Health {
		status.Since = now()
		if status.Phase != inventory.Applying {
			p.addToHistory(p.outcomeOf(status))
		}
	}
	if !p.undecided() {
		p.draft.Progress.Seen = p.target.seen()
		status.Notices = watchNotices(p.served)
	}
	if t := p.target; t != nil && !t.rendering() {
		declaration := &p.draft.Declaration
		p.draft.Terms = t.terms
		declaration.Position = t.app.Position
		declaration.Set = t.app.Set
		declaration.Path = t.app.Spec.Path
		if t.app.Err == nil {
			declaration.Prune = t.app.Spec.Prune
		}
		if _, err := p.world.needs(p.app); err == nil && t.app.Err == nil {
			declaration.DependsOn = strings.Join(t.app.Spec.DependsOn, ",")
		}
		if t.bundle != nil {
			p.lastInputs = p.key.inputsOf(t)
			if t.pin == nil {
				p.draft.Basis = t.basis
			}
			declaration.DeleteHook = t.bundle.deleteHook
			if p.applied {
				declaration.URL = t.bundle.address.URL()
			}
			for _, notice := range t.bundle.notices[:min(len(t.bundle.notices), limit.Listed)] {
				status.Notices = append(status.Notices, truncate(notice))
			}
		}
	}
	p.draft.Status = status
}

func (p *pass) markHealthyOutput() {
	if p.applied && p.draft.Status.Health == inventory.Healthy {
		p.earlierSecrets = nil
	}
	outputs := p.draft.Outputs
	if p.applied && p.draft.Status.Health == inventory.Healthy && len(outputs) > 0 && !outputs[0].Healthy && outputs[0].Digest == p.target.digest && !holdsChange(p.entries) {
		p.draft.Outputs = slices.Clone(outputs)
		p.draft.Outputs[0].Healthy = true
	}
}
