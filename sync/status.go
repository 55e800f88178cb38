package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/health"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/statestore"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	// maxText keeps a status within one screen and its record within one object.
	maxText = 2000
	// progressEvery is how often a message that only counts replicas is written.
	progressEvery = 2 * time.Second
)

// conclude works out how the App stands, and saves its record.
func (p *pass) conclude(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.stale {
		return errors.New(cmp.Or(p.fault, &fault{text: "the inventory could not be written"}).text)
	}
	if p.world.removed(p.app) && len(p.entries) == 0 {
		return p.vanish(ctx)
	}

	status := p.draft.Status
	var overall health.State
	var lasting bool
	if p.world.removed(p.app) || p.undecided() && len(p.entries) == 0 && status.Phase != inventory.Synced {
		status.Problems, status.Health = nil, inventory.Unknown
	} else {
		status.Problems, overall, lasting = p.assessHealth(ctx)
		status.Health = inventory.Health(overall.String())
	}
	p.outcome.blocked = p.blocked != nil
	if p.undecided() && (p.blocked == nil || p.blocked.phase != inventory.Suspended) {
		if p.outcome.final = true; !p.draft.Stored() {
			return nil
		}
		if status.Phase == inventory.Synced {
			status.Message = cmp.Or(p.healthMessage(status), p.pinMessage())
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
		status.Phase, status.Message, p.outcome.final = phase, message, final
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

// explainWait prefers the problem's message, which has the pod's own reason.
func (p *pass) explainWait(status *inventory.Status) string {
	if problem, found := p.awaited(status); found {
		before, _, _ := strings.Cut(p.waiting.text, p.waiting.on.String())
		return before + problem.String() + ": " + problem.Message
	}
	return p.waiting.text
}

func (p *pass) healthMessage(status inventory.Status) string {
	if len(status.Problems) == 0 {
		return ""
	}
	return status.Problems[0].String() + ": " + status.Problems[0].Message
}

func (p *pass) pinMessage() string {
	if pin := p.draft.Rollout.Pin; pin.To != "" {
		return "rolled back " + pin.Reason
	}
	return ""
}

func (p *pass) heldMessage() string {
	held := (&inventory.Record{Entries: p.sortedEntries()}).Held()
	if len(held) == 0 {
		return ""
	}
	what := "the deletion of " + held[0].String() + " is held"
	if len(held) > 1 {
		what = fmt.Sprintf("%d deletions are held, first %s", len(held), held[0].Key)
	}
	return fmt.Sprintf("%s: %s; to go ahead, run trimtab approve %s/%s", what, held[0].Hold.Reason, p.name, p.app)
}

// emptyMessage explains an empty render that looks like a mistake.
func (p *pass) emptyMessage() string {
	if len(p.target.bundle.objects) > 0 {
		return ""
	}
	empty := "the path " + p.target.app.Spec.Path + " holds no objects"
	if p.target.app.Spec.Path == "." {
		empty = p.settings.Location + " holds no objects"
	}
	switch {
	case p.heldMessage() != "" || len(p.entries) > 0 && !p.world.settled:
		return fmt.Sprintf("%s, so nothing was deleted; restore them, or to delete on purpose, run trimtab approve %s/%s", empty, p.name, p.app)
	case p.target.app.Position == "" && len(p.draft.Outputs) == 0:
		return empty + "; check the path, and that the manifests end in .yaml, .yml or .json"
	}
	return ""
}

// revision is the one that last changed the App's output.
func (p *pass) revision() string {
	if p.target != nil && p.target.pin != nil {
		return p.target.pin.Revision
	}
	if p.undecided() || p.teardown || p.world.alone && p.target == nil || p.target.seen() == p.draft.Progress.Seen {
		return p.draft.Status.Revision
	}
	return p.world.revision
}

// setStatus completes a status, and puts it in the draft with the declaration.
func (p *pass) setStatus(status inventory.Status) {
	before := p.draft.Status
	status.Revision, status.Since, status.Message = p.revision(), before.Since, truncate(status.Message)
	if status.Revision != before.Revision || status.Phase != before.Phase || status.Health != before.Health {
		status.Since = now()
		if status.Phase != inventory.Applying {
			p.addToHistory(inventory.Outcome{Revision: status.Revision, Time: status.Since, Phase: status.Phase, Health: status.Health, Message: status.Message})
		}
	}
	if !p.undecided() {
		p.draft.Progress.Seen, status.Notices = p.target.seen(), nil
	}
	if t := p.target; t != nil && !t.rendering() {
		declaration := &p.draft.Declaration
		p.draft.Terms = t.terms
		declaration.Position, declaration.Set, declaration.Path = t.app.Position, t.app.Set, t.app.Spec.Path
		if t.app.Err == nil {
			declaration.Prune = t.app.Spec.Prune
		}
		if _, err := p.world.needs(p.app); err == nil && t.app.Err == nil {
			declaration.DependsOn = strings.Join(t.app.Spec.DependsOn, ",")
		}
		if t.bundle != nil {
			if declaration.DeleteHook = t.bundle.deleteHook; p.applied {
				declaration.URL = t.bundle.address.URL()
			}
			for _, notice := range t.bundle.notices[:min(len(t.bundle.notices), limit.Listed)] {
				status.Notices = append(status.Notices, truncate(notice))
			}
		}
	}
	p.draft.Status = status
}

// safe makes text from the cluster fit to be stored and shown.
func (p *pass) safe(text string) string {
	var current *bundle
	if p.target != nil {
		current = p.target.bundle
	}
	return truncate(p.clean(current, text))
}

func truncate(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText/2]+" … "+text[len(text)-maxText/2:], "")
}

func (p *pass) markHealthyOutput() {
	outputs := p.draft.Outputs
	if p.applied && p.draft.Status.Health == inventory.Healthy && len(outputs) > 0 && !outputs[0].Healthy && outputs[0].Digest == p.target.digest {
		p.draft.Outputs = slices.Clone(outputs)
		p.draft.Outputs[0].Healthy = true
	}
}

// forgetEndings lets the views drop the endings that the stored record has, or has no use for.
func (p *pass) forgetEndings() {
	for _, s := range p.served {
		if s.err == nil {
			s.view.forgetEndings(p.owner(p.app), func(key inventory.Key) bool {
				_, wanted := p.entries[key]
				return wanted
			})
		}
	}
}

// onlyCountsChanged reports whether a write would only follow a rollout's
// progress, and one was made just now.
func (p *pass) onlyCountsChanged() bool {
	stored := p.record(p.app)
	if stored == nil || p.draft.Status.Health != inventory.Progressing || p.draft.Status.Phase != inventory.Synced || time.Since(p.savedAt) >= progressEvery {
		return false
	}
	same := p.draft
	same.Entries, same.Status.Message, same.Status.Problems = p.sortedEntries(), stored.Status.Message, stored.Status.Problems
	return sameRecord(*stored, same)
}

// vanish deletes the record of a removed App that owns nothing any more.
func (p *pass) vanish(ctx context.Context) error {
	if err := p.cluster.store.Delete(ctx, &p.draft); err != nil {
		return err
	}
	if p.requests.Differ(statestore.Requests{}, p.app) {
		_ = p.cluster.state.ForgetWishes(ctx, p.name, p.app) // at worst, a later App of this name starts suspended
	}
	if p.setRecord(p.app, nil); p.draft.Stored() {
		p.emit(Event{App: p.app, Action: Status, Detail: "removed"})
	}
	p.outcome = repose{final: true}
	return nil
}

// announce emits the events that tell a saved record from the one before.
func (p *pass) announce(before, after *inventory.Record) {
	if before == nil {
		before = &inventory.Record{}
	}
	for _, notice := range after.Status.Notices {
		if !slices.Contains(before.Status.Notices, notice) {
			p.emit(Event{App: p.app, Action: Notice, Detail: notice})
		}
	}
	wasHeld := map[inventory.Key]inventory.Hold{}
	for _, entry := range before.Held() {
		wasHeld[entry.Key] = entry.Hold
	}
	for _, entry := range after.Held() {
		if wasHeld[entry.Key] != entry.Hold {
			p.emit(Event{App: p.app, Object: entry.Key, Action: Held, Detail: entry.Hold.Reason})
		}
	}
	p.recordEvent(before, after)
	was, is := before.Status, after.Status
	if was.Since.Equal(is.Since) && was.Phase == is.Phase && was.Message == is.Message || is.Phase == inventory.Applying && is.Message == "" {
		return
	}
	event := Event{App: p.app, Action: Status, Detail: strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", is.Phase, is.Health, is.Message), ": ")}
	if is.Phase == inventory.Failed {
		event.Action, event.Detail = Failure, is.Message
	}
	p.emit(event)
}
