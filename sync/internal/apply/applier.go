package apply

import (
	"context"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Applier takes the plan of an App's bundle as far as it can go now.
type Applier struct {
	App     *work.App
	Client  *kube.Client
	Reader  *live.Reader
	Checker *Checker
	Writer  *Writer
	News    cache.News
	Record  *storage.Record
	Outputs storage.Outputs
	Log     *eventlog.Log
	Memory  *Memory
}

// Prepare returns the fault for which none of a plan may be applied, if it has one. It writes
// nothing but the App's own namespace. drains says whether other Apps are drained for the change.
func (ap *Applier) Prepare(ctx context.Context, p *plan.Plan, drains bool) *fault.Fault {
	if f := p.Steps.Fault(); f.Stops() {
		return f
	}
	if err := ap.Writer.ensureNamespace(ctx, ap.App.Bundle(), p.Steps); err != nil {
		return &fault.Fault{Class: fault.Classify(err), Text: "creating the App's namespace: " + err.Error()}
	}
	return ap.Checker.checkChanges(ctx, p, drains)
}

// Accept records what is about to be applied, so that a crash leaves no object outside the inventory.
func (ap *Applier) Accept(ctx context.Context, p *plan.Plan) error {
	isChange := p.Progress.Change != ap.App.Draft.Record.Progress.Change
	if isChange {
		ap.Memory.changeBegan = ap.App.Started
	}
	if err := ap.Outputs.Receive(ctx, p.Steps); err != nil {
		return err
	}
	urgent, unheardOf := plan.Accept(ap.App, p)
	for _, s := range unheardOf {
		ap.Reader.WatchOf(s).ForgetEnding(s.Key) // it is that of a Job which has been pruned
	}
	// While the record cannot be written, no further change begins.
	mustSave := urgent || ap.Record.IsBehind() && (isChange || len(p.Pending) > 0)
	switch {
	case !mustSave:
		return nil
	case !isChange && ap.App.Draft.Record.Status.Phase == inventory.Pending:
		return ap.Record.Save(ctx, ap.App) // another attempt is no news, and the status has why the last one stopped
	}
	return ap.Record.SaveApplying(ctx, ap.App, ap.Reader.Notices())
}

// Apply carries out an accepted plan. Once all of it is in the cluster, it stores the bundle and sets Progress.Applied.
func (ap *Applier) Apply(ctx context.Context, p *plan.Plan) *fault.Fault {
	ap.runStages(ctx, p)
	ap.Writer.finishRuns(p.Steps)
	a := ap.App
	if f := p.Steps.Fault(); f != nil || !p.IsApplied() || a.Progress.Waiting.Text != "" {
		return f
	}
	ap.Memory.forgetChecks()
	a.Draft.Record.Rollout.Adopts = false
	if progress := &a.Draft.Record.Progress; progress.Installing {
		progress.Installing = false
		progress.Installed = progress.Change
	}
	isNew, err := ap.Outputs.Keep(ctx, a.Bundle())
	if err != nil {
		return fault.NewTransient(err)
	}
	// Whoever waited for one of its kinds or objects may now go on.
	a.Progress.Defined = a.Progress.Defined || isNew && len(a.Bundle().Kinds) > 0
	a.Progress.Applied = true
	ap.announce()
	return nil
}

// announce tells how long a change has taken, if there was one.
func (ap *Applier) announce() {
	a, memory := ap.App, ap.Memory
	if !memory.changeBegan.IsZero() {
		applied := event.Event{App: a.Name, Action: event.Applied, Took: time.Since(memory.changeBegan)}
		// A change of variables or remotes comes with no new revision.
		if a.Draft.Record.Progress.Change > 1 && a.Desired.Revision != memory.appliedRevision {
			applied.Lag = max(time.Since(a.Desired.Time), applied.Took)
		}
		ap.Log.Emit(applied)
	}
	memory.changeBegan = time.Time{}
	memory.appliedRevision = a.Desired.Revision
}
