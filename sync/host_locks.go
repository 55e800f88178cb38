package sync

import (
	"context"
	"errors"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// AdHoc is the name under which ad-hoc Apps are recorded. It is locked App by App,
// and only while one is written, so that commands work beside a daemon.
const AdHoc = work.AdHoc

// Host runs work with a Host that holds the Lease of a source which has only guests, again and
// again until ctx ends. It follows every guest that is recorded. Of options, OwnConfiguration is not used.
func (c *Cluster) Host(ctx context.Context, name string, progress func(event.Event), options RunOptions, run func(context.Context, *Host) error) error {
	shared := engineOptions{job: Job{Name: name, Progress: progress}, only: []string{}}
	return c.persist(ctx, shared, options, func(ctx context.Context, opened *engine) (err error) {
		ctx, cancel := context.WithCancel(ctx)
		if options.Report != nil {
			defer options.Report(ctx, func(error) {})()
		}
		defer cancel()
		h := hostOf(ctx, opened, options.Stream)
		defer h.Close()
		h.strays, err = c.Homes(ctx, name)
		if err != nil {
			return err
		}
		for _, record := range opened.cache.Records() {
			if err := h.Follow(record); err != nil {
				return err
			}
			opened.cache.Found(record.App, nil)
		}
		opened.start(func(ctx context.Context) { c.state.WatchRequests(ctx, name, h.SetRequests) })
		return run(ctx, h)
	})
}

// hostOf returns a Host that goes by the state which an engine has read. That engine itself runs no App.
func hostOf(ctx context.Context, opened *engine, stream *event.Stream) *Host {
	h := opened.cluster.newHost(ctx, engineOptions{job: opened.job, key: opened.source.Builder.Digester, stream: stream}, "")
	h.requests = opened.cache.Requests()
	return h
}

// HostOnce runs work with a Host that holds the Lease of one ad-hoc App, and with the App's record, which may be nil.
func (c *Cluster) HostOnce(ctx context.Context, app string, progress func(event.Event), run func(context.Context, *Host, *inventory.Record) error) error {
	return c.writeOnce(ctx, "apply", guestOptions(AdHoc, app, inventory.Terms{}, progress), func(ctx context.Context, opened *engine) error {
		h := hostOf(ctx, opened, nil)
		defer h.Close()
		record := opened.cache.Record(app)
		h.stopped[app] = record
		return run(ctx, h, record)
	})
}

// HostShared returns a Host of ad-hoc Apps that takes an App's Lease for each pass, and then goes by its record as it
// is: one that has expired is removed. key is that of the state namespace. Of options, Report is not used. The caller must close it.
func (c *Cluster) HostShared(ctx context.Context, key []byte, progress func(event.Event), options RunOptions) *Host {
	return c.newHost(ctx, engineOptions{job: Job{Name: AdHoc, Progress: progress}, key: key, stream: options.Stream}, options.Identity())
}

// PlanGuest returns what a Host of ad-hoc Apps would do for the guest that want returns.
// That is given the App's record, which may be nil, and the requests that stand.
func (c *Cluster) PlanGuest(ctx context.Context, app string, terms inventory.Terms, progress func(event.Event), want func(*inventory.Record, state.Requests) (Guest, error)) (diff.Plan, error) {
	e, err := c.dryEngine(ctx, guestOptions(AdHoc, app, terms, progress))
	if err != nil {
		return diff.Plan{}, err
	}
	defer e.close()
	g, err := want(e.cache.Record(app), e.cache.Requests())
	if err != nil {
		return diff.Plan{}, err
	}
	e.cache.Publish(g.statement(e.source))
	return e.plans(ctx)[0], context.Cause(ctx)
}

// passUnderLease goes by a guest's record as it is once nobody else can change it.
func (w *worker) passUnderLease(ctx context.Context, l *lease.Lease) (a *work.App) {
	e := w.engine
	err := l.Try(ctx)
	if err == nil {
		_ = l.Hold(ctx, func(ctx context.Context) error { // without a pass it is tried again
			record, err := e.cluster.store.Record(ctx, e.source.Name, w.app)
			if err != nil || record != nil && record.Terms.ServiceAccount != e.job.ServiceAccount {
				return err
			}
			record, err = e.restores.HeedDeploys(ctx, record)
			if err != nil {
				return err
			}
			w.goBy(record)
			a = w.pass(ctx)
			if record != nil && !record.Terms.Expires.IsZero() && !a.Desired.Known {
				a.Next.Within(time.Until(record.Terms.Expires))
			}
			return nil
		})
	}
	if a == nil {
		a = w.begin().app
		a.Next.Within(5 * time.Second)
		if _, held := errors.AsType[*lease.HeldError](err); held {
			a.Next.Within(500 * time.Millisecond)
		}
	}
	return a
}

// goBy removes a guest that has expired or is being torn down, and else leaves it as it was applied.
func (w *worker) goBy(record *inventory.Record) {
	known := w.engine.cache
	known.Found(w.app, record)
	ending := record == nil || record.Terms.Expired() || record.Status.Phase == inventory.Deleting
	if ending == known.Desired().Known {
		return
	}
	w.fault = nil
	if ending {
		known.Publish(noGuest)
	} else {
		known.Withdraw()
	}
}
