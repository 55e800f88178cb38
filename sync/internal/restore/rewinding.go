package restore

import (
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// rewinding works out what the records must say once a restore has taken the cluster back past some milestones.
type rewinding struct {
	stored   []*inventory.Record
	requests state.Requests
	// removal and protection are the milestones that the cluster has noted.
	removal, protection inventory.Milestone
	// blank is what the record of an App that has none begins as.
	blank inventory.Record

	// changed has copies of those stored, and new ones, by App.
	changed map[string]*inventory.Record
	// undoneProtection is a later milestone of the source, if the traces have one.
	undoneProtection inventory.Milestone
}

// heed changes the records that are behind the traces.
func (r *rewinding) heed(traces []inventory.Trace) {
	latest := map[string]inventory.Trace{}
	for _, trace := range traces {
		if trace.Milestone.After(latest[trace.App].Milestone) {
			latest[trace.App] = trace
		}
	}
	if own := latest[inventory.WholeSource].Milestone; own.After(r.protection) {
		r.unprotect(own)
	}
	delete(latest, inventory.WholeSource)
	byApp := map[string]*inventory.Record{}
	for _, record := range r.stored {
		byApp[record.App] = record
	}
	// A record with no trace of its own may be that of an App which has been renamed since.
	unclaimed := list.Filter(r.stored, func(record *inventory.Record) bool { return latest[record.App].Milestone == "" })
	for _, app := range slices.Sorted(maps.Keys(latest)) {
		trace, record := latest[app], byApp[app]
		if !trace.Milestone.After(r.removal) {
			continue
		}
		if record == nil && r.hasReached(trace) {
			continue
		}
		if record == nil {
			record = holderOfMost(trace.Objects, unclaimed)
			unclaimed = list.Filter(unclaimed, func(other *inventory.Record) bool { return other != record })
		}
		if record == nil {
			record = new(r.blank)
			record.App = app
			record.Status = inventory.Status{Phase: inventory.Pending, Health: inventory.Unknown, Message: "the cluster has lost its record", Since: work.Now()}
		}
		if record.Err == nil && trace.Milestone.After(record.Progress.Milestone) {
			r.rewind(r.edit(record), trace)
		}
	}
}

// records returns those that have changed, in the order in which to write them. Those that
// are not lost come first, since a trace that has been heeded is not looked at again.
func (r *rewinding) records() []*inventory.Record {
	var others, lost []*inventory.Record
	for _, app := range slices.Sorted(maps.Keys(r.changed)) {
		if record := r.changed[app]; record.Progress.Lost {
			lost = append(lost, record)
		} else {
			others = append(others, record)
		}
	}
	return append(others, lost...)
}

// unprotect marks every App, since objects may have moved between the snapshot and their protection.
// None moves to or from a preview or an instance, for which nobody is there to approve.
func (r *rewinding) unprotect(undone inventory.Milestone) {
	r.undoneProtection = undone
	for _, record := range r.stored {
		if record.Err == nil && !record.Progress.Unprotected && record.Terms.Home == "" {
			r.edit(record).Progress.Unprotected = true
		}
	}
}

// hasReached reports whether a record under the App's earlier name has the very milestone of its trace.
// Only the objects tell that from the milestone which another App has passed in the same millisecond.
func (r *rewinding) hasReached(trace inventory.Trace) bool {
	return slices.ContainsFunc(r.stored, func(record *inventory.Record) bool {
		return record.Progress.Milestone == trace.Milestone && (len(trace.Objects) == 0 || slices.ContainsFunc(trace.Objects, record.Has))
	})
}

// edit returns the copy of a record that may be changed.
func (r *rewinding) edit(record *inventory.Record) *inventory.Record {
	if r.changed[record.App] == nil {
		own := *record
		own.Entries = slices.Clone(record.Entries)
		r.changed[record.App] = &own
	}
	return r.changed[record.App]
}

// rewind has a record go on as a lost one, under the restraint of a trace and with its objects.
func (r *rewinding) rewind(record *inventory.Record, trace inventory.Trace) {
	restraint := trace.Milestone.Restraint()
	record.Progress.Lost = true
	record.Progress.Milestone = trace.Milestone
	record.Progress.LostRollback = restraint.RolledBack && record.Rollout.Pin.To == ""
	if restraint.Suspended {
		r.suspend(record, trace, "a restore of the cluster has undone its suspension")
	}
	for _, key := range list.Filter(trace.Objects, func(key inventory.Key) bool { return !record.Has(key) }) {
		i := slices.IndexFunc(r.stored, func(other *inventory.Record) bool { return other.Has(key) })
		if i < 0 {
			record.Entries = append(record.Entries, work.UnrecordedEntry(key))
		} else if restraint != (inventory.Restraint{}) {
			r.suspend(r.edit(r.stored[i]), trace, "a restore of the cluster has given it objects of the App "+trace.App+", which was suspended or rolled back")
		}
	}
	slices.SortFunc(record.Entries, func(a, b inventory.Entry) int { return a.Compare(b.Key) })
	for i := range record.Entries {
		entry := &record.Entries[i]
		entry.Rewound = true
		// An approval that waited in the snapshot may have been carried out since.
		if entry.Hold.Reason != "" {
			entry.Hold.Since = work.Now()
			entry.Hold.Approved = false
		}
	}
}

// suspend passes over a resumption that waited in the snapshot, since it came before the trace.
func (r *rewinding) suspend(record *inventory.Record, trace inventory.Trace, reason string) {
	if resumption, resumed := r.requests.Resumption(record.App); resumed && resumption.Time.Before(trace.Milestone.Time()) {
		record.Rollout.Heeded.Resume = resumption.Time
	}
	Suspend(record, reason)
}

// Suspend has trimtab itself suspend an App, unless somebody has.
func Suspend(record *inventory.Record, reason string) {
	if record.Rollout.Suspension.Time.IsZero() {
		record.Rollout.Suspension = inventory.Suspension{By: "trimtab", Reason: reason, Time: work.Now()}
	}
}
