package restore

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const ranSinceReason = "it ran after the snapshot that the cluster was restored from, and would run again"

// restoredAs returns the stored record that is an earlier state of a known one, under
// whatever name the App then had. It returns nil if none is, or if no time was lost.
func restoredAs(known *inventory.Record, stored []*inventory.Record) *inventory.Record {
	if known.Progress.Seen == inventory.SeenRemoved {
		return nil
	}
	restored := earlierSelf(known, stored)
	if restored == nil || restored.Err != nil || !restored.Precedes(known) {
		return nil
	}
	return restored
}

// earlierSelf returns the stored record that has a known one's name, or else most of its objects.
func earlierSelf(known *inventory.Record, stored []*inventory.Record) *inventory.Record {
	for _, record := range stored {
		if record.App == known.App && record.Progress.Seen != inventory.SeenRemoved {
			return record
		}
	}
	return holderOfMost(known.Trace().Objects, stored)
}

// holderOfMost returns the record that has most of the objects, if they are at least half of its own.
func holderOfMost(objects []inventory.Key, stored []*inventory.Record) (same *inventory.Record) {
	most := 0
	for _, record := range stored {
		shared := len(list.Filter(objects, record.Has))
		if shared > most && record.Progress.Seen != inventory.SeenRemoved && 2*shared >= len(record.Entries) {
			same = record
			most = shared
		}
	}
	return same
}

// catchUp gives a restored record the rollback and the runs that came after it, and reports
// whether there were any. sameKey says whether the digests of the two can be compared.
func catchUp(restored, known *inventory.Record, sameKey bool) bool {
	before := *restored
	runs := list.Filter(known.Entries, func(entry inventory.Entry) bool { return entry.Run.ID != "" })
	hooked := slices.ContainsFunc(slices.Concat(runs, restored.Entries), func(entry inventory.Entry) bool { return entry.Run.OfHook() })
	switch {
	case known.Progress.Lost, !sameKey && (len(runs) > 0 || hooked || known.Rollout.Pin.To != ""):
		restored.Progress.Lost = true
	case !sameKey:
	case !hooked, restored.AppliedWhole() && restored.Progress.Target == known.Progress.Target:
	case known.Progress.Hooked != "":
		restored.Progress.Hooked = known.Progress.Hooked
	case known.AppliedWhole():
		restored.Progress.Hooked = known.Progress.Target
	default:
		restored.Progress.Lost = true // only some of the change's hooks may have run
	}
	if !sameKey {
		return restored.Progress != before.Progress
	}
	if len(known.Releases.Charts) > 0 {
		restored.Releases = known.Releases
	}
	restored.Progress.Milestone = known.Progress.Milestone
	restored.Progress.LostRollback = known.Progress.LostRollback
	restored.Rollout.Heeded.Rollback = known.Rollout.Heeded.Rollback // its request is put back
	if known.Rollout.Pin.To != "" && restored.Rollout.Pin.To != known.Rollout.Pin.To {
		restored.Rollout.Pin = known.Rollout.Pin
		restored.Rollout.Heeded = known.Rollout.Heeded
	}
	for _, run := range runs {
		if !run.Run.OfHook() || known.Progress.Includes(run.Run) && restored.Progress.Hooked != "" {
			restored.Entries = withRun(restored.Entries, run)
		}
	}
	return !before.Equal(restored)
}

// withRun returns entries that know of a run. What it did in the cluster has been
// undone and what it did elsewhere has not, so to run it again takes an approval.
func withRun(entries []inventory.Entry, ran inventory.Entry) []inventory.Entry {
	entries = slices.Clone(entries)
	i, found := slices.BinarySearchFunc(entries, ran.Key, func(entry inventory.Entry, key inventory.Key) int { return entry.Compare(key) })
	if !found {
		entries = slices.Insert(entries, i, inventory.Entry{Key: ran.Key, Resource: ran.Resource, Order: ran.Order})
	}
	if entries[i].Run.ID != ran.Run.ID {
		entries[i].Hold = inventory.Hold{Code: inventory.HoldMayHaveRun, Reason: ranSinceReason, Since: work.Now()}
	}
	entries[i].Run = ran.Run
	return entries
}
