package sync

import (
	"context"
	"maps"
	"slices"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// Guest is an App that no source declares. Whoever wants it renders it.
type Guest struct {
	App render.App
	// Output is nil if Err says why there is none. What was applied before then stays.
	Output   *render.Output
	Err      error
	Revision string
	Terms    inventory.Terms
}

// guestJob is what the engine of a guest is told.
func guestJob(source string, terms inventory.Terms, progress func(event.Event)) Job {
	job := Job{Name: source, ServiceAccount: terms.ServiceAccount, Progress: progress}
	if terms.Confined {
		job.confinedTo = terms.Home
	}
	return job
}

// admit puts a guest in force in an engine of its own.
func (e *engine) admit(g Guest) {
	g.Terms.Expires = g.Terms.Expires.UTC().Truncate(time.Second) // as a record keeps it
	t := e.complete(&target{app: g.App, output: g.Output, err: g.Err, terms: g.Terms})
	e.publish(statement{revision: g.Revision, time: time.Now(), settled: true, alone: true, apps: map[string]*target{g.App.Name: t}})
}

// Host syncs the guests that are recorded under one source's name. Until it is
// told otherwise, it holds each to the output that was last applied, or goes on
// deleting it. Its methods are safe for concurrent use.
type Host struct {
	// base has what the engines share. It runs no App.
	base *engine
	ctx  context.Context

	mu       gosync.Mutex
	engines  map[string]*engine
	requests state.Requests
	// strays starts with every Home, and Guests takes out those that a record lists.
	strays map[string]bool
}

// Host runs work under the Lease of a source that has only guests, again and
// again until ctx ends. Of options, Observe and Report are not used.
func (c *Cluster) Host(ctx context.Context, source string, progress func(event.Event), options RunOptions, work func(context.Context, *Host) error) error {
	return c.persist(ctx, mode{daemon: true, only: []string{}}, Job{Name: source, Progress: progress}, options, func(ctx context.Context, e *engine) error {
		homes, err := c.Homes(ctx, source)
		if err != nil {
			return err
		}
		h := &Host{base: e, ctx: ctx, engines: map[string]*engine{}, strays: homes, requests: e.requests}
		defer h.close()
		for _, record := range e.sortedRecords() {
			guest, err := h.open(record.App, record.Terms, record)
			if err != nil {
				return err
			}
			if record.Status.Phase == inventory.Deleting {
				guest.publish(statement{settled: true, alone: true})
			} else {
				guest.unsettle()
			}
			e.setRecord(record.App, nil)
		}
		e.start(func(ctx context.Context) { c.state.WatchRequests(ctx, source, h.setRequests) })
		return work(ctx, h)
	})
}

// open starts an App's engine. record may be nil.
func (h *Host) open(app string, terms inventory.Terms, record *inventory.Record) (*engine, error) {
	records := filter([]*inventory.Record{record}, func(r *inventory.Record) bool { return r != nil })
	e, err := h.base.cluster.newEngine(h.ctx, mode{daemon: true, only: []string{app}}, guestJob(h.base.name, terms, h.base.job.Progress), h.base.key, records)
	if err == nil {
		e.recorded, e.recorder, h.engines[app] = h.base.recorded, h.base.recorder, e
		e.setRequests(h.requests)
	}
	return e, err
}

func (h *Host) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, e := range h.engines {
		e.close()
	}
}

func (h *Host) setRequests(requests state.Requests) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = requests
	for _, e := range h.engines {
		e.setRequests(requests)
	}
}

// Changed is signalled when a record has. It is for one receiver.
func (h *Host) Changed() <-chan struct{} { return h.base.recorded }

// Set starts to make the cluster equal to a guest.
func (h *Host) Set(g Guest) (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	name, e := g.App.Name, h.engines[g.App.Name]
	if job := guestJob("", g.Terms, nil); e == nil || e.job.ServiceAccount != job.ServiceAccount || e.job.confinedTo != job.confinedTo {
		var record *inventory.Record
		if e != nil {
			e.close()
			record = e.record(name)
		}
		e, err = h.open(name, g.Terms, record)
		if err != nil {
			return err
		}
	}
	e.admit(g)
	return nil
}

// Stored returns a guest as it was last applied whole, or false if it never was.
func (h *Host) Stored(ctx context.Context, record *inventory.Record) (Guest, bool, error) {
	if len(record.Outputs) == 0 {
		return Guest{}, false, nil
	}
	d := record.Declaration
	g := Guest{App: render.App{Name: record.App, Position: d.Position, Set: d.Set}, Revision: record.Outputs[0].Revision, Terms: record.Terms}
	stored, err := h.base.cluster.store.Output(ctx, record.Outputs[0])
	if err == nil {
		g.Output, g.App.Spec, err = restoreOutput(stored)
	}
	if err == nil {
		g.Output.Notices = record.Status.Notices
	}
	return g, err == nil, err
}

// Remove starts to delete a guest. Its record goes last.
func (h *Host) Remove(app string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if e := h.engines[app]; e != nil && !e.currentWorld().removed(app) {
		e.publish(statement{settled: true, alone: true})
	}
}

// Standing is how a guest stands.
type Standing struct {
	// Record is never nil, and must not be changed.
	Record *inventory.Record
	// Current is true if the record tells of the last Set, and Leaving after a Remove.
	Current, Leaving bool
}

// Guests returns all that have been Set or recorded and are not gone, sorted by name.
func (h *Host) Guests() (all []Standing) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(h.engines)) {
		s, present := h.engines[name].standing(name)
		if s.Record.Has(namespaceKey(name)) || s.Record.Err != nil {
			delete(h.strays, name)
		}
		if present {
			all = append(all, s)
		} else {
			h.engines[name].close()
			delete(h.engines, name)
		}
	}
	return all
}

func (e *engine) standing(app string) (s Standing, present bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	t := e.world.apps[app]
	s = Standing{Record: e.records[app], Leaving: e.world.removed(app)}
	present = s.Record != nil || t != nil || e.workers[app] != nil
	if s.Record == nil {
		s.Record = &inventory.Record{Source: e.name, App: app, Status: inventory.Status{Phase: inventory.Pending, Health: inventory.Unknown}}
		if t != nil {
			s.Record.Terms = t.terms
		}
	}
	s.Current = t != nil && s.Record.Progress.Seen == t.digest && s.Record.Terms == t.terms
	return s, present
}

// Vacant reports whether a namespace could be the Home of the guest of that name.
func (h *Host) Vacant(ctx context.Context, name string) (bool, error) {
	found, err := h.base.cluster.client.Get(ctx, kube.Ref{Kind: kinds.Namespace, Name: name})
	return found == nil && err == nil || found != nil && marker.OwnerOf(found) == h.base.owner(name), err
}
