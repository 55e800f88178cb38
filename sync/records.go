package sync

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

func (e *engine) record(app string) *inventory.Record {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.records[app]
}

// lists reports whether an App's record has an object.
func (e *engine) lists(app string, key inventory.Key) bool {
	record := e.record(app)
	return record != nil && record.Has(key)
}

// setRecord publishes an App's record, or with nil its absence.
func (e *engine) setRecord(app string, record *inventory.Record) {
	e.mu.Lock()
	before := cmp.Or(e.records[app], &inventory.Record{})
	after := cmp.Or(record, &inventory.Record{})
	e.index(app, record)
	e.noteMoves(after)
	e.wakeRelatives(app, before, after)
	t := e.world.apps[app]
	e.mu.Unlock()
	if t != nil && len(t.app.Spec.Rollout.Order) > 0 {
		e.job.Fleet.changed(e)
	}
	e.recorded.Send()
	e.observed.Send()
}

func (e *engine) index(app string, record *inventory.Record) {
	delete(e.records, app)
	delete(e.drains, app)
	delete(e.rolledBack, app)
	if record == nil {
		return
	}
	e.records[app] = record
	if record.Rollout.Asked.ID != "" {
		e.drains[app] = record.Rollout.Asked
	}
	if record.Rollout.Pin.To != "" {
		e.rolledBack[app] = true
	}
}

func (e *engine) sortedRecords() []*inventory.Record {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.records), func(a, b *inventory.Record) int { return strings.Compare(a.App, b.App) })
}

// readRecord returns an App's record as it is stored now, or nil if there is none.
func (c *Cluster) readRecord(ctx context.Context, source, app string) (*inventory.Record, error) {
	records, err := c.store.Records(ctx, source, app)
	if len(records) == 0 {
		return nil, err
	}
	return records[0], nil
}

// storedOutput reads an output that a record names, with the spec that it was applied by.
func (c *Cluster) storedOutput(ctx context.Context, ref inventory.OutputRef) (*render.Output, render.AppSpec, error) {
	stored, err := c.store.Output(ctx, ref)
	if err != nil {
		return nil, render.AppSpec{}, err
	}
	return restoreOutput(stored)
}
