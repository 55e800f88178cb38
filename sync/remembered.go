package sync

import (
	"bytes"
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

// remembered keeps the records of each source whose engine has ended in a daemon,
// until the next engine has put back whatever of them has been lost.
type remembered struct {
	bySource shared.Map[lastRecords]
}

type lastRecords struct {
	// key is that of the digests in them.
	key     []byte
	records []*inventory.Record
	// source is the source's own trace.
	source inventory.Trace
}

func (r *remembered) keep(source string, last lastRecords) { r.bySource.Set(source, last) }

func (r *remembered) drop(source string) { r.bySource.Delete(source) }

// reinstate writes again the records that have been deleted, and tells those that a restore has
// taken back what has happened since. It takes the source's stored records, and returns them as they are then.
func (r *remembered) reinstate(ctx context.Context, store *inventory.Store, source string, key []byte, stored []*inventory.Record) ([]*inventory.Record, error) {
	last := r.bySource.Get(source)
	sameKey := bytes.Equal(last.key, key)
	for _, known := range filter(last.records, func(record *inventory.Record) bool { return record.Err == nil }) {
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

// unknownTo returns the trace of the source, and those of the remembered Apps that the stored records have under no name.
func (r *remembered) unknownTo(source string, key []byte, stored []*inventory.Record) (traces []inventory.Trace) {
	last := r.bySource.Get(source)
	traces = append(traces, last.source)
	// Under another key, only a restore brings records. Without any, the state namespace has been made anew.
	if len(stored) == 0 && !bytes.Equal(last.key, key) {
		return traces
	}
	for _, known := range last.records {
		if known.Progress.Milestone != "" && known.Progress.Seen != seenRemoved && earlierSelf(known, stored) == nil {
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
