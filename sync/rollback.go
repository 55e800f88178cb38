package sync

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// followPin makes the world agree with the App's rollback, if it has or is asked
// for one. It reports whether this pass's target is out of date for it.
func (p *pass) followPin(ctx context.Context) (outdated bool, err error) {
	if p.target == nil || p.target.rendering() {
		return false, nil
	}
	p.noteUpgrade()
	if !p.carryPin() {
		p.outcome.contingent = true
		return true, nil
	}
	p.heedRollback()
	pin := &p.draft.Rollout.Pin
	stored := slices.IndexFunc(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Digest == pin.To })
	switch rendered := p.target.rendered().digest; {
	case pin.To == "" && p.target.pin == nil, p.target.pin != nil && *p.target.pin == *pin:
		return false, nil
	case pin.Replaces() != rendered && p.target.bundle == nil:
		return false, nil // a commit that cannot be rendered ends no rollback
	case pin.Replaces() != rendered || pin.To == rendered:
	case p.target.pin != nil && p.target.pin.To == pin.To:
		p.pin(p.app, &target{bundle: p.target.bundle, digest: pin.To, pin: new(*pin)})
		return true, nil
	case stored < 0:
		p.draft.Progress.Lost = true
	default:
		b, err := p.restore(ctx, p.draft.Outputs[stored])
		if err == nil {
			p.pin(p.app, &target{bundle: b, digest: b.digest, pin: new(*pin)})
		}
		if !kube.Absent(err) {
			return true, err
		}
		// Without the output that it went back to, what runs is all that is known.
		p.draft.Progress.Lost = true
		p.draft.Outputs = slices.Delete(slices.Clone(p.draft.Outputs), stored, stored+1)
	}
	*pin = inventory.Pin{}
	p.pin(p.app, nil)
	return p.target.pin != nil, nil
}

// carryPin keeps a rollback standing over a change of the App's output that no commit
// made, or that only moved objects. It returns false if that cannot be told yet.
func (p *pass) carryPin() (decided bool) {
	pin := &p.draft.Rollout.Pin
	rendered := p.target.rendered()
	inputs := p.key.inputsOf(rendered)
	if pin.To == "" || inputs == "" || rendered.bundle == nil {
		return true
	}
	if rendered.digest == pin.Replaces() {
		pin.Inputs = inputs
		if pin.Objects == "" {
			pin.Objects = joinMarks(marksOf(rendered))
		}
		return true
	}
	shift := p.world.shiftOf(p.app, *pin, p.givers(p.world, p.app))
	if inputs != pin.Inputs && (pin.Objects == "" || shift.changed || shift.dropped) {
		// An App that is still being rendered may have taken what is missing.
		return shift.changed || !p.world.rendering
	}
	maps.Copy(shift.moved, marksOf(rendered))
	pin.Later = rendered.digest
	pin.Inputs = inputs
	pin.Objects = joinMarks(shift.moved)
	return true
}

func (p *pass) heedRollback() {
	wish, asked := p.requests.Rollback(p.app)
	if !asked || wish.Time.Equal(p.draft.Rollout.Heeded.Rollback) {
		return
	}
	p.draft.Rollout.Heeded.Rollback = wish.Time
	p.grantRollback(wish)
}

// grantRollback starts a rollback, unless the App has changed since it was asked for.
func (p *pass) grantRollback(wish state.Wish) {
	i := slices.IndexFunc(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Digest == wish.To })
	// Only a restore takes away the output to go back to, and leaves the one to go back from.
	if i < 0 && wish.From == p.target.digest && p.draft.Progress.Change > 0 && p.draft.Progress.Target != wish.From {
		p.draft.Progress.Lost = true
		return
	}
	if i < 0 || wish.From != p.target.digest && wish.From != p.draft.Rollout.Pin.To || p.draft.Rollout.Pin.To == wish.From && p.draft.Rollout.Pin.Replaces() != p.target.rendered().digest {
		p.emit(event.Event{App: p.app, Action: event.Notice, Detail: "the rollback " + wish.String() + " has lapsed, as the App has changed since"})
		return
	}
	p.rollBack(p.draft.Outputs[i], wish.String(), false)
}

func (p *pass) rollBack(to inventory.OutputRef, why string, automatic bool) {
	reason := truncate(fmt.Sprintf("from %s %s", p.draft.Status.Latest(), why))
	rendered := p.target.rendered()
	p.draft.Rollout.Pin = inventory.Pin{
		From: rendered.digest, To: to.Digest, Revision: to.Revision, Reason: reason, Automatic: automatic,
		Inputs: p.key.inputsOf(rendered), Objects: joinMarks(marksOf(rendered)),
	}
	p.draft.Rollout.GaveUp = inventory.GaveUp{}
	p.draft.Progress.LostRollback = false
	p.emit(event.Event{App: p.app, Action: event.Notice, Detail: "rolling back to " + to.Revision + " " + reason})
}

// rollBackIfFailed gives up a change that has been begun and will not become
// healthy. An outage is no such failure, and neither is the later illness of an
// output that has been healthy.
func (p *pass) rollBackIfFailed() {
	status, outputs := p.draft.Status, p.draft.Outputs
	if !p.rollout().AutoRollback || !p.draft.Progress.Stuck || p.blocked != nil || p.target.pin != nil || p.draft.Progress.Target != p.target.digest ||
		status.Health != inventory.Degraded && !p.fault.stops() ||
		slices.ContainsFunc(outputs, func(o inventory.OutputRef) bool { return o.Healthy && o.Digest == p.target.digest }) {
		return
	}
	if to, err := p.draft.RollbackTarget(""); err == nil {
		p.rollBack(to, "automatically: "+status.Message, true)
		p.again(0)
	}
}
