package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// podTemplates are the fields whose change is disruptive by default.
var podTemplates = []string{"/spec/template", "/spec/jobTemplate/spec/template"}

// toDrain returns the Apps that must be drained before a bundle is begun.
func (p *pass) toDrain(ctx context.Context, b *bundle) ([]string, error) {
	if p.rollout().Strategy != render.PauseAndDrain || p.draft.Progress.Target == b.digest {
		return nil, nil
	}
	var running []string
	for _, name := range p.world.neededBy(p.app) {
		if record := p.record(name); record != nil && (len(record.Entries) > 0 || record.Err != nil) {
			running = append(running, name)
		}
		// A dependant that is renamed still runs under its old name.
		for _, giver := range p.givers(p.world, name) {
			if p.world.removed(giver.App) && !slices.Contains(running, giver.App) {
				running = append(running, giver.App)
			}
		}
	}
	if running == nil {
		return nil, nil
	}
	disruptive, err := p.isDisruptive(ctx, b)
	if err != nil || !disruptive && !p.draft.Rollout.Asked.Begun {
		return nil, err
	}
	return running, nil
}

// isDisruptive compares a bundle with what runs: the App's own last output, and
// the objects that it takes from other Apps.
func (p *pass) isDisruptive(ctx context.Context, b *bundle) (bool, error) {
	var running []*object
	switch {
	case len(p.draft.Outputs) > 0:
		if err := p.loadStored(ctx); err != nil {
			return false, err
		}
		running = p.stored.objects
	case p.draft.Progress.LostAt != "":
		return true, nil // what runs is not known
	}
	for _, giver := range p.givers(p.world, p.app) {
		if len(giver.Outputs) == 0 {
			continue
		}
		theirs, err := p.restore(ctx, giver.Outputs[0])
		if err != nil {
			return false, err
		}
		running = slices.Concat(running, filter(theirs.objects, func(o *object) bool { return p.world.takerOf(giver.App, keyOf(o.Object, true)) == p.app }))
	}
	return disrupts(running, b, p.rollout().PauseOn), nil
}

// disrupts reports whether any of the fields changes, or goes with its object.
func disrupts(before []*object, after *bundle, pointers []string) bool {
	if pointers == nil {
		pointers = podTemplates
	}
	next := map[inventory.Key]*object{}
	for _, o := range after.objects {
		next[keyOf(o.Object, true)] = o
	}
	return slices.ContainsFunc(before, func(was *object) bool {
		is := next[keyOf(was.Object, true)]
		content := map[string]any{}
		if was.isRunHook() || is != nil && is.digest == was.digest {
			return false
		}
		if is != nil {
			content = is.Content().Object
		}
		return fields.DifferAt(was.Content().Object, content, pointers)
	})
}

// awaitDrain asks the Apps to drain, and returns nil once the change may begin.
// They learn of the request from the record, so nothing is drained before it is stored.
func (p *pass) awaitDrain(b *bundle, apps []string) *blockage {
	asked := &p.draft.Rollout.Asked
	if i := slices.IndexFunc(apps, func(name string) bool { return !p.covers(name) }); i >= 0 {
		return &blockage{inventory.Failed, "the App " + apps[i] + " must be drained first, which --app rules out", true}
	}
	if asked.ID == "" {
		asked.ID = fmt.Sprint(p.app, "@", time.Now().UnixNano())
		asked.Since = now()
	}
	asked.Apps = apps
	p.asking = true
	i := slices.IndexFunc(apps, func(name string) bool {
		record := p.record(name)
		return record != nil && !slices.Contains(record.Rollout.DrainedFor, asked.ID)
	})
	left := p.timeout() - time.Since(asked.Since)
	switch {
	case i < 0:
		return nil
	case left > 0:
		p.again(left)
		return &blockage{inventory.Applying, "waiting for the App " + apps[i] + " to drain", false}
	}
	straggler := fmt.Sprintf("the App %s did not drain within %s (%s)", apps[i], p.timeout(), cmp.Or(p.record(apps[i]), &inventory.Record{}).Status.Message)
	if p.rollout().AllowDataLoss {
		p.emit(event.Event{App: p.app, Action: event.Notice, Detail: straggler + "; going on, as allowDataLoss is set"})
		return nil
	}
	p.asking = false
	p.draft.Rollout.GaveUp = inventory.GaveUp{Digest: b.digest, Reason: truncate(fmt.Sprintf(
		"%s, so the change was not applied; to try again, run trimtab resume %s/%s, or set rollout.allowDataLoss", straggler, p.name, p.app))}
	return &blockage{inventory.Failed, p.draft.Rollout.GaveUp.Reason, true}
}

// endDrain lets the others go once the change is healthy, or will not be begun.
func (p *pass) endDrain() {
	asked, status := p.draft.Rollout.Asked, p.draft.Status
	switch {
	case asked.ID == "" || p.undecided() || p.asking && !asked.Begun || p.awaitsSuccessor():
	case !asked.Begun, p.world.removed(p.app),
		!p.asking && appliedWhole(&p.draft) && status.Health == inventory.Healthy && status.Phase != inventory.Drained:
		p.draft.Rollout.Asked = inventory.DrainRequest{}
	case !p.draft.Progress.Stuck:
		p.outcome.final = false
	}
}
