package sync

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/dryrun"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/queue"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// fullCheckEvery is how often every object is compared, in case a watch has missed something.
const fullCheckEvery = time.Hour

// worker holds what the passes of one App hand on to each other. None of it need survive a restart.
type worker struct {
	engine *engine
	app    string

	log     *eventlog.Log
	record  *storage.Record
	memory  *work.Memory
	writes  *apply.Memory
	holds   *apply.Holds
	probes  *live.Probes
	drained map[inventory.Key]string

	// verdicts and observedAt are for an App that is only compared.
	verdicts   dryrun.Verdicts
	observedAt time.Time

	fullCheck time.Time
	// fault is the last failure to apply or prune.
	fault   *fault.Fault
	applies retries
	// recordErr has kept the record from being read or written.
	recordErr error
	saves     retries
}

// retries counts the failures in a row, and says when the next attempt is due.
type retries struct {
	failures int
	due      time.Time
}

func (r *retries) fail(f *fault.Fault) {
	r.failures++
	r.due = time.Now().Add(f.Pause(r.failures))
}

func nextFullCheck() time.Time { return time.Now().Add(wait.Jitter(fullCheckEvery, 0.25)) }

func newWorker(e *engine, app string) *worker {
	told := &eventlog.Log{App: app, Emit: e.job.emit}
	return &worker{
		engine:    e,
		app:       app,
		log:       told,
		record:    &storage.Record{App: app, Source: e.source, Store: e.cluster.store, Cache: e.cache, Restores: e.restores, Log: told},
		memory:    &work.Memory{},
		writes:    apply.NewMemory(),
		holds:     &apply.Holds{},
		probes:    &live.Probes{Events: e.events, Changed: func() { e.queue.ObjectChanged(app) }},
		drained:   map[inventory.Key]string{},
		verdicts:  dryrun.Verdicts{},
		fullCheck: nextFullCheck(),
	}
}

// run makes one pass, under a Lease if it is given one.
func (w *worker) run(ctx context.Context, perPass *lease.Lease) {
	e := w.engine
	ctx = kube.OnBehalfOf(ctx, e.source.Name+"/"+w.app)
	var a *work.App
	if perPass != nil {
		a = w.passUnderLease(ctx, perPass)
	} else {
		a = w.pass(ctx)
	}
	var gone bool
	e.cache.Read(func(in *cache.Contents) {
		gone = e.queue.End(a, in.Desired.Removed(a.Name) && in.Records[a.Name] == nil && !w.record.Stale())
	})
	if gone {
		w.probes.Close()
		e.ways.Forget(w.app)
		e.workers.Delete(w.app)
	}
	e.queue.PassEnded.Send(gone)
}

// begin starts a pass from what is known now.
func (w *worker) begin() *pass {
	e := w.engine
	a := &work.App{Name: w.app, Source: e.source, Records: e.cache, Memory: w.memory, Started: time.Now()}
	var start queue.Start
	var requests state.Requests
	e.cache.Read(func(in *cache.Contents) {
		a.Desired = in.Desired
		requests = in.Requests
		start = e.queue.Begin(w.app)
	})
	if start.Lost {
		w.record.AssumeLost()
	}
	a.Target = a.Desired.Apps[a.Name]
	a.Thorough = start.Urgency == queue.Thorough || a.Started.After(w.fullCheck)
	a.Afresh = start.Urgency == queue.Afresh || a.Thorough
	if a.Thorough {
		w.fullCheck = nextFullCheck()
	}
	a.Next.By(w.fullCheck)
	client, err := e.client, error(nil)
	if account := a.OwnAccount(); account != "" {
		client, err = e.cluster.clientAs(account)
	}
	p := newPass(w, a, requests, start.Last, client)
	p.unfit = err
	return p
}

func (w *worker) pass(ctx context.Context) *work.App {
	p := w.begin()
	a := p.app
	// A record that cannot be written is not tried again for every watch event.
	if w.recordErr != nil && !a.Afresh && a.Started.Before(w.saves.due) {
		w.awaitRecord(a)
		return a
	}
	if err := p.run(ctx); err != nil {
		w.abandon(ctx, a, err)
	} else {
		w.recordErr = nil
		w.saves = retries{}
	}
	p.pruner.End(p.last.Pruning)
	if handedOver := a.Draft != nil && a.Draft.HandedOver(); handedOver || a.Progress.Defined {
		w.engine.queue.Provided(a.Name, handedOver)
	}
	return a
}

// abandon ends a pass that could not read or write its record, and keeps what it has learnt.
func (w *worker) abandon(ctx context.Context, a *work.App, err error) {
	w.record.Distrust(nil)
	// A one-shot that has come to rest may cut off a look that an event has just begun.
	if ctx.Err() != nil {
		return
	}
	if a.Draft != nil {
		w.record.Distrust(a.Draft.Current())
	}
	w.recordErr = err
	w.saves.fail(fault.NewTransient(err))
	w.awaitRecord(a)
	w.log.Once(event.Failure, err.Error())
}

func (w *worker) awaitRecord(a *work.App) {
	a.Next.By(w.saves.due)
	a.Result = work.Result{Final: w.saves.failures >= fault.QuickAttempts}
}
