package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// DeleteHooks runs those of a removed App, from its stored output, before and after its ordinary objects are deleted.
type DeleteHooks struct {
	App      *work.App
	Aside    Aside
	Requests state.Requests
}

// noteKept records that nothing of what a removed App runs is deleted, so that its delete hooks have nothing to clean up.
func noteKept(a *work.App, removals []*Removal) {
	removal := &a.Draft.Record.Progress.Removal
	if !plan.AwaitsDeleteHooks(a) || !removal.Since.IsZero() || a.LosesHome() {
		return
	}
	present := list.Filter(removals, func(r *Removal) bool { return isOrdinary(r.Entry) && r.Fate != plan.Forget })
	removal.GoesOn = present != nil && !slices.ContainsFunc(present, func(r *Removal) bool { return r.Fate != plan.Release })
}

// holdForHooks holds the deletions that have passed the gate while the App's delete hooks cannot run, or have
// failed. A hook may destroy whatever a hold protects, and it needs the App's objects, so all of them wait.
func holdForHooks(a *work.App, removals []*Removal) {
	if !plan.AwaitsDeleteHooks(a) {
		return
	}
	record := &a.Draft.Record
	hold := inventory.Hold{Code: inventory.HoldDeleteHook}
	switch removal, first := record.Progress.Removal, firstHeld(removals); {
	case removal.Failure != "" && !isFailureApproved(a):
		hold.Reason = failedReason(removal)
	case removal.Since.IsZero() && first != nil:
		hold.Reason = fmt.Sprintf("the App's delete hook, %s, needs it, and waits for the deletion of %s", record.Declaration.DeleteHook, first.Entry.Key)
	default:
		return
	}
	for _, r := range removals {
		if r.Fate == plan.Delete {
			r.hold(hold)
		}
	}
}

// firstHeld returns a removal whose hold does not pass as the App's own pods go, or nil.
func firstHeld(removals []*Removal) *Removal {
	for _, r := range removals {
		if r.Fate == plan.Hold && r.Code != inventory.HoldInUse {
			return r
		}
	}
	return nil
}

func failedReason(removal inventory.Removal) string {
	return "the App's delete hooks have failed (" + removal.Failure + "), and would be passed over"
}

func isFailureApproved(a *work.App) bool {
	reason := failedReason(a.Draft.Record.Progress.Removal)
	return slices.ContainsFunc(a.Draft.Sorted(), func(entry inventory.Entry) bool { return entry.Hold.Approved && entry.Hold.Reason == reason })
}

// attempt names what a person has last asked for: this teardown, or a sync of the App.
func (d DeleteHooks) attempt() string {
	if d.App.Desired.IsTeardown() {
		return d.App.Desired.Time.UTC().Format(time.RFC3339Nano)
	}
	return d.Requests.LastSync(d.App.Name)
}

// retryIfAsked has hooks that have failed run again, unless a person has approved going on without them.
func (d DeleteHooks) retryIfAsked() {
	a := d.App
	removal := &a.Draft.Record.Progress.Removal
	if removal.Failure != "" && removal.Attempt != d.attempt() && !isFailureApproved(a) {
		d.begin()
	}
}

func (d DeleteHooks) begin() {
	removal := &d.App.Draft.Record.Progress.Removal
	removal.Since = work.Now()
	removal.Attempt = d.attempt()
	removal.Failure = ""
	// Whatever the hooks undo, it is a change if the App returns.
	d.App.Draft.Record.Progress.Target = ""
}

// precedeHome reports whether a guest's hooks are to run before its namespace goes. Nobody
// is there to help them along, so they have until the App's timeout, and need the namespace.
func (d DeleteHooks) precedeHome(ctx context.Context) bool {
	a := d.App
	if !plan.AwaitsDeleteHooks(a) {
		return false
	}
	removal := &a.Draft.Record.Progress.Removal
	if removal.Since.IsZero() {
		d.begin()
	}
	key := desired.NamespaceKey(a.Terms().Home)
	home := d.Aside.Applier.Reader.Serve(ctx, key).Get(key)
	left := a.Timeout() - time.Since(removal.Since)
	removal.PostDeleted = home == nil || home.Deleting || left <= 0
	if !removal.PostDeleted {
		a.Next.Within(left)
	}
	return !removal.PostDeleted
}

