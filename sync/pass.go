package sync

import (
	"cmp"
	"context"
	"time"

	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// run is one attempt to bring an App closer to its target. It returns an error only if the record could not be read or written.
func (p *pass) run(ctx context.Context) error {
	a := p.app
	if err := p.load(ctx); err != nil {
		return err
	}
	if damage := a.Draft.Record.Err; damage != nil {
		p.leaveDamaged(damage)
		return nil
	}
	outdated, err := p.rollback.Follow(ctx)
	if err != nil {
		return err
	}
	if outdated {
		return p.record.Save(ctx, a) // the next pass has the right target
	}
	status.NoteCause(a)
	p.strays.Collect(ctx)

	a.Progress.Blocked = p.suspensions.Heed()
	if a.Progress.Blocked == nil {
		p.noticeLoss(ctx)
		a.Progress.Blocked = p.drain.Keep(ctx)
		if a.Progress.Blocked == nil {
			p.advance(ctx)
			p.resume(ctx) // second, so that a change that waited for the drain starts no old pod
		}
		p.repair(ctx)
	}
	if a.Progress.Blocked != nil {
		p.pruner.ForgetTaken(ctx)
	}
	return p.conclude(ctx)
}

func (p *pass) load(ctx context.Context) error {
	if err := p.record.Load(ctx, p.app); err != nil {
		return err
	}
	return p.rename.Inherit(ctx)
}

// leaveDamaged changes nothing of an App whose record cannot be read, and looks at that again later.
func (p *pass) leaveDamaged(damage error) {
	p.app.Result = work.Result{Final: true}
	p.app.Next.Within(time.Minute)
	p.record.Distrust(nil)
	p.worker.log.Once(event.Failure, damage.Error())
}

// noticeLoss comes early, since what is drained, or waits its turn, must be in the record first.
func (p *pass) noticeLoss(ctx context.Context) {
	if a := p.app; a.Bundle() != nil && (a.Draft.IsEmpty() || a.Draft.Record.Progress.Change == 0) {
		_, _ = p.losses.Notice(ctx, p.reader.Resolve(ctx, a.Bundle())) // apply looks again, and reports the error
	}
}

// advance applies and prunes, unless a failure stands: that is not tried again for every watch event.
func (p *pass) advance(ctx context.Context) {
	a, w := p.app, p.worker
	if w.fault != nil && !a.Afresh && a.Started.Before(w.applies.due) {
		a.Result.Pruning = p.last.Pruning
		a.Next.By(w.applies.due)
		return
	}
	if a.Afresh {
		w.applies.failures = 0
	}
	w.fault = p.applyAndPrune(ctx)
	if w.fault == nil {
		w.applies.failures = 0
		return
	}
	w.applies.fail(w.fault)
	a.Next.By(w.applies.due)
}

func (p *pass) applyAndPrune(ctx context.Context) *fault.Fault {
	a := p.app
	if a.Removed() {
		plan.MarkDoubts(a, nil)
		a.Progress.Blocked = p.gates.AwaitDependants()
		if a.Progress.Blocked != nil {
			return nil
		}
		return p.pruner.Prune(ctx, nil)
	}
	if a.Bundle() == nil {
		return nil
	}
	steps, f := p.apply(ctx)
	if a.Progress.Applied {
		return p.pruner.Prune(ctx, steps)
	}
	// The webhook that is in the way may be one that has left the source.
	if f.Is(fault.Transient) && f.Webhook && steps != nil {
		p.pruner.PruneWebhooks(ctx, steps)
	}
	if steps.Any((*plan.Step).Held) {
		p.pruner.ApproveChanges(ctx, steps)
	}
	return f
}

// apply plans the App's bundle, once it is its turn. It returns no steps if the bundle was refused.
func (p *pass) apply(ctx context.Context) (_ plan.Steps, f *fault.Fault) {
	a := p.app
	if a.Draft.Record.Progress.Lost {
		a.Progress.Blocked, f = p.recovery.Run(ctx)
		if a.Progress.Blocked != nil || f != nil {
			return nil, f
		}
	}
	a.Progress.Blocked = p.gates.AwaitTurn()
	if a.Progress.Blocked != nil {
		return nil, nil
	}
	toDrain, err := p.drainRequest.Apps(ctx)
	if err != nil {
		return nil, fault.NewTransient(err)
	}
	planned := p.planner.Plan(ctx, a.Bundle())
	lost, err := p.losses.Notice(ctx, planned.Steps)
	if err != nil {
		return nil, fault.NewTransient(err)
	}
	if lost {
		return p.apply(ctx)
	}
	// The plan lacks what that App knows, such as its runs.
	if giver := p.news.LateGiver(); giver != "" {
		a.Progress.Waiting.Text = "taking over from the App " + giver
		a.Next.Within(0)
		return nil, nil
	}
	return p.carryOut(ctx, planned, toDrain)
}

// carryOut checks a plan, has other Apps drained for it, records it, and applies it.
func (p *pass) carryOut(ctx context.Context, planned *plan.Plan, toDrain []string) (plan.Steps, *fault.Fault) {
	progress := &p.app.Progress
	if f := p.applier.Prepare(ctx, planned, toDrain != nil); f != nil {
		return nil, f
	}
	var err error
	progress.Blocked, err = p.checker.AwaitPrerequisites(ctx, planned, toDrain != nil)
	if err != nil {
		return nil, fault.NewTransient(err)
	}
	if progress.Blocked != nil {
		return planned.Steps, nil
	}
	if toDrain != nil {
		progress.Blocked = p.drainRequest.Await(toDrain)
	}
	if progress.Blocked != nil {
		return nil, nil
	}
	if err := p.applier.Accept(ctx, planned); err != nil {
		return nil, fault.NewTransient(err)
	}
	return planned.Steps, p.applier.Apply(ctx, planned)
}

func (p *pass) resume(ctx context.Context) {
	if a := p.app; !a.Removed() && !p.record.Stale() {
		a.Progress.Blocked = cmp.Or(p.drain.Resume(ctx), a.Progress.Blocked)
	}
}

func (p *pass) repair(ctx context.Context) {
	if p.app.Removed() || p.record.Stale() || p.app.Draft.Record.Progress.Lost {
		return
	}
	for _, failure := range p.repairer.Repair(ctx) {
		if ctx.Err() == nil && p.worker.fault == nil {
			p.worker.log.Once(event.Notice, "drift could not be repaired: "+failure)
		}
	}
}

// conclude works out how the App stands, and saves its record.
func (p *pass) conclude(ctx context.Context) error {
	a, w := p.app, p.worker
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case p.record.Stale():
		return p.record.Err()
	case a.Removed() && a.Draft.IsEmpty():
		a.Result = work.Result{Final: true}
		return p.record.Delete(ctx, a, p.news.Requests)
	}
	plan.NoteMarks(a)
	_, later := w.engine.job.turns(a)
	recorded := status.Conclude(a, status.Facts{
		Assessment:        p.inspector.Assess(ctx),
		Notices:           p.reader.Notices(),
		Fault:             w.fault,
		Attempts:          w.applies.failures,
		SavedAt:           p.record.SavedAt(),
		AwaitsPods:        a.Result.Pruning && w.holds.MayPassSoon(),
		AwaitedByClusters: later != nil,
	})
	if !recorded {
		return nil
	}
	p.rollback.IfFailed(w.fault)
	p.drainRequest.End()
	p.reader.ForgetEndings()
	return p.record.SaveStatus(ctx, a)
}
