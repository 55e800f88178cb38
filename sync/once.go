package sync

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/internal/lease"
	"github.com/trimtab-dev/trimtab/internal/statestore"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/source"
)

// ApplyOptions say when Apply is done.
type ApplyOptions struct {
	// Wait waits until each App is healthy, or will not become so.
	Wait bool
}

// Apply syncs a source once, and returns the records of the Apps that remain.
// An App's failure is in its record; an error is about the run as a whole, and
// may come with records.
func (c *Cluster) Apply(ctx context.Context, job Job, options ApplyOptions) ([]*inventory.Record, error) {
	snapshot, err := job.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var records []*inventory.Record
	err = c.writeOnce(ctx, mode{wait: options.Wait, only: job.only()}, job, func(ctx context.Context, e *engine) error {
		survey := e.newSurvey(renderPatience)
		defer survey.close()
		if err := e.takeOnce(ctx, survey, snapshot); err != nil {
			return err
		}
		err := e.awaitRest(ctx)
		// One App may have provided what another's render reads.
		const maxRounds = 5
		for round := 1; err == nil && round < maxRounds && survey.resolver.outdated(ctx); round++ {
			if err = survey.take(ctx, snapshot); err == nil {
				survey.renders.Wait()
				err = e.awaitRest(ctx)
			}
		}
		e.close()
		records = filter(e.sortedRecords(), func(r *inventory.Record) bool { return e.covers(r.App) })
		if err != nil {
			return err
		}
		return errors.Join(e.unrecorded(), e.noteRevision(ctx, snapshot.Revision()))
	})
	if held, ok := errors.AsType[*lease.HeldError](err); ok {
		err = fmt.Errorf("the source %s is kept in sync by %s; push the change for it to apply, or stop it first", job.SourceName(), held.Holder)
	}
	return records, err
}

func (j Job) only() []string {
	if j.App == "" {
		return nil
	}
	return []string{j.App}
}

// takeOnce starts on a snapshot, unless the App that was asked for is nowhere.
func (e *engine) takeOnce(ctx context.Context, s *survey, snapshot *source.Snapshot) error {
	apps, err := e.declaredApps(snapshot)
	if err != nil {
		return err
	}
	var names []string
	for _, app := range apps {
		names = append(names, app.Name)
	}
	if app := e.job.App; app != "" && !slices.Contains(names, app) && e.record(app) == nil {
		return fmt.Errorf("the source has no App %s; it has %s", app, firstFew(names))
	}
	if pools, _ := e.job.Pools(snapshot); len(pools) > 0 { // the Apps have the same error
		e.emit(Event{Action: Notice, Detail: "the Pool " + pools[0].Name + " is passed over: only trimtab run keeps pools"})
	}
	return s.take(ctx, snapshot)
}

// unrecorded returns the failures that no record could be made to show. The
// engine must be closed.
func (e *engine) unrecorded() error {
	var failures []error
	for name, w := range e.workers {
		if w.stale && w.fault != nil {
			failures = append(failures, fmt.Errorf("%s: %s", name, w.fault.text))
		}
	}
	return errors.Join(failures...)
}

func (e *engine) noteRevision(ctx context.Context, revision string) error {
	current := inventory.Source{Name: e.name, Revision: revision}
	if stored, err := e.cluster.store.Sources(ctx, e.name); err != nil || slices.Contains(stored, current) {
		return err
	}
	return e.cluster.store.SaveSource(ctx, current)
}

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
	return c.write(ctx, l, m, job, work)
}

// write takes the source's Lease, and runs work on an engine under it.
func (c *Cluster) write(ctx context.Context, l *lease.Lease, m mode, job Job, work func(context.Context, *engine) error) error {
	name := job.SourceName()
	if err := job.checkBinding(nil); err != nil {
		return refusal{err}
	}
	key, err := c.state.Initialize(ctx, c.Name())
	if errors.Is(err, statestore.ErrOtherCluster) {
		return refusal{err}
	}
	if err != nil {
		return err
	}
	app := m.locked(name)
	l.Client, l.Name = c.leases, c.state.LeaseName(name, app)
	if err := acquire(ctx, l, job); err != nil {
		return err
	}
	return l.Hold(ctx, func(ctx context.Context) error {
		records, err := c.store.Records(ctx, name, app)
		if err != nil {
			return err
		}
		if err := job.checkBinding(records); err != nil {
			return refusal{err}
		}
		requests, err := c.state.Requests(ctx, name)
		if err != nil {
			return err
		}
		if err := c.store.Sweep(ctx, name, app, records, time.Now().Add(-time.Minute)); err != nil {
			return err
		}
		e, err := c.newEngine(ctx, m, job, key, records)
		if err != nil {
			return err
		}
		defer e.close()
		e.setRequests(requests)
		return work(ctx, e)
	})
}

// refusal is an error that trying again would not change.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func acquire(ctx context.Context, l *lease.Lease, job Job) error {
	// The daemon holds an ad-hoc App for only a moment.
	const briefly = 500 * time.Millisecond
	for pause, told := 20*time.Millisecond, false; ; pause = min(2*pause, time.Second) {
		err := l.Try(ctx)
		held, taken := errors.AsType[*lease.HeldError](err)
		if !taken || held.Daemon && !l.Daemon {
			return err
		}
		if !told && pause > briefly && job.Progress != nil {
			told = true
			job.Progress(Event{Action: Notice, Detail: "waiting for the writer's Lease, which is " + held.Error()})
		}
		if !await.Sleep(ctx, pause) {
			return fmt.Errorf("%w, while the writer's Lease was %s", context.Cause(ctx), held.Error())
		}
	}
}