// admit runs the hooks that are due, and returns the removals that may be carried out now.
func (d DeleteHooks) admit(ctx context.Context, removals []*Removal) ([]*Removal, *fault.Fault) {
	a := d.App
	if !plan.AwaitsDeleteHooks(a) {
		return removals, nil
	}
	removal := &a.Draft.Record.Progress.Removal
	isUnread := func(r *Removal) bool { return r.Err != nil }
	deletes := slices.ContainsFunc(removals, func(r *Removal) bool { return r.Fate == plan.Delete })
	ordinary := list.Filter(removals, func(r *Removal) bool { return isOrdinary(r.Entry) })
	switch {
	case d.Aside.Applier.News.Superseded():
		return nil, nil // it may be back
	case removal.Failure != "" && isFailureApproved(a):
		d.endPhase()
		return nil, nil
	case removal.Failure != "":
		return removals, nil
	case removal.Since.IsZero() && slices.ContainsFunc(removals, isUnread):
		return list.Filter(removals, isUnread), nil // what cannot be read may be held
	case removal.Since.IsZero() && !deletes:
		return removals, nil
	case removal.Since.IsZero():
		d.begin()
	case removal.PreDeleted && ordinary != nil:
		return ordinary, nil
	}
	return nil, d.runPhase(ctx)
}

// isOrdinary is false for what post-delete hooks may need: other hooks, Namespaces and CRDs.
func isOrdinary(entry inventory.Entry) bool {
	return entry.Order.Phase() == int(marker.Sync) && !entry.Run.OfHook()
}

// wakeIfDue asks for the pass that runs the post-delete hooks, once the ordinary objects are gone.
func (d DeleteHooks) wakeIfDue(before []*Removal) {
	a := d.App
	if a.Draft.Record.Progress.Removal.Underway() && before != nil && !slices.ContainsFunc(a.Draft.Sorted(), isOrdinary) {
		a.Next.Within(0)
	}
}

func (d DeleteHooks) runPhase(ctx context.Context) *fault.Fault {
	a := d.App
	progress := &a.Draft.Record.Progress
	phase := marker.PreSync
	if progress.Removal.PreDeleted {
		phase = marker.PostSync
	}
	stored, err := d.Aside.Applier.Outputs.Last(ctx)
	switch {
	case kube.Absent(err):
		d.fail("the output that has them is no longer stored")
		return nil
	case err != nil:
		return fault.NewTransient(err)
	}
	wait, f := d.Aside.run(ctx, stored.Aside(marker.Removal, phase), progress.RemovalRunID(a.Name, int(phase)))
	switch failure := failureOf(wait, f); {
	case failure != "":
		d.fail(failure)
	case f == nil && wait.Text == "":
		d.endPhase()
	default:
		if wait.On != (inventory.Key{}) {
			wait.Text = "a delete hook runs, which you can give up by deleting it; " + wait.Text
		}
		a.Progress.Waiting = wait
		return f
	}
	return nil
}

func (d DeleteHooks) fail(why string) {
	a := d.App
	d.Aside.Applier.Log.Tell(event.Notice, "a delete hook has failed: "+why)
	a.Draft.Record.Progress.Removal.Failure = wording.Truncate(why)
	a.Next.Within(0)
	// Nobody is there to approve for a preview or an instance.
	if a.LosesHome() {
		d.endPhase()
	}
}

func (d DeleteHooks) endPhase() {
	removal := &d.App.Draft.Record.Progress.Removal
	removal.PostDeleted = removal.PreDeleted
	removal.PreDeleted = true
	removal.Failure = ""
	d.App.Next.Within(0)
}
