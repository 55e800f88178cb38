package sync

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/statestore"
	"github.com/trimtab-dev/trimtab/inventory"
)

// An App is rewound if a restore has taken the cluster back past one of its milestones. That is
// written to the records before all else, so that it outlasts the copies which showed it.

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

// heedTraces marks the records of the Apps that are rewound. An engine whose workers have begun leaves that to the next.
func (e *engine) heedTraces(ctx context.Context, traces []inventory.Trace) error {
	e.mu.Lock()
	requests, begun := e.requests, len(e.workers) > 0
	e.mu.Unlock()
	blank := inventory.Record{Source: e.name, Settings: e.settings}
	for _, record := range rewound(e.sortedRecords(), traces, requests, blank) {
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

// rewound returns the records that are behind a trace, as they must be. An App that has none gets one like blank.
func rewound(records []*inventory.Record, traces []inventory.Trace, requests statestore.Requests, blank inventory.Record) (changed []*inventory.Record) {
	byApp, traced := map[string]*inventory.Record{}, map[string]bool{}
	for _, record := range records {
		byApp[record.App] = record
	}
	for _, trace := range traces {
		traced[trace.App] = true
	}
	// A record with no trace of its own may be that of an App which has been renamed since.
	untraced := filter(records, func(record *inventory.Record) bool { return !traced[record.App] })
	isListed := func(key inventory.Key) bool {
		return slices.ContainsFunc(records, func(record *inventory.Record) bool { return record.Has(key) })
	}
	latestFirst := func(a, b inventory.Trace) int { return b.Milestone.Time().Compare(a.Milestone.Time()) }
	for _, trace := range slices.SortedFunc(slices.Values(traces), latestFirst) {
		if !trace.Milestone.After(inventory.Milestone(requests.LastRemoval())) {
			continue
		}
		record := blank
		record.App = trace.App
		if byApp[trace.App] == nil {
			if earlier := sameApp(trace, untraced); earlier != nil {
				record.App = earlier.App
			}
		}
		if stored := byApp[record.App]; stored != nil {
			record = *stored
		}
		if record.Err != nil || !trace.Milestone.After(record.Progress.Milestone) {
			continue
		}
		rewind(&record, trace.Milestone, requests)
		for _, key := range slices.DeleteFunc(slices.Clone(trace.Objects), isListed) {
			record.Entries = append(record.Entries, unrecordedEntry(key))
		}
		slices.SortFunc(record.Entries, func(a, b inventory.Entry) int { return a.Compare(b.Key) })
		byApp[record.App], changed = &record, append(changed, &record)
	}
	return changed
}

// rewind has a record go on as a lost one, under the restraint of a milestone. It gives the record entries of its own.
func rewind(record *inventory.Record, milestone inventory.Milestone, requests statestore.Requests) {
	restraint := milestone.Restraint()
	record.Progress.Lost, record.Progress.Milestone = true, milestone
	record.Progress.LostRollback = restraint.RolledBack && record.Rollout.Pin.To == ""
	if !record.Stored() {
		record.Status = inventory.Status{Phase: inventory.Pending, Health: inventory.Unknown, Message: "the cluster has lost its record", Since: now()}
	}
	// An approval or a resumption that waited in the snapshot has been carried out since.
	record.Entries = slices.Clone(record.Entries)
	for i, entry := range record.Entries {
		if entry.Hold.Reason != "" {
			record.Entries[i].Hold = inventory.Hold{Code: entry.Hold.Code, Reason: entry.Hold.Reason, Since: now()}
		}
	}
	if !restraint.Suspended {
		return
	}
	if resumption, resumed := requests.Resumption(record.App); resumed && resumption.Time.Before(milestone.Time()) {
		record.Rollout.Heeded.Resume = resumption.Time
	}
	suspendAfterRestore(record, "a restore of the cluster has undone its suspension")
}

func suspendAfterRestore(record *inventory.Record, reason string) {
	if record.Rollout.Suspension.Time.IsZero() {
		record.Rollout.Suspension = inventory.Suspension{By: "trimtab", Reason: reason, Time: now()}
	}
}

// isUndone is true for the entry of an object that a Lost App may have had, and of which nothing more is known.
func isUndone(entry inventory.Entry) bool {
	held := entry.Hold.Code == inventory.HoldRecordLost || entry.Hold.Code == inventory.HoldMayHaveRun
	return entry.UID == "" && entry.Run.ID == "" && (held || entry.Doubt.Unrecorded)
}
