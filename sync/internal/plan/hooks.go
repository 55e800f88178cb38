package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// occasionOf says what the present change is to the hooks of a release, or with "" to those of no chart. It is zero if none are due.
func occasionOf(progress inventory.Progress, release string) marker.Occasion {
	switch {
	case progress.Change == progress.Unhooked:
		return 0
	case progress.Installing, progress.Change == progress.Installed, progress.InstallsRelease(release):
		return marker.Install
	case progress.Change == progress.Undoing:
		return marker.Rollback
	}
	return marker.Upgrade
}

// takeTurn sets what an object is due for in the present change: its run and, for a hook, its turn.
func (s *Step) takeTurn(entry inventory.Entry, progress inventory.Progress) {
	if !s.Object.IsHook() {
		s.RunID = s.Object.SpecDigest
		return
	}
	release := s.Object.Manifest.Release
	occasion := occasionOf(progress, release)
	turn, due := s.Object.TurnOn(occasion, progress.PhasesPassed)
	isSetUp := due && occasion == marker.Install && !turn.Object.Hook.On(marker.Upgrade) && turn.Earlier+turn.Later == 0
	isInstalled := !progress.Installing && !progress.InstallsRelease(release)
	if !due || isSetUp && isInstalled && turn.Object.IsRunHook() {
		s.Idle = true
		return
	}
	s.Object = turn.Object
	s.Again = turn.Later > 0
	switch {
	case !s.Object.IsRunHook():
	case isSetUp && desired.Runs(s.Key.GroupKind()) && entry.Run.Result == inventory.Healthy && !entry.Run.Aside():
		s.RunID = entry.Run.ID // a fix during the install does not repeat it
	case turn.Earlier > 0:
		s.RunID = fmt.Sprint(progress.HookRunID(), "/", turn.Earlier+1)
	default:
		s.RunID = progress.HookRunID()
	}
}

// Aside plans the hooks of a bundle that Bundle.Aside has made, as runs with one ID.
func Aside(a *work.App, steps Steps, runID string) *Plan {
	p := &Plan{Steps: steps, Progress: a.Draft.Record.Progress}
	for _, s := range steps {
		s.RunID = runID
		run := a.Draft.Entry(s.Key).Run
		switch {
		case s.Fault != nil:
		case !a.IsNeighbours(s.Live) || !s.ReplacesRun():
			Decide(a, s)
		case run.ID == runID && run.Result != "":
			// It has had its run, and another App has had one since.
		case awaitsResult(a.Records.Record(s.Live.Owner.App), s.Key):
			s.Fault = &fault.Fault{Class: fault.Awaited, Text: s.Describe("the App " + s.Live.Owner.App + " is running a hook of that name")}
		default:
			Decide(a, s)
		}
	}
	return p
}

// awaitsResult reports whether a record, which may be nil, has an object and does not know how its run has ended.
func awaitsResult(record *inventory.Record, key inventory.Key) bool {
	if record == nil {
		return false
	}
	entry, listed := record.Entry(key)
	return listed && entry.Run.Result == ""
}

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

// HasFailed reports whether an App that has SyncFail hooks will not be applied whole. last may be nil.
func HasFailed(a *work.App, last *fault.Fault) bool {
	record := &a.Draft.Record
	stopped := record.Status.Phase == inventory.Failed && record.Progress.Stuck && a.Progress.Blocked == nil && !a.Progress.Applied
	return stopped && a.Bundle().HookOn(marker.Failure) != nil && (last == nil || last.Is(fault.Rejected))
}

// AwaitRunningHook keeps a new change from starting while a hook of Helm's is at work for the last, since to
// kill a migration half-way does harm. One that hangs is waited for until the App's timeout. look may return nil.
func AwaitRunningHook(a *work.App, look func(inventory.Key) *observed.Object) *work.Block {
	record := &a.Draft.Record
	if record.Progress.Target == a.Bundle().Digest || a.RolledBack() {
		return nil
	}
	left := a.Timeout()
	if a.SameOutput() {
		left -= time.Since(record.Status.Since)
	}
	for entry := range a.Draft.All() {
		if left <= 0 || !record.Progress.Includes(entry.Run) || entry.Run.Result != "" {
			continue
		}
		if object := look(entry.Key); object != nil && object.Working && !object.Deleting {
			a.Next.Within(left)
			return work.Await(inventory.Pending, fmt.Sprintf("waiting for at most %s for the hook %s of the last change to end; to go on now, delete it", a.Timeout(), entry.Key))
		}
	}
	return nil
}

// RetryHooksIfAsked has a change that a hook has stopped begun anew, once for each request for a sync.
func RetryHooksIfAsked(a *work.App, request string) {
	progress := &a.Draft.Record.Progress
	if request == "" || request == progress.LastSync || a.Undecided() {
		return
	}
	progress.LastSync = request
	hasFailed := func(entry inventory.Entry) bool {
		return progress.Includes(entry.Run) && entry.Run.Result != "" && entry.Run.Result != inventory.Healthy
	}
	if progress.Edition == render.Edition && slices.ContainsFunc(a.Draft.Sorted(), hasFailed) {
		progress.Target = ""
	}
}
