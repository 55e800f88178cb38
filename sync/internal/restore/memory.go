package restore

import (
	"bytes"
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Memory keeps the records of each source whose engine has ended in a daemon,
// until the next engine has put back whatever of them has been lost.
type Memory struct {
	bySource shared.Map[lastRecords]
}

type lastRecords struct {
	// key is that of the digests in them.
	key     []byte
	records []*inventory.Record
	// source is the source's own trace.
	source inventory.Trace
}

// Keep takes the records of an engine that has ended.
func (m *Memory) Keep(of *Detector) {
	m.bySource.Set(of.Source.Name, lastRecords{key: of.Source.Builder.Digester, records: of.Cache.Records(), source: of.Milestones.SourceTrace()})
}

// Drop is for a source whose next engine has taken up what was kept.
func (m *Memory) Drop(source string) { m.bySource.Delete(source) }

// Reinstate writes again the records that have been deleted, and tells those that a restore has
// taken back what has happened since. It takes the source's stored records, and returns them as they are then.
func (m *Memory) Reinstate(ctx context.Context, store *inventory.Store, source string, key []byte, stored []*inventory.Record) ([]*inventory.Record, error) {
	last := m.bySource.Get(source)
	sameKey := bytes.Equal(last.key, key)
	for _, known := range list.Filter(last.records, func(record *inventory.Record) bool { return record.Err == nil }) {
		var err error
		if sameKey && !slices.ContainsFunc(stored, func(record *inventory.Record) bool { return record.App == known.App }) {
			stored, err = appendRecreated(ctx, store, stored, known)
		}
		if err != nil {
			return nil, err
		}
		restored := restoredAs(known, stored)
		if restored == nil || !catchUp(restored, known, sameKey) {
			continue
		}
		if err := store.Save(ctx, restored); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

// UnknownTo returns the trace of the source, and those of the remembered Apps that the stored records have under no name.
func (m *Memory) UnknownTo(source string, key []byte, stored []*inventory.Record) (traces []inventory.Trace) {
	last := m.bySource.Get(source)
	traces = append(traces, last.source)
	// Under another key, only a restore brings records. Without any, the state namespace has been made anew.
	if len(stored) == 0 && !bytes.Equal(last.key, key) {
		return traces
	}
	for _, known := range last.records {
		if known.Progress.Milestone != "" && known.Progress.Seen != inventory.SeenRemoved && earlierSelf(known, stored) == nil {
			traces = append(traces, known.Trace())
		}
	}
	return traces
}

// appendRecreated saves a record anew, unless its output is gone too. Then the
// App's objects may be as well, and only the cluster can tell.
func appendRecreated(ctx context.Context, store *inventory.Store, records []*inventory.Record, known *inventory.Record) ([]*inventory.Record, error) {
	if len(known.Outputs) == 0 {
		return records, nil
	}
	_, err := store.Output(ctx, known.Outputs[0])
	if kube.Absent(err) {
		return records, nil
	}
	if err != nil {
		return nil, err
	}
	record := known.Unstored()
	return append(records, record), store.Save(ctx, record)
}
