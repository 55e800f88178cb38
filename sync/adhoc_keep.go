package sync

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// keeper looks after the ad-hoc Apps, with an engine for each.
type keeper struct {
	cluster  *Cluster
	identity string
	progress func(event.Event)
	key      []byte
	engines  map[string]*engine
	// heeded are the requests that the engines were last given.
	heeded state.Requests

	mu gosync.Mutex
	// news holds the records that have changed, and nil for one that is gone.
	news     map[string]*inventory.Record
	requests state.Requests
}

// KeepAdHoc repairs the drift of ad-hoc Apps, follows their health, and tears
// down those that expire, until ctx ends. Of options it uses only the ID.
func (c *Cluster) KeepAdHoc(ctx context.Context, progress func(event.Event), options RunOptions) {
	k := &keeper{
		cluster: c, identity: identity("run", cmp.Or(options.ID, rand.Text()[:8])), progress: progress,
		engines: map[string]*engine{}, news: map[string]*inventory.Record{},
	}
	changed := await.NewSignal()
	note := func(change func()) {
		k.mu.Lock()
		defer k.mu.Unlock()
		change()
		changed.Send()
	}
	var watching gosync.WaitGroup
	defer watching.Wait()
	// A daemon that has no ad-hoc App renews no Lease for them.
	attend := gosync.OnceFunc(func() { watching.Go(func() { c.attendAdHoc(ctx, k.identity) }) })
	watching.Go(func() {
		c.store.WatchRecords(ctx, AdHoc, func(record *inventory.Record, deleted bool) {
			note(func() {
				k.news[record.App] = record
				if deleted {
					k.news[record.App] = nil
				}
			})
		})
	})
	for {
		select {
		case <-ctx.Done():
			for _, e := range k.engines {
				e.close()
			}
			return
		case <-changed:
		}
		attend()
		begun := k.key != nil
		if err := k.catchUp(ctx); err != nil && await.Sleep(ctx, 2*time.Second) {
			changed.Send()
		}
		if !begun && k.key != nil {
			watching.Go(func() {
				c.state.WatchRequests(ctx, AdHoc, func(requests state.Requests) { note(func() { k.requests = requests }) })
			})
		}
	}
}

// takeKey starts afresh whenever the key is new, as it is once the state namespace has been made anew.
func (k *keeper) takeKey(ctx context.Context) error {
	key, err := k.cluster.state.Key(ctx)
	if key == nil {
		return cmp.Or(err, errors.New("there is no key yet"))
	}
	if bytes.Equal(key, k.key) {
		return nil
	}
	// No repair may come before a suspension is known.
	requests, err := k.cluster.state.Requests(ctx, AdHoc)
	if err != nil {
		return err
	}
	for _, e := range k.engines {
		e.close()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for app, e := range k.engines {
		if _, changed := k.news[app]; !changed {
			k.news[app] = e.record(app)
		}
	}
	clear(k.engines)
	k.key = key
	k.requests = requests
	k.heeded = requests
	return nil
}

func (k *keeper) catchUp(ctx context.Context) error {
	// The App of a deleted record is let go of even while there is no key.
	k.mu.Lock()
	recorded := slices.ContainsFunc(slices.Collect(maps.Values(k.news)), func(r *inventory.Record) bool { return r != nil })
	k.mu.Unlock()
	if recorded {
		if err := k.takeKey(ctx); err != nil {
			return err
		}
	}
	k.mu.Lock()
	news := maps.Clone(k.news)
	requests := k.requests
	k.mu.Unlock()
	requests, err := k.withUndone(ctx, requests)
	if err != nil {
		return err
	}
	for app, record := range news {
		if record != nil && !recorded {
			continue // it has only just come, and has signalled another round
		}
		if err := k.follow(ctx, app, record, requests); err != nil {
			return err
		}
		k.mu.Lock()
		if k.news[app] == record {
			delete(k.news, app)
		}
		k.mu.Unlock()
	}
	for _, e := range k.engines {
		e.setRequests(requests)
	}
	return nil
}

// withUndone puts back the suspensions that the requests have lost, before any engine goes by them.
func (k *keeper) withUndone(ctx context.Context, requests state.Requests) (state.Requests, error) {
	undone, err := k.cluster.state.Undone(ctx, AdHoc, k.heeded, requests)
	if err == nil {
		err = k.cluster.state.PutBack(ctx, AdHoc, undone)
	}
	if err == nil {
		k.heeded = requests.With(undone)
	}
	return k.heeded, err
}

func (k *keeper) follow(ctx context.Context, app string, record *inventory.Record, requests state.Requests) error {
	if record != nil && record.Err != nil {
		var err error
		record, err = k.cluster.readRecord(ctx, AdHoc, app)
		if err != nil {
			return err
		}
	}
	if e := k.engines[app]; e != nil {
		if record != nil && e.job.ServiceAccount == record.Terms.ServiceAccount && e.wakeFor(record) {
			return nil
		}
		e.close()
		delete(k.engines, app)
		if record == nil && e.record(app) != nil { // a command has torn it down
			k.progress(event.Event{App: app, Action: event.Status, Detail: "removed"})
		}
	}
	if record == nil {
		return nil
	}
	e, err := k.cluster.newEngine(ctx, mode{daemon: true, only: []string{app}}, guestJob(AdHoc, record.Terms, k.progress), k.key, []*inventory.Record{record})
	if err != nil {
		k.progress(event.Event{App: app, Action: event.Failure, Detail: err.Error()})
		return nil
	}
	e.lease, k.engines[app] = &lease.Lease{Client: k.cluster.leases, Name: k.cluster.state.LeaseName(AdHoc, app), Identity: k.identity}, e
	e.setRequests(requests)
	e.unsettle()
	return nil
}

// wakeFor has a record looked at, unless the engine has written it. It returns false if the App's worker has ended.
func (e *engine) wakeFor(record *inventory.Record) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	w, known := e.workers[record.App], e.records[record.App]
	if w != nil && (known == nil || known.Version() != record.Version()) {
		w.wake(wakeAfresh)
	}
	return w != nil
}

// passUnderLease goes by the record as it is once nobody else can change it.
func (w *worker) passUnderLease(ctx context.Context) (p *pass) {
	err := w.lease.Try(ctx)
	if err == nil {
		_ = w.lease.Hold(ctx, func(ctx context.Context) error { // without a pass it is tried again
			record, err := w.cluster.readRecord(ctx, w.name, w.app)
			if err != nil || record != nil && record.Terms.ServiceAccount != w.job.ServiceAccount {
				return err
			}
			record, err = w.heedDeploys(ctx, record)
			if err != nil {
				return err
			}
			w.goBy(record)
			p = w.begin()
			p.run(ctx)
			if record != nil && !record.Terms.Expires.IsZero() && !p.world.known {
				p.again(time.Until(record.Terms.Expires))
			}
			return nil
		})
	}
	if p == nil {
		p = w.begin()
		if _, held := errors.AsType[*lease.HeldError](err); held {
			p.again(500 * time.Millisecond)
		}
		p.again(5 * time.Second)
	}
	return p
}

// goBy removes an App that has expired or is being torn down, and else leaves it as it was applied.
func (w *worker) goBy(record *inventory.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.index(w.app, record)
	if ending := record == nil || record.Terms.Expired() || record.Status.Phase == inventory.Deleting; ending != w.world.known {
		w.world = &world{known: ending, statement: statement{settled: ending, alone: true}}
		w.woken = wakeAfresh
		w.fault = nil
	}
}
