package apply

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Ways tells the Apps of a source which of their objects are in another's way. It need not
// survive a restart, since each refusal happens again.
type Ways struct {
	// Wake asks for a pass over an App.
	Wake func(app string)

	mu sync.Mutex
	// blocked has the obstacles that each App met in its last attempt.
	blocked map[string]plan.Obstacles
	// clearedAt is when an object of each kind was last seen going.
	clearedAt map[string]time.Time
}

// report replaces what is in the way of an App, and wakes the other Apps that this concerns.
func (w *Ways) report(app string, obstacles plan.Obstacles) {
	w.mu.Lock()
	before := w.blocked[app]
	if w.blocked == nil {
		w.blocked = map[string]plan.Obstacles{}
	}
	w.blocked[app] = obstacles
	w.mu.Unlock()
	if slices.Equal(before, obstacles) {
		return
	}
	for _, o := range slices.Concat(before, obstacles) {
		if o.App != app {
			w.Wake(o.App)
		}
	}
}

// Forget is for an App that has gone.
func (w *Ways) Forget(app string) {
	w.report(app, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.blocked, app)
}

// obstaclesOf returns the objects of an App that are in some App's way, and for each whether that is certain.
// isComplete is false while an App that is not synced has made no attempt.
func (w *Ways) obstaclesOf(a *work.App) (certain map[inventory.Key]bool, isComplete bool) {
	records := a.Records.Records()
	w.mu.Lock()
	defer w.mu.Unlock()
	certain = map[inventory.Key]bool{}
	for _, obstacles := range w.blocked {
		for _, o := range obstacles {
			if o.App == a.Name && !o.Stays {
				certain[o.Key] = certain[o.Key] || o.Certain
			}
		}
	}
	return certain, !slices.ContainsFunc(records, func(r *inventory.Record) bool {
		_, hasReported := w.blocked[r.App]
		return !hasReported && r.Status.Phase != inventory.Synced
	})
}

// blockedApps returns the obstacles of each App that met some in its last attempt.
func (w *Ways) blockedApps() map[string]plan.Obstacles {
	w.mu.Lock()
	defer w.mu.Unlock()
	blocked := map[string]plan.Obstacles{}
	for app, obstacles := range w.blocked {
		if len(obstacles) > 0 {
			blocked[app] = obstacles
		}
	}
	return blocked
}

// deadlockedGivers returns an App's objects that stay, and have what is wanted by an App for which it is waiting, or by itself.
func (w *Ways) deadlockedGivers(a *work.App) (givers plan.Obstacles) {
	blocked := w.blockedApps()
	if len(blocked) == 0 {
		return nil
	}
	return plan.DeadlockedGivers(a, blocked)
}

func (w *Ways) noteCleared(kind string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clearedAt == nil {
		w.clearedAt = map[string]time.Time{}
	}
	w.clearedAt[kind] = time.Now()
}

// justCleared reports whether what may have caused the refusal of an object of some kind has this moment gone.
func (w *Ways) justCleared(refused string, refusal error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for kind, at := range w.clearedAt {
		isWebhook := strings.HasSuffix(kind, "WebhookConfiguration") && fault.RefusedByAdmission(refusal)
		if time.Since(at) < 3*time.Second && (kind == refused || isWebhook || fault.LiftedBy(kind, refusal)) {
			return true
		}
	}
	return false
}

// MakeWay prunes, ahead of their turn, the objects that keep this App or another from being applied. It is for an
// App that is not applied whole; steps are nil if it has no plan. An object that is not certain to be in the way is
// held. MakeWay returns what is left of the App's fault, which is nil if the way is clear or about to be.
func (pr *Pruner) MakeWay(ctx context.Context, steps plan.Steps, f *fault.Fault) *fault.Fault {
	a := pr.App
	if f == nil {
		f = pr.Crowding.find(ctx, steps)
	}
	own := steps.Obstacles()
	pr.Ways.report(a.Name, slices.Concat(own, steps.Givers()))
	inTheWay := pr.inTheWay()
	if len(inTheWay) == 0 {
		return f
	}
	if steps == nil {
		steps = pr.Reader.Resolve(ctx, a.Bundle())
	}
	pr.Assessor.inTheWay = inTheWay
	plan.MarkDoubts(a, steps)
	pr.ApproveChanges(ctx, steps)
	entries := pr.Assessor.inTheWayAmong(plan.Leaving(a, steps))
	if failure := pr.remove(ctx, steps, entries); failure != nil {
		return fault.Join([]*fault.Fault{f, failure})
	}
	isRefused := func(s *plan.Step) bool { return s.Fault.Stops() && s.Obstacles == nil }
	isHeld := func(o plan.Obstacle) bool {
		hold := a.Draft.Entry(o.Key).Hold
		return o.App != a.Name || hold.Reason != "" && !hold.Approved
	}
	isLeft := func(o plan.Obstacle) bool { return a.Draft.Has(o.Key) }
	switch {
	case len(own) == 0, steps.Any(isRefused), slices.ContainsFunc(own, isHeld):
	case !slices.ContainsFunc(own, isLeft):
		a.Progress.Waiting.Text = "replacing " + own[0].Key.String()
		a.Next.Within(0)
		return nil
	case a.Progress.Dying:
		a.Progress.Waiting.Text = a.Progress.Lingering
		return nil
	}
	return f
}

// inTheWay returns the App's objects that are in some App's way, and for each whether it may go with no approval.
// It lifts the holds of those that no longer are.
func (pr *Pruner) inTheWay() map[inventory.Key]bool {
	a := pr.App
	found, isComplete := pr.Ways.obstaclesOf(a)
	// No part of a change that still waits for its turn happens by itself.
	hasBegun := a.Draft.Record.Progress.Target == a.Bundle().Digest
	for key, certain := range found {
		found[key] = certain && hasBegun
	}
	for _, entry := range a.Draft.Sorted() {
		_, isReported := found[entry.Key]
		switch {
		case isReported || entry.Hold.Code != inventory.HoldInTheWay:
		case entry.Hold.Approved || !isComplete:
			found[entry.Key] = false
		default:
			a.Draft.Unhold(entry.Key)
		}
	}
	return found
}
