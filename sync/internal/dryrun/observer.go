package dryrun

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
)

// Verdicts remember whether objects differ from their manifests, so that only a change of either costs a dry run.
type Verdicts map[inventory.Key]verdict

type verdict struct {
	digest, fingerprint string
	differs             bool
}

// Observe compares an App's bundle with objects that another tool may own. It brings known up to date.
func (d Differ) Observe(ctx context.Context, known Verdicts) (seen status.Observation) {
	a := d.App
	if seen.Err = whyUnusable(a, a.Target); seen.Err != nil {
		return seen
	}
	p := d.Planner.Plan(ctx, a.Bundle())
	steps := p.Steps.Where(func(s *plan.Step) bool { return !s.Object.IsHook() })
	isKnown := func(s *plan.Step) bool {
		return s.Exists() && known[s.Key].digest == s.Object.Digest && known[s.Key].fingerprint == s.Live.Fingerprint && !a.Thorough
	}
	due := steps.Where(func(s *plan.Step) bool { return s.Exists() && writes(s) && !isKnown(s) })
	trials := check(ctx, d.Checker, p, due, func(s *plan.Step, t *apply.Trial) { t.Result = d.Checker.AfterTakeOver(ctx, s, t) })
	for s, t := range trials {
		v := verdict{digest: s.Object.Digest, fingerprint: s.Live.Fingerprint, differs: t.Result == nil || !d.areSame(t.Live, t.Result)}
		// What was written between the read and the dry run looks like a difference. That write starts another pass.
		if v.differs && t.Result != nil && t.Live != nil && t.Result.ResourceVersion != t.Live.ResourceVersion {
			v = verdict{differs: known[s.Key].differs}
		}
		known[s.Key] = v
	}
	for _, s := range steps {
		if s.Fault.Is(fault.Awaited) {
			s.Fault = nil
		}
		if s.Fault == nil {
			d.note(&seen, s, s.Deferred || writes(s) && known[s.Key].differs)
		}
	}
	for _, entry := range plan.Leaving(a, p.Steps) {
		seen.Differences = append(seen.Differences, inventory.Difference{Key: entry.Key, Extra: true})
	}
	slices.SortFunc(seen.Differences, func(x, y inventory.Difference) int { return x.Compare(y.Key) })
	if f := steps.Fault(); f != nil {
		seen.Err = f.Err()
	}
	return seen
}

func (d Differ) note(seen *status.Observation, s *plan.Step, differs bool) {
	if !s.Exists() || differs {
		seen.Differences = append(seen.Differences, inventory.Difference{Key: s.Key, Missing: !s.Exists()})
	}
	result := health.Result{State: health.Progressing, Message: "it is missing"}
	if s.Exists() {
		result = d.App.Target.Judge(s.Live)
	}
	// What the other tool has applied may have secret values that the source no longer does.
	if differs && s.Object.HoldsSecrets() {
		result.Message = "it is " + result.State.String()
	}
	if result.State != health.Healthy {
		seen.Problems = append(seen.Problems, status.Problem{Key: s.Key, State: result.State, Message: result.Message})
	}
}
