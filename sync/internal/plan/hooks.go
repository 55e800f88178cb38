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
	"github.com/trimtab-dev/trimtab/sync/internal/list"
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

// AwaitRunningHook keeps a new change from starting while a hook is at work for the last, since to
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
	entries := slices.Collect(a.Draft.All())
	if old := a.Records.Record(a.Desired.Moves.Renamed[a.Name]); old != nil {
		entries = append(entries, old.Entries...)
	}
	for _, giver := range a.Givers() {
		entries = append(entries, list.Filter(giver.Entries, func(entry inventory.Entry) bool { return entry.Run.OfRemoval() })...)
	}
	running := list.Filter(entries, func(entry inventory.Entry) bool {
		return left > 0 && entry.Run.Result == "" && (record.Progress.Includes(entry.Run) || entry.Run.OfRemoval())
	})
	slices.SortFunc(running, func(x, y inventory.Entry) int { return x.Compare(y.Key) }) // each pass names the same
	for _, entry := range running {
		if object := look(entry.Key); object != nil && isAtWork(entry, object) {
			a.Next.Within(left)
			// What is another App's wakes only that.
			if object.Owner != a.Owner() {
				a.Next.Within(time.Second)
			}
			return work.Await(inventory.Pending, fmt.Sprintf("waiting for at most %s for the hook %s of the last change to end; to go on now, delete it", a.Timeout(), entry.Key))
		}
	}
	return nil
}

// isAtWork is true for a delete hook whose pod has yet to start too, since no later run takes its place.
func isAtWork(entry inventory.Entry, object *observed.Object) bool {
	isStarting := entry.Run.OfRemoval() && object.Health.State == health.Progressing
	return (object.Working || isStarting) && !object.Deleting
}

// HeedSync notes a request for a sync, once. It has a change that a hook has stopped begun anew.
func HeedSync(a *work.App, request string) {
	progress := &a.Draft.Record.Progress
	if request == "" || request == progress.LastSync || a.Undecided() {
		return
	}
	progress.LastSync = request
	a.Progress.SyncAsked = true
	hasFailed := func(entry inventory.Entry) bool {
		return progress.Includes(entry.Run) && entry.Run.Result != "" && entry.Run.Result != inventory.Healthy
	}
	if progress.Edition == render.Edition && slices.ContainsFunc(a.Draft.Sorted(), hasFailed) {
		progress.Target = ""
	}
}
