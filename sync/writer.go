package sync

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func identity(what, id string) string {
	host, _ := os.Hostname() // it is only there to be read
	return fmt.Sprintf("trimtab %s on %s (%s)", what, host, id)
}

// writeOnce runs work under the source's Lease. It waits for another one-shot
// to finish, but returns a *lease.HeldError if a daemon holds it.
func (c *Cluster) writeOnce(ctx context.Context, m mode, job Job, work func(context.Context, *engine) error) error {
	what := "apply"
	if m.teardown {
		what = "teardown"
	}
	l := &lease.Lease{Identity: identity(what, fmt.Sprintf("pid %d, %s", os.Getpid(), rand.Text()[:8]))}
	return c.write(ctx, l, nil, m, job, succeedingDaemon(work))
}

// persist runs work under the source's Lease, and again whenever it fails, until ctx ends.
func (c *Cluster) persist(ctx context.Context, m mode, job Job, options RunOptions, work func(context.Context, *engine) error) error {
	if options.ID == "" {
		options.ID = rand.Text()[:8]
	}
	l := &lease.Lease{Identity: identity("run", options.ID), Daemon: true}
	if options.Succeeds != "" {
		l.Succeeds = "(" + options.Succeeds + ")"
	}
	witness := c.witness(job.SourceName())
	const firstDelay, lastDelay = 250 * time.Millisecond, 10 * time.Second
	for delay, last := firstDelay, ""; ; delay = min(2*delay, lastDelay) {
		started := time.Now()
		err := c.write(ctx, l, witness, m, job, func(ctx context.Context, e *engine) error {
			if options.Events {
				e.startEvents(ctx)
			}
			e.start(e.markFollowed)
			return work(ctx, e)
		})
		if _, final := errors.AsType[refusal](err); final {
			return err
		}
		if time.Since(started) > lastDelay {
			delay = firstDelay
			last = ""
		}
		if ctx.Err() == nil && job.Progress != nil && err != nil && err.Error() != last {
			last = err.Error()
			job.Progress(event.Event{Action: event.Failure, Detail: last + "; trying again"})
		}
		if !await.Sleep(ctx, delay) {
			return nil
		}
	}
}

// witness returns a source's own, which outlasts a change of its job and a lost election.
func (c *Cluster) witness(source string) *state.Witness {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.witnesses[source] == nil {
		c.witnesses[source] = c.unhurried.Witness(source)
	}
	return c.witnesses[source]
}

// write takes the source's Lease, and runs work on an engine under it. A daemon
// has a witness, which ends the work if the stored state is lost or goes back in time.
func (c *Cluster) write(ctx context.Context, l *lease.Lease, witness *state.Witness, m mode, job Job, work func(context.Context, *engine) error) error {
	name := job.SourceName()
	if err := job.checkBinding(nil); err != nil {
		return refusal{err}
	}
	key, err := c.state.Initialize(ctx, c.Name())
	if errors.Is(err, state.ErrOtherCluster) {
		return refusal{err}
	}
	if err != nil {
		return err
	}
	l.Client = c.leases
	l.Name = c.state.LeaseName(name, m.locked(name))
	waited, err := acquire(ctx, l, job)
	if err != nil {
		return err
	}
	var used *view
	// Until the engine is open, it may have read any record.
	var opened atomic.Bool
	isNeeded := func(app string) bool { return !opened.Load() || c.reliesOnRecord(name, app) }
	run := func(ctx context.Context) error {
		e, err := c.openEngine(ctx, m, job, key)
		if err != nil {
			return err
		}
		if witness != nil && job.Source != nil {
			e.handOver = witness.Lose
			// A restore may show only to the next engine, if this one has lost its Lease meanwhile.
			defer func() { c.remembered.keep(name, lastRecords{key, e.sortedRecords(), e.milestones.sourceTrace()}) }()
		}
		defer e.close()
		used = e.view
		opened.Store(true)
		return work(ctx, e)
	}
	err = l.Hold(ctx, func(ctx context.Context) (err error) {
		if waited {
			// The state namespace may have been made anew meanwhile.
			key, err = c.state.Initialize(ctx, c.Name())
		}
		switch {
		case err != nil:
			return err
		case witness == nil:
			return run(ctx)
		}
		return witness.Run(ctx, isNeeded, run)
	})
	if errors.Is(err, lease.ErrLost) || errors.Is(err, state.ErrStateLost) {
		c.retire(used)
	}
	return err
}

// openEngine reads a source's state, and returns an engine that goes by it. The caller holds the Lease.
func (c *Cluster) openEngine(ctx context.Context, m mode, job Job, key []byte) (*engine, error) {
	name := job.SourceName()
	app := m.locked(name)
	records, err := c.store.Records(ctx, name, app)
	if err != nil {
		return nil, err
	}
	unknown := c.remembered.unknownTo(name, key, records)
	records, err = c.remembered.reinstate(ctx, c.store, name, key, records)
	if err != nil {
		return nil, err
	}
	if err := job.checkBinding(records); err != nil {
		return nil, refusal{err}
	}
	isNew := !slices.ContainsFunc(records, func(r *inventory.Record) bool { return len(r.Entries) > 0 })
	if isNew && job.Source != nil && (m.daemon || job.Configured != nil) {
		if err := c.CheckName(ctx, job); err != nil {
			return nil, err
		}
	}
	requests, err := c.state.Requests(ctx, name)
	if err != nil {
		return nil, err
	}
	unrecorded, err := c.store.Sweep(ctx, name, app, records, time.Now().Add(-time.Minute))
	if err != nil {
		return nil, err
	}
	e, err := c.newEngine(ctx, m, job, key, records)
	if err != nil {
		return nil, err
	}
	e.bereft = unrecorded
	err = e.heedCopies(ctx, requests)
	if err == nil {
		err = e.heedTraces(ctx, unknown)
	}
	if err != nil {
		e.close()
		return nil, err
	}
	c.remembered.drop(name)
	return e, nil
}

// reliesOnRecord reports whether an engine goes by an App's record, and is not just now deleting it.
func (c *Cluster) reliesOnRecord(source, app string) bool {
	c.mu.Lock()
	engines := slices.Collect(maps.Keys(c.engines))
	c.mu.Unlock()
	return slices.ContainsFunc(engines, func(e *engine) bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.name != source || e.dry || e.records[app] == nil {
			return false
		}
		w := e.workers[app]
		return w == nil || !w.running || !e.world.removed(app)
	})
}

// refusal is an error that trying again would not change.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// acquire takes the Lease, and reports whether it had to wait for it.
func acquire(ctx context.Context, l *lease.Lease, job Job) (waited bool, err error) {
	// The daemon holds an ad-hoc App for only a moment.
	const briefly = 500 * time.Millisecond
	for pause, told := 20*time.Millisecond, false; ; pause = min(2*pause, time.Second) {
		err := l.Try(ctx)
		held, taken := errors.AsType[*lease.HeldError](err)
		if !taken || held.Daemon && !l.Daemon {
			return waited, err
		}
		waited = true
		if !told && pause > briefly && job.Progress != nil {
			told = true
			job.Progress(event.Event{Action: event.Notice, Detail: "waiting for the writer's Lease, which is " + held.Error()})
		}
		if !await.Sleep(ctx, pause) {
			return waited, fmt.Errorf("%w, while the writer's Lease was %s", context.Cause(ctx), held.Error())
		}
	}
}
