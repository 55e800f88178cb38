package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statestore"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Traces keeps copies of the Apps' milestones outside the cluster, where they show a restore of etcd.
// Its methods are called from many goroutines.
type Traces interface {
	// Fetch reads the copies that are kept elsewhere.
	Fetch(context.Context) error
	// Known returns those that are at hand, and those that have been fetched.
	Known() []inventory.Trace
	// Keep takes the place of an App's own copy. One with no milestone removes it.
	Keep(inventory.Trace)
	// KeepOnly takes the place of all, once the records have what the fetched ones show.
	KeepOnly([]inventory.Trace)
}

// firstSyncPatience bounds the wait for the copies where the source has no record at all.
const firstSyncPatience = 10 * time.Second

// fetchTraces must have succeeded once before the engine takes a snapshot.
func (e *engine) fetchTraces(ctx context.Context) error {
	if e.job.Traces == nil || e.tracesFetched.Load() {
		return nil
	}
	if len(e.sortedRecords()) == 0 {
		patient, cancel := context.WithTimeout(ctx, firstSyncPatience)
		defer cancel()
		_ = e.job.Traces.Fetch(patient) // a status branch that does not work holds up no installation
	} else if err := e.job.Traces.Fetch(ctx); err != nil {
		return err
	}
	if err := e.heedKnownTraces(ctx); err != nil {
		return err
	}
	e.tracesFetched.Store(true)
	if !e.dry {
		e.job.Traces.KeepOnly(e.currentTraces())
	}
	return nil
}

// currentTraces returns those of the records. One that cannot be read keeps what is known of it.
func (e *engine) currentTraces() []inventory.Trace {
	traces := filter(e.job.Traces.Known(), func(trace inventory.Trace) bool {
		record := e.record(trace.App)
		return record != nil && record.Err != nil
	})
	for _, record := range e.sortedRecords() {
		if record.Progress.Milestone != "" {
			traces = append(traces, record.Trace())
		}
	}
	return traces
}

func (e *engine) heedKnownTraces(ctx context.Context) error {
	if e.job.Traces == nil {
		return nil
	}
	return e.heedTraces(ctx, filter(e.job.Traces.Known(), func(trace inventory.Trace) bool { return e.era.Concerns(trace.Milestone) }))
}

// heedTraces writes to the records what the traces show, so that it outlasts them.
// An engine whose workers have begun leaves that to the next.
func (e *engine) heedTraces(ctx context.Context, traces []inventory.Trace) error {
	e.mu.Lock()
	requests, begun := e.requests, len(e.workers) > 0
	e.mu.Unlock()
	r := rewinding{stored: e.sortedRecords(), requests: requests, blank: inventory.Record{Source: e.name, Settings: e.settings}}
	for _, record := range r.by(traces) {
		if begun {
			err := fmt.Errorf("%w: the App %s had got further than its record says, as after a restore of etcd", statestore.ErrStateLost, record.App)
			e.handOver(err)
			return err
		}
		if !e.dry {
			if err := e.cluster.store.Save(ctx, record); err != nil {
				return err
			}
		}
		e.setRecord(record.App, record)
	}
	return nil
}

// keepTrace brings an App's own copy up to date with its record. Either record may be nil.
func (p *pass) keepTrace(before, after *inventory.Record) {
	none := &inventory.Record{App: p.app}
	was, is := cmp.Or(before, none), cmp.Or(after, none)
	if p.job.Traces == nil || was.Progress.Milestone == "" && is.Progress.Milestone == "" {
		return
	}
	sameKey := func(a, b inventory.Entry) bool { return a.Key == b.Key }
	if was.Progress.Milestone != is.Progress.Milestone || !slices.EqualFunc(was.Entries, is.Entries, sameKey) {
		p.job.Traces.Keep(is.Trace())
	}
}
