package apply

import (
	"context"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// runStages goes through a plan stage by stage. Changes wait for their turn; repairs do not.
func (ap *Applier) runStages(ctx context.Context, p *plan.Plan) {
	byKey := make(map[inventory.Key]*plan.Step, len(p.Steps))
	for _, s := range p.Steps {
		byKey[s.Key] = s
	}
	var blocker *plan.Step // the first of an earlier wave that is not ready
	var stopped bool
	var waveStart, at int
	for _, stage := range p.Steps.Stages() {
		order := stage[0].Order()
		if !order.SameWave(p.Steps[waveStart].Order()) {
			if blocker == nil {
				blocker = plan.FirstUnready(ap.App, p.Steps[waveStart:at])
			}
			waveStart = at
		}
		// A new webhook must not come before what it would intercept.
		tooEarly := order.Stage() >= desired.StageAdmission && p.Steps[:at].Any(func(s *plan.Step) bool { return !s.Done() })
		at += len(stage)

		var due plan.Steps
		for _, s := range stage {
			switch {
			case s.Fault != nil:
			case s.Verb.Repairs():
				due = append(due, s)
			case !s.Verb.Changes(), stopped:
			case blocker != nil && blocker.Fault == nil:
				plan.WaitFor(ap.App, blocker.Key, plan.Readiness(ap.App, blocker))
			case blocker != nil, tooEarly && s.Live == nil:
			case ap.dependenciesReady(ctx, s, byKey):
				due = append(due, s)
			}
		}
		ap.Writer.perform(ctx, due)
		stopped = stopped || ap.stopsAfter(ctx, p, due)
	}
}

// stopsAfter reports whether the stage that has just been performed is the last with changes in this pass.
func (ap *Applier) stopsAfter(ctx context.Context, p *plan.Plan, performed plan.Steps) bool {
	if ap.News.Superseded() || ctx.Err() != nil || ap.Record.Stale() {
		return true
	}
	// A step that was refused by a policy which a later stage changes deserves another try.
	changesAdmission := func(s *plan.Step) bool { return s.Verb.Changes() && desired.IsAdmission(s.Key.GroupKind()) }
	for _, s := range performed {
		if s.Fault.Stops() && s.Deferred && s.Fault.Policy && p.Steps.Any(changesAdmission) {
			s.Fault.Class = fault.Transient
		}
		if s.Fault.Stops() {
			return true
		}
	}
	defined := performed.Where(func(s *plan.Step) bool { return s.IsDefinition() && s.Done() })
	if defined == nil {
		return false
	}
	ap.App.Progress.Defined = true
	if defined.Any(func(s *plan.Step) bool { return s.Key.Kind != "Namespace" }) {
		ap.Memory.definedAt = time.Now()
	}
	// The changes that were waiting for a Namespace or CRD are checked, by the next pass, before any is applied.
	unchecked := p.Steps.Any(func(s *plan.Step) bool { return s.Deferred || s.Fault != nil })
	if unchecked {
		ap.App.Next.Within(0)
	}
	return unchecked
}

func (ap *Applier) dependenciesReady(ctx context.Context, s *plan.Step, byKey map[inventory.Key]*plan.Step) bool {
	for _, key := range s.Object.DependsOn {
		if dependency := byKey[key]; dependency != nil {
			if result := plan.Readiness(ap.App, dependency); result.State != health.Healthy {
				plan.WaitFor(ap.App, key, result)
				return false
			}
		} else if why := ap.outsideDependency(ctx, key); why != "" {
			// No watch of this App sees it, so the retries must.
			s.Fault = &fault.Fault{Class: fault.Awaited, Text: s.Describe(fmt.Sprintf("waiting for %s: %s", key, ap.App.Safe(why)))}
			return false
		}
	}
	return true
}

// outsideDependency says why an object outside the App is not ready, or returns "".
func (ap *Applier) outsideDependency(ctx context.Context, key inventory.Key) string {
	kind, err := ap.Client.Kind(ctx, key.GroupKind().WithVersion(""), ap.App.Started)
	if err != nil {
		return err.Error()
	}
	object, err := ap.Client.Get(ctx, kube.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name})
	switch {
	case err != nil:
		return err.Error()
	case object == nil:
		return "it does not exist"
	}
	return ap.Reader.Observe(kind, object).Health.Message
}
