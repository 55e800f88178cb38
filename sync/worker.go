package sync

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
)

// wakeReason says how much of what a worker remembers still holds.
type wakeReason int

const (
	// wakeLook follows a watch event: failures keep their backoff, and holds stand.
	wakeLook wakeReason = 1 + iota
	// wakeAfresh follows a change that may have lifted a failure or a hold.
	wakeAfresh
	// wakeThorough also compares every object, in case a watch has missed something.
	wakeThorough
)

// fullCheckEvery is how often every object is compared, in case a watch has
// missed something.
const fullCheckEvery = time.Hour

// worker runs the passes of one App, one at a time. A pass never waits for the
// cluster to catch up: it ends, and a watch event or a timer starts the next.
// So a new commit is never stuck behind an old one's rollout.
type worker struct {
	*engine
	app    string
	signal await.Signal

	// These are guarded by engine.mu.
	woken   wakeReason
	running bool
	// strays are objects of the App's that another has found in no record.
	strays []inventory.Entry
	repose

	// protects is true from when an object gains protection until the source has passed a milestone for that.
	protects atomic.Bool

	// The others belong to the worker's goroutine.
	memory
}

// repose is how a worker's last pass left it.
type repose struct {
	// final is true if waiting longer would not change a one-shot's result.
	final bool
	// contingent is true if another App's progress could lift its failure.
	contingent bool
	// blocked is true while it waits for another App, or another cluster.
	blocked bool
	// pruning is true while it has deletions that are not done.
	pruning bool
}

// memory is what passes hand on that need not survive a restart.
type memory struct {
	// stale says that a write of the record failed, so it must be read again.
	stale bool
	// unsaved is then the record that was to be written, which is all that knows what was done.
	unsaved *inventory.Record
	// vanishing says that the failed write was the record's deletion, which may have taken effect.
	vanishing bool
	// recordErr has kept the record from being read or written, recordFailures times in a row.
	recordErr      error
	recordFailures int
	recordRetryAt  time.Time
	savedAt        time.Time
	fullCheck      time.Time

	// fault is the last failure to apply or prune, which stands until retryAt.
	fault    *fault
	attempts int
	retryAt  time.Time
	// checked holds the digests that have passed a dry run.
	checked map[inventory.Key]string
	// definedAt is when the App last applied a CRD.
	definedAt time.Time
	// changeBegan is set while a change is being applied.
	changeBegan     time.Time
	appliedRevision string
	// lastInputs is a digest of what the source last had for the App.
	lastInputs string
	// changedAt is when it last changed an object of each kind.
	changedAt map[string]time.Time
	// recheckAt is when holds that may pass by themselves are looked at again.
	recheckAt time.Time
	rechecks  int
	// holdsUnjudged is true if a pass that was to look at them again did not get that far.
	holdsUnjudged bool
	// approvedRest is the token of the deletions that were approved along with a recovery, and have yet to be judged.
	approvedRest string
	// awaitedTaker is what keeps a removed App from deleting, if anything.
	awaitedTaker blockage

	stored *bundle
	// earlierSecrets has the secret values of the outputs before it, since the App was last healthy.
	earlierSecrets []*redact.Values
	// drained holds the fingerprints with which objects were seen to be drained.
	drained map[inventory.Key]string
	fights  map[inventory.Key]*fight
	probes  map[inventory.Key]*probe
	warned  map[string]bool
}

func newWorker(e *engine, app string) *worker {
	return &worker{engine: e, app: app, signal: await.NewSignal(), memory: memory{
		fullCheck: time.Now().Add(wait.Jitter(fullCheckEvery, 0.25)),
		checked:   map[inventory.Key]string{}, fights: map[inventory.Key]*fight{},
		probes: map[inventory.Key]*probe{}, warned: map[string]bool{}, changedAt: map[string]time.Time{}, drained: map[inventory.Key]string{},
	}}
}

// wake asks for a pass. The caller holds engine.mu.
func (w *worker) wake(reason wakeReason) {
	w.woken = max(w.woken, reason)
	w.signal.Send()
}

func (w *worker) run(ctx context.Context) {
	ctx = kube.OnBehalfOf(ctx, w.name+"/"+w.app)
	defer w.keepProbes(nil)
	timer := time.NewTimer(fullCheckEvery)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.signal:
		case <-timer.C:
		}
		leave, err := w.passes.Enter(ctx)
		if err != nil {
			return
		}
		recordErr := w.recordErr
		p := w.pass(ctx)
		leave()
		// A one-shot that has come to rest may cut off a look that an event has just begun.
		if ctx.Err() != nil {
			w.recordErr = recordErr
		}
		if w.end(p) {
			return
		}
		timer.Reset(time.Until(p.next))
	}
}

func (w *worker) pass(ctx context.Context) *pass {
	if w.lease != nil {
		return w.passUnderLease(ctx)
	}
	p := w.begin()
	p.run(ctx)
	return p
}

func (w *worker) begin() *pass {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := &pass{
		worker: w, world: w.world, target: w.world.apps[w.app], requests: w.requests,
		afresh: w.woken >= wakeAfresh, started: time.Now(),
	}
	p.thorough = w.woken == wakeThorough || p.started.After(w.fullCheck)
	w.woken = 0
	w.running = true
	if p.thorough {
		p.afresh = true
		w.fullCheck = p.started.Add(wait.Jitter(fullCheckEvery, 0.25))
	}
	p.next = w.fullCheck
	return p
}

// end reports whether the App is gone for good.
func (w *worker) end(p *pass) (gone bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.rested.Send()
	w.running = false
	w.repose = p.outcome
	if !p.next.After(time.Now()) {
		w.final = false // its next pass is due at once
	}
	gone = w.world.removed(w.app) && w.records[w.app] == nil && !w.stale && w.woken == 0
	if gone {
		delete(w.workers, w.app)
		w.recorded.Send()
	}
	return gone
}
