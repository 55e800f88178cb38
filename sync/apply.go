package sync

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// apply takes a bundle as far as it can go now, and sets p.applied once all of
// it is in the cluster. It returns no steps if the bundle was refused.
func (p *pass) apply(ctx context.Context, b *bundle) ([]*step, *fault) {
	if p.draft.Progress.Lost {
		var f *fault
		p.blocked, f = p.recoverRecord(ctx, b)
		if p.blocked != nil || f != nil {
			return nil, f
		}
	}
	p.blocked = p.awaitTurn(b)
	if p.blocked != nil {
		return nil, nil
	}
	toDrain, err := p.toDrain(ctx, b)
	if err != nil {
		return nil, passingFault(err)
	}
	pl := p.plan(ctx, b)
	lost, err := p.noticeLoss(ctx, pl.steps)
	if err != nil {
		return nil, passingFault(err)
	}
	if lost {
		return p.apply(ctx, b)
	}
	// The plan lacks what that App knows, such as its runs.
	if giver := p.lateGiver(); giver != "" {
		p.waiting.text = "taking over from the App " + giver
		p.again(0)
		return nil, nil
	}
	if f := pl.fault(); f.stops() {
		return nil, f
	}
	if err := p.ensureNamespace(ctx, pl, b); err != nil {
		return nil, &fault{class: classify(err), text: "creating the App's namespace: " + err.Error()}
	}
	if f := p.checkChanges(ctx, pl, toDrain != nil); f != nil {
		return nil, f
	}
	p.blocked, err = p.awaitLinchpins(ctx, pl, toDrain != nil)
	if err != nil {
		return nil, passingFault(err)
	}
	if p.blocked != nil {
		return pl.steps, nil
	}
	if toDrain != nil {
		p.blocked = p.awaitDrain(b, toDrain)
		if p.blocked != nil {
			return nil, nil
		}
		p.asking = false
		p.draft.Rollout.Asked.Begun = true
	}
	if err := p.accept(ctx, pl); err != nil {
		return nil, passingFault(err)
	}
	p.execute(ctx, pl)
	if slices.ContainsFunc(pl.steps, func(s *step) bool { return !s.done() && !s.verb.repairs() }) || p.waiting.text != "" {
		return pl.steps, pl.fault()
	}
	if f := pl.fault(); f != nil {
		return pl.steps, f
	}
	if err := p.finish(ctx, b); err != nil {
		return pl.steps, passingFault(err)
	}
	p.applied = true
	p.announceApplied()
	p.appliedRevision = p.world.revision
	return pl.steps, nil
}

// checkChanges dry-runs the changes. A lone change is its own check, unless others are drained for it.
func (p *pass) checkChanges(ctx context.Context, pl *plan, drains bool) *fault {
	unchecked := filter(pl.steps, func(s *step) bool { return s.verb.changes() && p.checked[s.key] != s.digest })
	if !drains && len(pl.pending) == 1 && len(unchecked) == 1 && unchecked[0].verb != verbRerun && pl.fault() == nil {
		return nil
	}
	p.check(ctx, pl, unchecked, func(s *step, _ *trial) {
		p.lock.Lock()
		defer p.lock.Unlock()
		p.checked[s.key] = s.digest
	})
	// An object that could not be checked may be a bad one.
	if slices.ContainsFunc(unchecked, func(s *step) bool { return s.fault != nil && s.fault.class != awaited }) {
		return pl.fault()
	}
	return nil
}

// accept records what is about to be applied, so that a crash leaves no object
// outside the inventory.
func (p *pass) accept(ctx context.Context, pl *plan) error {
	changes := pl.progress.Change != p.draft.Progress.Change
	// While the record cannot be written, no further change begins.
	urgent := p.unsaved != nil && (changes || len(pl.pending) > 0)
	if changes {
		urgent = urgent || p.draft.Rollout.Asked.Begun
		pl.progress.Waiting = time.Time{}
		p.changeBegan = p.started
	}
	p.draft.Progress = pl.progress
	p.markDoubts(pl.steps)
	for _, s := range pl.steps {
		_, recorded := p.entries[s.key]
		if !recorded && (s.fault != nil || s.verb == verbAwait || s.verb == verbNone && (s.live == nil || s.live.owner != p.owner(p.app))) {
			continue
		}
		urgent = urgent || !recorded || s.isRunHook() && s.verb.changes()
		if !recorded && s.inherited == nil && s.view != nil {
			s.view.forgetEnding(s.key) // it is that of a Job which has been pruned
		}
		p.entries[s.key] = acceptedEntry(s, p.entryFor(s))
		if s.held() {
			p.hold(s.key, s.hold)
		}
	}
	if !urgent {
		return nil
	}
	p.setStatus(inventory.Status{Phase: inventory.Applying, Health: inventory.Progressing})
	return p.save(ctx)
}

// entryFor returns a step's entry, or the one that it begins with.
func (p *pass) entryFor(s *step) inventory.Entry {
	if entry, recorded := p.entries[s.key]; recorded {
		return entry
	}
	return *cmp.Or(s.inherited, &inventory.Entry{Adopted: s.live != nil})
}

// acceptedEntry brings an entry up to date with a step that is about to be taken.
func acceptedEntry(s *step, entry inventory.Entry) inventory.Entry {
	entry.Key = s.key
	entry.Order = s.order
	entry.Hold = standingHold(s, entry.Hold)
	entry.Rewound = false
	if s.view != nil {
		entry.Resource = s.kind.Resource
	}
	if s.verb != verbNone || s.live == nil || s.live.paused != "" || s.fault != nil {
		return entry
	}
	if s.createOnly || s.isRunHook() {
		entry.UID = s.live.uid
		entry.Digest = s.digest
	}
	s.describeData(&entry)
	return entry
}

// keptOutputs is how many outputs a record keeps: the last, and earlier healthy ones.
const keptOutputs = 4

// finish stores a bundle that has been applied whole.
func (p *pass) finish(ctx context.Context, b *bundle) error {
	clear(p.checked)
	if progress := &p.draft.Progress; progress.Installing {
		progress.Installing = false
		progress.Installed = progress.Change
	}
	chart := p.target.chart(p.draft.Outputs)
	if len(p.draft.Outputs) > 0 && p.draft.Outputs[0].Digest == b.digest {
		if p.draft.Outputs[0].Chart != chart {
			p.draft.Outputs = slices.Clone(p.draft.Outputs)
			p.draft.Outputs[0].Chart = chart
		}
		p.supersede(b)
		return nil
	}
	if len(b.objects) == 0 {
		return nil
	}
	ref := inventory.OutputRef{Digest: b.digest}
	if i := slices.IndexFunc(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Digest == b.digest }); i >= 0 {
		ref = p.draft.Outputs[i]
	} else {
		output, err := b.stored()
		if err == nil {
			ref.Parts, err = p.cluster.store.SaveOutput(ctx, p.name, p.app, output)
		}
		if err != nil {
			return err
		}
	}
	ref.Revision = outputName(p.draft.Outputs, p.revision(), b.digest)
	ref.Chart = chart
	outputs := append([]inventory.OutputRef{ref}, filter(p.draft.Outputs, func(o inventory.OutputRef) bool { return o.Healthy && o.Digest != b.digest })...)
	p.draft.Outputs = outputs[:min(len(outputs), keptOutputs)]
	p.supersede(b)
	// Whoever waited for one of its kinds or objects may now go on.
	p.defined = p.defined || len(b.kinds) > 0
	return nil
}
