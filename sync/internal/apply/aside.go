package apply

import (
	"context"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Aside runs the hooks for a failure or a removal, which are no part of any change.
type Aside struct {
	Planner *Planner
	Applier *Applier
}

// run takes some hooks as far as they can go now. Once all have succeeded, it returns neither a wait nor a fault.
func (h Aside) run(ctx context.Context, hooks *desired.Bundle, runID string) (work.Wait, *fault.Fault) {
	ap := h.Applier
	a := ap.App
	steps := ap.Reader.Resolve(ctx, hooks)
	h.Planner.LookUp(ctx, steps.Where(func(s *plan.Step) bool {
		return s.Live == nil && s.Fault == nil && a.Draft.Entry(s.Key).Run.ID != runID
	}))
	ap.Reader.NoteEndings(steps)
	p := plan.Aside(a, steps, runID)
	if f := steps.Fault(); f != nil {
		return work.Wait{}, f
	}
	for _, s := range steps {
		plan.AcceptStep(a, s)
	}
	if err := ap.Record.Save(ctx, a); err != nil {
		return work.Wait{}, fault.NewTransient(err)
	}
	before := a.Progress.Waiting
	defer func() { a.Progress.Waiting = before }()
	a.Progress.Waiting = work.Wait{}
	ap.runStages(ctx, p)
	ap.Writer.finishRuns(steps)
	if a.Progress.Waiting.Text == "" && !p.IsApplied() {
		a.Progress.Waiting.Text = "running hooks"
	}
	return a.Progress.Waiting, steps.Fault()
}

// OnFailure runs the SyncFail hooks of an App whose change has failed, and reports whether they are still under way.
func (h Aside) OnFailure(ctx context.Context) (running bool) {
	ap := h.Applier
	a := ap.App
	record := &a.Draft.Record
	wait, f := h.run(ctx, a.Bundle().Aside(marker.Failure, marker.PostSync), record.Progress.FailureRunID(a.Bundle().Digest))
	switch failure := failureOf(wait, f); {
	case failure != "":
		ap.Log.Once(event.Notice, "a SyncFail hook has failed too: "+failure)
		return false
	case f != nil:
		a.Next.Within(f.Pause(1))
	case wait.Text == "":
		return false
	}
	left := a.Timeout() - time.Since(record.Status.Since)
	if left > 0 {
		a.Next.Within(left)
	}
	return left > 0
}

// failureOf says why hooks have stopped for good, or returns "".
func failureOf(wait work.Wait, f *fault.Fault) string {
	switch {
	case f.Stops():
		return f.Text
	case wait.Hopeless:
		return wait.Text
	}
	return ""
}
