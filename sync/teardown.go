package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
)

// ErrKept means that a daemon syncs the source, and would bring back what was torn down.
var ErrKept = errors.New("is kept in sync by")

var errNoApps = errors.New("no App was named")

// Teardown says which Apps to delete.
type Teardown struct {
	// Source is the name of their source.
	Source string
	Apps   []string
	// DeleteData lifts the holds on volumes, namespaces and the like. Keep
	// markers still win.
	DeleteData bool
	// Shown, if set, has the record with which each App was shown to whoever
	// agreed. One that has had other objects or terms since, or has been
	// made anew, is not deleted.
	Shown map[string]*inventory.Record
	// ServiceAccount, Traces and Progress are as in Job.
	ServiceAccount string
	Traces         inventory.Traces
	Progress       func(event.Event)

	// handBack, if set, is called first, and then every object is kept.
	handBack func(context.Context, *engine) error
}

func (t Teardown) options() engineOptions {
	return engineOptions{job: Job{Name: t.Source, ServiceAccount: t.ServiceAccount, Traces: t.Traces, Progress: t.Progress}, only: t.Apps}
}

// begin tells an engine that none of its Apps is wanted.
func (t Teardown) begin(ctx context.Context, e *engine) error {
	if err := e.restores.HeedSourceTrace(ctx); err != nil {
		return err
	}
	said := desired.Statement{Purpose: desired.Teardown, Time: time.Now(), Settled: true}
	if t.DeleteData {
		said.Purpose = desired.TeardownWithData
	}
	if t.handBack != nil {
		said.Purpose = desired.HandBack
		if err := t.handBack(ctx, e); err != nil {
			return err
		}
	}
	e.cache.Publish(said)
	return nil
}

// Teardown deletes what the Apps' inventories list, and returns the records of
// those that could not be emptied. It refuses while a daemon syncs the source.
func (c *Cluster) Teardown(ctx context.Context, t Teardown) ([]*inventory.Record, error) {
	if len(t.Apps) == 0 {
		return nil, errNoApps
	}
	if t.Source == AdHoc && len(t.Apps) > 1 {
		return appByApp(c, t, func(one Teardown) ([]*inventory.Record, error) { return c.Teardown(ctx, one) })
	}
	var left []*inventory.Record
	err := c.writeOnce(ctx, "teardown", t.options(), func(ctx context.Context, e *engine) error {
		for app, shown := range t.Shown {
			if record := e.cache.Record(app); record != nil && !stillIs(c.store, shown, record) {
				return fmt.Errorf("%s has changed since it was shown, so it was not deleted; run the teardown again", app)
			}
		}
		if err := t.begin(ctx, e); err != nil {
			return err
		}
		err := e.awaitRest(ctx, false, nil)
		var unrecorded error
		left, unrecorded = e.finish()
		if err == nil && len(e.cache.Records()) == 0 && t.Source != AdHoc {
			return errors.Join(c.state.DeleteSource(ctx, t.Source), contact.Unmark(ctx, c.state, t.Source))
		}
		return errors.Join(err, unrecorded)
	})
	return left, t.explainRefusal(ctx, c.store, err)
}

// stillIs reports whether a record is of the App that was shown, as it was then.
func stillIs(store *inventory.Store, shown, now *inventory.Record) bool {
	return store.Reference(shown).UID == store.Reference(now).UID && shown.Terms == now.Terms && shown.Progress.Target == now.Progress.Target
}

// PlanTeardown returns what Teardown would do, or the error with which it would refuse.
func (c *Cluster) PlanTeardown(ctx context.Context, t Teardown) ([]diff.Plan, error) {
	if len(t.Apps) == 0 {
		return nil, errNoApps
	}
	if t.Source == AdHoc && len(t.Apps) > 1 {
		return appByApp(c, t, func(one Teardown) ([]diff.Plan, error) { return c.PlanTeardown(ctx, one) })
	}
	l := lease.Lease{Client: c.leases, Name: c.state.LeaseName(t.Source, t.options().locked())}
	if held, err := l.Holder(ctx); err != nil {
		return nil, err
	} else if held != nil && held.Daemon {
		return nil, t.explainRefusal(ctx, c.store, held)
	}
	e, err := c.dryEngine(ctx, t.options())
	if err != nil {
		return nil, err
	}
	defer e.close()
	if err := t.begin(ctx, e); err != nil {
		return nil, err
	}
	return e.plans(ctx), ctx.Err()
}

func appByApp[T any](c *Cluster, t Teardown, do func(Teardown) ([]T, error)) ([]T, error) {
	results, failures := parallel.Map(c.options.Concurrency, t.Apps, func(app string) ([]T, error) {
		one := t
		one.Apps = []string{app}
		return do(one)
	})
	return slices.Concat(results...), errors.Join(failures...)
}

// explainRefusal says what to remove from the source, since the daemon would
// bring back whatever was torn down.
func (t Teardown) explainRefusal(ctx context.Context, store *inventory.Store, err error) error {
	held, ok := errors.AsType[*lease.HeldError](err)
	if !ok {
		return err
	}
	records, _ := store.Records(ctx, t.Source, "") // the holder is worth naming even so
	remedy := "stop it first"
	if i := slices.IndexFunc(records, func(r *inventory.Record) bool { return slices.Contains(t.Apps, r.App) }); i >= 0 {
		remedy = status.HowToRemove(records[i])
	}
	return fmt.Errorf("the source %s %w %s; %s", t.Source, ErrKept, held.Holder, remedy)
}
