package sync

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// withPins returns what the source says, with the stored outputs that stand in
// for some of it. The caller holds e.mu.
func (e *engine) withPins() statement {
	said := e.said
	said.apps = maps.Clone(said.apps)
	for name, pinned := range e.pinned {
		t := said.apps[name]
		if t == nil || t.digest != pinned.pin.From {
			continue
		}
		if !reflect.DeepEqual(pinned.app, t.app) || pinned.terms != t.terms {
			pinned = &target{app: t.app, rules: t.rules, terms: t.terms, bundle: pinned.bundle, digest: pinned.digest, pin: pinned.pin}
		}
		said.apps[name], e.pinned[name] = pinned, pinned
	}
	return said
}

// pin has a stored output stand in for an App's rendered one, or with nil no longer.
func (e *engine) pin(app string, pinned *target) {
	defer e.job.Fleet.changed(e)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.pinned[app] = pinned; pinned == nil {
		delete(e.pinned, app)
	}
	e.enforce(e.world.next(e.withPins(), e.records))
}

// rendered is the digest of what the source gives, whatever stands in for it.
func (t *target) rendered() string {
	if t.pin != nil {
		return t.pin.From
	}
	return t.digest
}

// followPin makes the world agree with the App's rollback, if it has or is asked
// for one. It reports whether this pass's target is out of date for it.
func (p *pass) followPin(ctx context.Context) (outdated bool, err error) {
	if p.target == nil || p.target.rendering() {
		return false, nil
	}
	pin := &p.draft.Rollout.Pin
	p.heedRollback()
	switch from := p.target.rendered(); {
	case pin.To == "" && p.target.pin == nil, p.target.pin != nil && *p.target.pin == *pin:
		return false, nil
	case pin.From != from && p.target.bundle == nil:
		return false, nil // a commit that cannot be rendered ends no rollback
	case pin.From != from || pin.To == from:
		*pin = inventory.Pin{}
		p.pin(p.app, nil)
		return p.target.pin != nil, nil
	}
	i := slices.IndexFunc(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Digest == pin.To })
	if i < 0 {
		return true, fmt.Errorf("the output of %s, to which it was rolled back, is no longer stored; push a change", pin.Revision)
	}
	b, err := p.restore(ctx, p.draft.Outputs[i])
	if err == nil {
		p.pin(p.app, &target{bundle: b, digest: b.digest, pin: new(*pin)})
	}
	return true, err
}

func (p *pass) heedRollback() {
	wish, asked := p.requests.Rollback(p.app)
	if !asked || wish.Time.Equal(p.draft.Rollout.Heeded.Rollback) {
		return
	}
	p.draft.Rollout.Heeded.Rollback = wish.Time
	i := slices.IndexFunc(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Digest == wish.To })
	if i < 0 || wish.From != p.target.digest && wish.From != p.draft.Rollout.Pin.To || p.draft.Rollout.Pin.To == wish.From && p.draft.Rollout.Pin.From != p.target.rendered() {
		p.emit(Event{App: p.app, Action: Notice, Detail: "the rollback " + wish.String() + " has lapsed, as the App has changed since"})
		return
	}
	p.rollBack(p.draft.Outputs[i], wish.String(), false)
}

func (p *pass) rollBack(to inventory.OutputRef, why string, automatic bool) {
	reason := truncate(fmt.Sprintf("from %s %s", p.draft.Status.Revision, why))
	p.draft.Rollout.Pin = inventory.Pin{From: p.target.rendered(), To: to.Digest, Revision: to.Revision, Reason: reason, Automatic: automatic}
	p.draft.Rollout.GaveUp = inventory.GaveUp{}
	p.emit(Event{App: p.app, Action: Notice, Detail: "rolling back to " + to.Revision + " " + reason})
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
		p.outcome.final = false
		p.again(0)
	}
}
