package sync

import (
	"context"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
)

// fetchTraces must have succeeded once before the engine takes a snapshot.
func (e *engine) fetchTraces(ctx context.Context) error {
	traces := e.milestones.traces
	if traces == nil || e.milestones.heeded.Load() {
		return nil
	}
	e.mu.Lock()
	isNew := len(e.records) == 0 && len(e.bereft) == 0
	e.mu.Unlock()
	if err := traces.Fetch(ctx, isNew); err != nil {
		return err
	}
	known := traces.Known()
	if err := e.heedTraces(ctx, filter(known, e.milestones.concerns)); err != nil {
		return err
	}
	e.milestones.heeded.Store(true)
	if !e.dry {
		traces.KeepOnly(e.currentTraces(known))
		e.dropHeededCopies()
	}
	return nil
}

// currentTraces returns those of the source and its records. One that cannot be read keeps what is known of it.
func (e *engine) currentTraces(known []inventory.Trace) []inventory.Trace {
	traces := filter(known, func(trace inventory.Trace) bool {
		record := e.record(trace.App)
		return record != nil && record.Err != nil
	})
	for _, record := range e.sortedRecords() {
		if record.Progress.Milestone != "" {
			traces = append(traces, record.Trace())
		}
	}
	return append(traces, e.milestones.sourceTrace())
}

// heedOwnTraces is heedTraces for those that are at hand. A teardown has no source to judge an App by, and heeds only the source's own.
func (e *engine) heedOwnTraces(ctx context.Context) error {
	if e.milestones.traces == nil {
		return nil
	}
	return e.heedTraces(ctx, filter(e.milestones.traces.Known(), func(trace inventory.Trace) bool {
		return e.milestones.concerns(trace) && (!e.teardown || trace.App == inventory.WholeSource)
	}))
}

// heedTraces writes to the records what the traces show, so that it outlasts them.
func (e *engine) heedTraces(ctx context.Context, traces []inventory.Trace) error {
	return e.rewind(ctx, func(r *rewinding) { r.heed(traces) })
}

// rewind stores what undo makes of the records. An engine whose workers have begun leaves that to the next.
func (e *engine) rewind(ctx context.Context, undo func(*rewinding)) error {
	e.mu.Lock()
	begun := len(e.workers) > 0
	e.mu.Unlock()
	r := e.rewinding()
	undo(r)
	// A dry run holds no Lease, so a writer may have got further since it read the state.
	if e.dry && len(r.changed) > 0 {
		if err := e.rereadState(ctx); err != nil {
			return err
		}
		r = e.rewinding()
		undo(r)
	}
	for _, record := range r.records() {
		if begun {
			err := fmt.Errorf("%w: the App %s had got further than its record says, as after a restore of etcd", state.ErrStateLost, record.App)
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
	if r.undoneProtection == "" || e.dry {
		return nil
	}
	return e.milestones.noteProtection(ctx, r.undoneProtection, time.Time{})
}

func (e *engine) rewinding() *rewinding {
	r := &rewinding{
		stored:   e.sortedRecords(),
		requests: e.currentRequests(),
		blank:    inventory.Record{Source: e.name, Settings: e.settings},
		changed:  map[string]*inventory.Record{},
	}
	r.removal, r.protection = e.milestones.noted()
	return r
}
