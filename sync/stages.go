package sync

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
)

// execute goes through the stages. Changes wait for their turn; repairs do not.
func (p *pass) execute(ctx context.Context, pl *plan) {
	byKey := make(map[inventory.Key]*step, len(pl.steps))
	for _, s := range pl.steps {
		byKey[s.key] = s
	}
	var blocker *step // the first of an earlier wave that is not ready
	stopped := false
	waveStart := 0
	at := 0
	for _, batch := range batches(pl.steps, func(s *step) [3]int { return s.order }) {
		if !sameWave(batch[0].order, pl.steps[waveStart].order) {
			if blocker == nil {
				blocker = p.firstUnready(pl.steps[waveStart:at])
			}
			waveStart = at
		}
		incomplete := batch[0].order[2] >= stageAdmission && slices.ContainsFunc(pl.steps[:at], func(s *step) bool { return !s.done() })
		at += len(batch)

		due := filter(batch, func(s *step) bool {
			switch {
			case s.fault != nil || !s.verb.changes():
				return s.fault == nil && s.verb.repairs()
			case blocker != nil && !stopped:
				if blocker.fault == nil { // which says more
					p.waitFor(blocker.key, p.readiness(blocker))
				}
				return false
			}
			// A new webhook must not come before what it would intercept.
			return !stopped && (!incomplete || s.live != nil) && p.dependenciesReady(ctx, s, byKey)
		})
		p.perform(ctx, due)
		stopped = stopped || p.superseded() || ctx.Err() != nil || p.stale ||
			slices.ContainsFunc(due, func(s *step) bool { return s.fault.stops() && !pl.awaitsPolicy(s) })
		if !stopped && p.unlocksChecks(pl, due) {
			stopped = true
			p.again(0)
		}
	}
	p.finishRuns(ctx, pl.steps)
}

// awaitsPolicy reports whether a step was refused by a policy that a later
// stage changes, in which case it deserves another try.
func (pl *plan) awaitsPolicy(s *step) bool {
	if s.deferred && s.fault.policy && slices.ContainsFunc(pl.steps, func(other *step) bool { return other.verb.changes() && isAdmission(other.GroupKind()) }) {
		s.fault.class = passing
	}
	return !s.fault.stops()
}

// unlocksChecks reports whether a Namespace or CRD has just been applied that
// other changes were waiting for. The next pass checks those before going on.
func (p *pass) unlocksChecks(pl *plan, applied []*step) bool {
	defined := false
	for _, s := range applied {
		if s.order[0] == phaseDefinitions && s.done() {
			defined = true
			if s.Kind != "Namespace" {
				p.definedAt = time.Now()
			}
		}
	}
	p.defined = p.defined || defined
	return defined && slices.ContainsFunc(pl.steps, func(s *step) bool { return s.deferred || s.fault != nil })
}

// superseded reports whether a newer revision has changed this App.
func (p *pass) superseded() bool {
	current := p.currentWorld()
	return current.apps[p.app] != p.target || current.known != p.world.known
}

func (p *pass) firstUnready(steps []*step) *step {
	for _, s := range steps {
		if p.readiness(s).State != health.Healthy {
			return s
		}
	}
	return nil
}

// readiness is a step's health, for what comes after it.
func (p *pass) readiness(s *step) health.Result {
	switch entry := p.entries[s.key]; {
	case !s.done():
		return health.Result{State: health.Progressing, Message: "not applied yet"}
	case s.isIdleHook(), p.passedOver[s.key]:
		return health.Result{}
	default:
		return p.healthOf(entry, s.live)
	}
}

func (p *pass) waitFor(key inventory.Key, state health.Result) {
	if state.State >= health.Unknown {
		p.waiting = waiting{fmt.Sprintf("stopped at %s: %s", key, p.safe(state.Message)), key, true}
	} else if p.waiting.text == "" {
		p.waiting = waiting{fmt.Sprintf("waiting for %s: %s", key, p.safe(state.Message)), key, false}
	}
}

func (p *pass) dependenciesReady(ctx context.Context, s *step, byKey map[inventory.Key]*step) bool {
	for _, key := range s.dependsOn {
		if dependency := byKey[key]; dependency != nil {
			if state := p.readiness(dependency); state.State != health.Healthy {
				p.waitFor(key, state)
				return false
			}
		} else if why := p.outsideDependency(ctx, key); why != "" {
			// No watch of this App sees it, so the retries must.
			s.fault = &fault{class: awaited, text: s.describe(fmt.Sprintf("waiting for %s: %s", key, p.safe(why)))}
			return false
		}
	}
	return true
}

// outsideDependency says why an object outside the App is not ready, or returns "".
func (p *pass) outsideDependency(ctx context.Context, key inventory.Key) string {
	kind, err := p.client.Kind(ctx, kindOf(key).WithVersion(""), p.started)
	if err != nil {
		return err.Error()
	}
	object, err := p.client.Get(ctx, kube.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name})
	switch {
	case err != nil:
		return err.Error()
	case object == nil:
		return "it does not exist"
	}
	return p.key.observe(kind, object).health.Message
}
