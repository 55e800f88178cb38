package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

const defaultRolloutTimeout = 5 * time.Minute

// rollout is the App's rollout section, which is empty if the App is removed or not known.
func (p *pass) rollout() render.Rollout {
	if p.target == nil {
		return render.Rollout{}
	}
	return p.target.app.Spec.Rollout
}

func (p *pass) timeout() time.Duration {
	return cmp.Or(p.rollout().Timeout.Duration, defaultRolloutTimeout)
}

// judge gives a live object's health, by the App's own rule if it has one.
func (p *pass) judge(live *observed) health.Result {
	if live.custom != nil && p.target != nil {
		gvk := live.custom.GroupVersionKind()
		for i, rule := range p.target.app.Spec.Health {
			if compiled := p.target.rules[i]; compiled != nil && rule.Kind == gvk.Kind && cmp.Or(rule.Group, gvk.Group) == gvk.Group {
				return compiled.Judge(live.custom)
			}
		}
	}
	return live.health
}

var states = map[inventory.Health]health.State{inventory.Healthy: health.Healthy, inventory.Degraded: health.Degraded, inventory.Unknown: health.Unknown}

// healthOf gives an entry's health. live is nil if the object is absent.
func (p *pass) healthOf(entry inventory.Entry, live *observed) health.Result {
	switch {
	case entry.Run.Result != "":
		return health.Result{State: states[entry.Run.Result], Message: entry.Run.Message}
	case live == nil && entry.UID == "":
		return health.Result{State: health.Progressing, Message: "not created yet"}
	case live == nil:
		return health.Result{State: health.Progressing, Message: "it is missing"}
	case live.deleting:
		return health.Result{State: health.Progressing, Message: "it is being deleted"}
	}
	return p.judge(live)
}

// ailment is an object that is not healthy.
type ailment struct {
	key  inventory.Key
	live *observed
	health.Result
	// lasting is true if waiting will not help.
	lasting bool
	// patient is true for a Job, which may take as long as it needs.
	patient bool
}

// ailments judges every object that the App still wants.
func (p *pass) ailments(ctx context.Context) []ailment {
	var found []ailment
	for key, entry := range p.entries {
		if p.target != nil && p.target.bundle != nil && p.applied && !p.world.declares(p.app, key) && !p.world.outlastsRollback(p.app, entry) {
			continue
		}
		if entry.UID == "" && entry.Hold.Reason != "" || isUndone(entry) {
			continue // it is not the App's until that is approved
		}
		a := ailment{key: key, patient: entry.Run.ID != "" || kindOf(key).String() == health.JobSet}
		switch served := p.serveKey(ctx, key); {
		case served.err != nil:
			a.Result = health.Result{State: health.Unknown, Message: served.err.Error()}
		case p.fights[key].ongoing():
			a.Result = health.Result{State: health.Degraded, Message: p.fights[key].String()}
			p.again(time.Until(p.fights[key].until) + fightWindow)
		default:
			a.live = served.view.get(key)
			a.Result = p.healthOf(entry, a.live)
			if p.spent(entry) {
				a.Result = health.Result{}
			}
		}
		a.lasting = a.State >= health.Unknown
		if a.State != health.Healthy {
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b ailment) int { return a.key.Compare(b.key) })
	return found
}

// spent reports whether an entry is a run of another change, or a hook that never ran.
func (p *pass) spent(entry inventory.Entry) bool {
	return p.passedOver[entry.Key] || entry.Order[0] != 0 && entry.Order[0] != phaseDefinitions && entry.UID == "" && p.applied ||
		isHookRun(entry.Run.ID) && entry.Run.ID != hookRunID(p.draft.Progress)
}

// assessHealth gives the App's health and its worst objects. lasting is true
// if waiting will not change it.
func (p *pass) assessHealth(ctx context.Context) (problems []inventory.Problem, overall health.State, lasting bool) {
	ailments := p.ailments(ctx)
	progress := &p.draft.Progress
	if !slices.ContainsFunc(ailments, func(a ailment) bool { return !a.patient }) {
		progress.Waiting = time.Time{}
	} else if progress.Waiting.IsZero() {
		progress.Waiting = now()
	}
	timeout := p.timeout()

	p.diagnose(ctx, ailments)
	guardAilments(ctx, p, ailments)
	for i := range ailments {
		a := &ailments[i]
		if left := timeout - time.Since(progress.Waiting); !a.patient && !a.lasting && left <= 0 {
			a.State = health.Degraded
			a.lasting = true
			a.Message = fmt.Sprintf("not ready after %s: %s", timeout, a.Message)
		} else if !a.patient && !a.lasting {
			p.again(left)
		}
		overall = max(overall, a.State)
		lasting = lasting || a.lasting
	}
	// What exists and ails says more than what waits behind it.
	rank := func(a ailment) int {
		if a.live == nil && a.State == health.Progressing {
			return 0
		}
		return int(a.State)
	}
	slices.SortStableFunc(ailments, func(a, b ailment) int { return rank(b) - rank(a) })
	for _, a := range ailments[:min(len(ailments), limit.Listed)] {
		problems = append(problems, inventory.Problem{Key: a.key, Health: inventory.Health(a.State.String()), Message: p.safe(a.Message)})
	}
	return problems, overall, lasting
}
