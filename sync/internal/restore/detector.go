package restore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Detector compares the records of one source with their copies outside the cluster.
type Detector struct {
	Source *work.Source
	Store  *inventory.Store
	Cache  *cache.Cache
	// Milestones come from OpenMilestones.
	Milestones *Milestones
	// Begun reports whether any pass may have gone by the records.
	Begun func() bool
	// LoseState, if set, ends the engine for a loss of state. The next one is given its records.
	LoseState func(loss error)
}

// SetRequests hands a source's requests to all who go by them.
func (d *Detector) SetRequests(requests state.Requests) {
	d.Milestones.resume(requests)
	d.Cache.SetRequests(requests)
}

// HeedCopies takes a source's requests, with those put back that a restore has undone
// before any sync took them up. An ad-hoc App's record gets its later deploys too.
func (d *Detector) HeedCopies(ctx context.Context, requests state.Requests) error {
	undone, err := d.Store.State().Undone(ctx, d.Source.Name, state.Requests{}, requests)
	if err != nil {
		return err
	}
	d.SetRequests(requests.With(undone))
	if app := d.Source.Locked(); app != "" {
		record, err := d.HeedDeploys(ctx, d.Cache.Record(app))
		if err != nil {
			return err
		}
		d.Cache.Found(app, record)
	}
	if len(undone) == 0 {
		return nil
	}
	// The snapshot may give the objects that were to be left alone to another App.
	err = d.rewind(ctx, func(r *rewinding) { r.unprotect(d.Milestones.afterProtection()) })
	if err != nil || d.Source.DryRun {
		return err
	}
	return d.Store.State().PutBack(ctx, d.Source.Name, undone)
}

// dropHeededCopies leaves to the traces the requests that the records have taken up.
func (d *Detector) dropHeededCopies() {
	if !d.Milestones.heeded.Load() {
		return
	}
	d.Store.State().Copies.DropHeeded(d.Cache.Requests(), func(app string) (suspension, rollback time.Time) {
		record := d.Cache.Record(app)
		if record == nil {
			return suspension, rollback
		}
		rollout := record.Rollout
		return slices.MaxFunc([]time.Time{rollout.Suspension.Time, rollout.Heeded.Resume}, time.Time.Compare), rollout.Heeded.Rollback
	})
}

// FetchTraces must have succeeded once before the engine takes a snapshot.
func (d *Detector) FetchTraces(ctx context.Context) error {
	traces := d.Milestones.traces
	if traces == nil || d.Milestones.heeded.Load() {
		return nil
	}
	if err := traces.Fetch(ctx, d.Cache.IsNew()); err != nil {
		return err
	}
	known := traces.Known()
	if err := d.HeedTraces(ctx, list.Filter(known, d.Milestones.concerns)); err != nil {
		return err
	}
	d.Milestones.heeded.Store(true)
	if !d.Source.DryRun {
		traces.KeepOnly(d.currentTraces(known))
		d.dropHeededCopies()
	}
	return nil
}

// currentTraces returns those of the source and its records. One that cannot be read keeps what is known of it.
func (d *Detector) currentTraces(known []inventory.Trace) []inventory.Trace {
	traces := list.Filter(known, func(trace inventory.Trace) bool {
		record := d.Cache.Record(trace.App)
		return record != nil && record.Err != nil
	})
	for _, record := range d.Cache.Records() {
		if record.Progress.Milestone != "" {
			traces = append(traces, record.Trace())
		}
	}
	return append(traces, d.Milestones.SourceTrace())
}

// HeedLocalTraces is HeedTraces for those that need not be fetched.
func (d *Detector) HeedLocalTraces(ctx context.Context) error {
	return d.heedLocal(ctx, d.Milestones.concerns)
}

// HeedSourceTrace is HeedLocalTraces for a teardown, which has no source to judge an App by, and so heeds only the source's own.
func (d *Detector) HeedSourceTrace(ctx context.Context) error {
	return d.heedLocal(ctx, func(trace inventory.Trace) bool {
		return trace.App == inventory.WholeSource && d.Milestones.concerns(trace)
	})
}

func (d *Detector) heedLocal(ctx context.Context, wanted func(inventory.Trace) bool) error {
	if d.Milestones.traces == nil {
		return nil
	}
	return d.HeedTraces(ctx, list.Filter(d.Milestones.traces.Known(), wanted))
}

// HeedTraces writes to the records what the traces show, so that it outlasts them.
func (d *Detector) HeedTraces(ctx context.Context, traces []inventory.Trace) error {
	return d.rewind(ctx, func(r *rewinding) { r.heed(traces) })
}

// rewind stores what undo makes of the records. An engine whose passes have begun leaves that to the next.
func (d *Detector) rewind(ctx context.Context, undo func(*rewinding)) error {
	begun := d.Begun()
	r := d.newRewinding()
	undo(r)
	// A dry run holds no Lease, so a writer may have got further since it read the state.
	if d.Source.DryRun && len(r.changed) > 0 {
		if err := d.reread(ctx); err != nil {
			return err
		}
		r = d.newRewinding()
		undo(r)
	}
	for _, record := range r.records() {
		if begun {
			err := fmt.Errorf("%w: the App %s had got further than its record says, as after a restore of etcd", state.ErrStateLost, record.App)
			d.LoseState(err)
			return err
		}
		if !d.Source.DryRun {
			if err := d.Store.Save(ctx, record); err != nil {
				return err
			}
		}
		d.Cache.Found(record.App, record)
	}
	if r.undoneProtection == "" || d.Source.DryRun {
		return nil
	}
	return d.Milestones.noteProtection(ctx, r.undoneProtection, time.Time{})
}

func (d *Detector) newRewinding() *rewinding {
	r := &rewinding{
		stored:   d.Cache.Records(),
		requests: d.Cache.Requests(),
		blank:    inventory.Record{Source: d.Source.Name, Settings: d.Source.Settings},
		changed:  map[string]*inventory.Record{},
	}
	r.removal, r.protection = d.Milestones.noted()
	return r
}

// reread brings the cache up to what has been written since it was filled.
func (d *Detector) reread(ctx context.Context) error {
	records, err := d.Store.Records(ctx, d.Source.Name, d.Source.Locked())
	if err != nil {
		return err
	}
	requests, err := d.Store.State().AllRequests(ctx)
	if err != nil {
		return err
	}
	d.Milestones.resume(requests[d.Source.Name])
	for _, record := range records {
		if known := d.Cache.Record(record.App); known == nil || known.Version() != record.Version() {
			d.Cache.Found(record.App, record)
		}
	}
	return nil
}
