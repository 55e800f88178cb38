package apply

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

var rechecks = await.Backoff(time.Second, 10*time.Minute)

// Holds is what the passes of one App remember of its held deletions, so that
// not every pass judges them again. Its zero value is ready for use.
type Holds struct {
	// ApprovedWithRecovery is the token of the deletions that were approved along with a recovery, and have yet to be judged.
	ApprovedWithRecovery string

	// recheckAt is when holds that may pass by themselves are looked at again, and rechecks counts those looks.
	recheckAt time.Time
	rechecks  int
	// unjudged is true if a pass that was to look at them again did not get that far.
	unjudged bool
	// taker is what keeps a removed App from deleting, if anything.
	taker work.Block
}

// judgedAnew reports whether standing holds are checked again in a pass.
func (h *Holds) judgedAnew(a *work.App) bool {
	isDue := !h.recheckAt.IsZero() && !a.Started.Before(h.recheckAt)
	return a.Afresh || a.Source.DryRun || h.unjudged || isDue
}

// scheduleRecheck asks for another look at holds that no watch would lift.
func (h *Holds) scheduleRecheck(a *work.App, removals []*Removal) {
	switch {
	case slices.ContainsFunc(removals, func(r *Removal) bool { return r.fleeting }):
		h.rechecks++
		h.recheckAt = time.Now().Add(await.Pause(rechecks, h.rechecks))
	case h.judgedAnew(a):
		h.rechecks = 0
		h.recheckAt = time.Time{}
	}
	if !h.recheckAt.IsZero() {
		a.Next.By(h.recheckAt)
	}
}

// MayPassSoon is true for the first rechecks of a hold that passes by itself, which a one-shot that waits should see through.
func (h *Holds) MayPassSoon() bool { return !h.recheckAt.IsZero() && h.rechecks <= 3 }

// noteTaker has the holds judged anew when what a removed App waits for has changed.
func (h *Holds) noteTaker(a *work.App) {
	taker := *cmp.Or(plan.UnfinishedTaker(a), &work.Block{})
	a.Afresh = a.Afresh || taker != h.taker
	h.taker = taker
}

// awaitTaker keeps the deletions back while a taker is under way. For one that is stuck, the gate has held them.
func (h *Holds) awaitTaker(a *work.App, removals []*Removal) {
	mayBeDeleted := func(r *Removal) bool { return r.Fate == plan.Delete || r.Fate == plan.Hold || r.Fate == plan.Unread }
	if h.taker == (work.Block{}) || !slices.ContainsFunc(removals, mayBeDeleted) {
		return
	}
	for _, r := range removals {
		if r.Fate == plan.Delete && !h.taker.Final && !r.Entry.Hold.Approved && !r.judged.Displaced {
			r.Fate = plan.Move
			a.Progress.Waiting.Text = fmt.Sprintf("waiting to delete %s: %s", r.Entry.Key, h.taker.Message)
		}
		// Only these entries tell who takes its place.
		if r.Fate == plan.Forget && plan.Claimant(a, r.Entry.Key) != "" {
			r.Fate = plan.Taken
		}
	}
}
