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

// course is how far a pass has come through the steps of a plan.
type course struct {
	plan  *plan.Plan
	byKey map[inventory.Key]*plan.Step
	// at is the index of the next step, and waveStart that of the first of its wave.
	at, waveStart int
	// blocker is the first step of an earlier wave that is not ready.
	blocker *plan.Step
	// stopped is true once no further change may be made.
	stopped bool
}

// runStages goes through a plan stage by stage. Changes wait for their turn; repairs do not.
func (ap *Applier) runStages(ctx context.Context, p *plan.Plan) {
	c := &course{plan: p, byKey: make(map[inventory.Key]*plan.Step, len(p.Steps))}
	for _, s := range p.Steps {
		c.byKey[s.Key] = s
	}
	phases := p.Steps.Phases()
	for _, phase := range phases {
		for _, stage := range plan.Steps(phase).Stages() {
			due := ap.dueIn(ctx, c, stage)
			ap.Writer.moveAhead(ctx, due, p.Steps)
			ap.Writer.perform(ctx, due)
			c.at += len(stage)
			c.stopped = c.stopped || ap.stopsAfter(ctx, p, due)
		}
		ap.Writer.deleteHooks(ctx, plan.Spent(ap.App, phase, p.Steps))
		c.stopped = c.stopped || plan.PassPhase(ap.App, phase, p.Steps[:c.at])
	}
	// Some hooks of Argo CD stay until the whole change is over.
	for _, phase := range phases {
		ap.Writer.deleteHooks(ctx, plan.Spent(ap.App, phase, p.Steps).Where(func(s *plan.Step) bool { return !s.Object.Hook.Helm }))
	}
}

// dueIn returns the steps of the next stage that may be performed now.
func (ap *Applier) dueIn(ctx context.Context, c *course, stage plan.Steps) (due plan.Steps) {
	earlier := c.plan.Steps[:c.at]
	order := stage[0].Order()
	if !order.SameWave(c.plan.Steps[c.waveStart].Order()) {
		if c.blocker == nil {
			c.blocker = plan.FirstUnready(ap.App, earlier[c.waveStart:])
		}
		c.waveStart = c.at
	}
	// A new webhook must not come before what it would intercept.
	tooEarly := order.Stage() >= desired.StageAdmission && earlier.Any(func(s *plan.Step) bool { return !s.Done() })
	for _, s := range stage {
		blocker := c.blocker
		if s.Object.IsHook() && s.Object.Hook.Helm && s.Verb.Changes() {
			blocker = plan.Blocker(ap.App, earlier, s)
		}
		switch {
		case s.Fault != nil:
		case s.Verb.Repairs():
			due = append(due, s)
		case !s.Verb.Changes(), c.stopped:
		case s.Idle && s.Verb == plan.Relabel:
			due = append(due, s)
		case blocker != nil && blocker.Fault == nil:
			plan.WaitFor(ap.App, blocker.Key, plan.Readiness(ap.App, blocker))
		case blocker != nil, tooEarly && s.Live == nil:
		case ap.dependenciesReady(ctx, s, c.byKey):
			due = append(due, s)
		}
	}
	return due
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
