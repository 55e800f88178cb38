package plan

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Blocker returns the first of the steps before it that a hook of Helm's must wait for, or nil. It waits
// for every hook to end. The App's other objects need only be applied, except for a test or with helm.wait.
func Blocker(a *work.App, earlier Steps, hook *Step) *Step {
	helm := hook.Bundle.Spec.Helm
	awaitsHealth := hook.Order().Phase() == int(marker.Test) || helm != nil && helm.Wait
	for _, s := range earlier {
		awaited := awaitsHealth || s.Object.IsHook() || s.IsDefinition()
		if !s.Done() || awaited && Readiness(a, s).State != health.Healthy {
			return s
		}
	}
	return nil
}

// Spent returns the hooks of one phase whose delete policy has come into force, in the order in which they go.
func Spent(a *work.App, phase, all Steps) (spent Steps) {
	stateOf := func(s *Step) health.State { return Readiness(a, s).State }
	isUnfinished := func(s *Step) bool { return !s.Done() || s.Object.IsHook() && stateOf(s) != health.Healthy }
	helms := phase.Where(func(s *Step) bool { return s.Object.Hook.Helm })
	failed := helms.Any(func(s *Step) bool { return stateOf(s) >= health.Unknown || s.Fault.Stops() })
	for _, s := range phase {
		hook := s.Object.Hook
		if !s.Object.IsRunHook() || !s.Done() || s.Live == nil || s.Live.Deleting || s.RunID == "" || s.Live.RunID != s.RunID {
			continue
		}
		// Later hooks may need one that has succeeded, such as their ServiceAccount.
		var isNeeded bool
		switch {
		case hook.Helm:
			isNeeded = !failed && helms.Any(isUnfinished)
		case !desired.Runs(s.Key.GroupKind()):
			isNeeded = all.Any(isUnfinished)
		}
		if stateOf(s) == health.Healthy && hook.DeleteOnSuccess && !isNeeded || stateOf(s) == health.Degraded && hook.DeleteOnFailure {
			spent = append(spent, s)
		}
	}
	if !failed {
		slices.Reverse(spent)
		return spent
	}
	// After a failure, helm starts with the hook that has failed, and goes on from the first.
	slices.SortStableFunc(spent, func(x, y *Step) int { return int(stateOf(y) - stateOf(x)) })
	return spent
}

// PassPhase reports whether a hook of a phase has another turn to come, so that this plan can go no
// further. Once all up to there is done, it has the next pass plan those turns.
func PassPhase(a *work.App, phase, upTo Steps) (stops bool) {
	if !phase.Any(func(s *Step) bool { return s.Again }) {
		return false
	}
	for _, s := range upTo {
		if result := Readiness(a, s); !s.Done() || s.Object.IsHook() && result.State != health.Healthy {
			WaitFor(a, s.Key, result)
			return true
		}
	}
	a.Draft.Record.Progress.PhasesPassed = phase[0].Order().Phase() - int(marker.PreSync) + 1
	a.Progress.Waiting.Text = "going on to the next phase of hooks"
	a.Next.Within(0)
	return true
}
