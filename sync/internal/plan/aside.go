package plan

import (
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Aside plans the hooks of a bundle that Bundle.Aside has made, as runs with one ID.
func Aside(a *work.App, steps Steps, runID string) *Plan {
	p := &Plan{Steps: steps, Progress: a.Draft.Record.Progress}
	for _, s := range steps {
		s.RunID = runID
		run := a.Draft.Entry(s.Key).Run
		switch {
		case s.Fault != nil:
		case !a.IsNeighbours(s.Live) || !s.ReplacesRun():
			Decide(a, s)
		case run.ID == runID && run.Result != "":
			// It has had its run, and another App has had one since.
		case awaitsResult(a.Records.Record(s.Live.Owner.App), s.Key):
			s.Fault = &fault.Fault{Class: fault.Awaited, Text: s.Describe("the App " + s.Live.Owner.App + " is running a hook of that name")}
		default:
			Decide(a, s)
		}
	}
	return p
}

// awaitsResult reports whether a record, which may be nil, has an object and does not know how its run has ended.
func awaitsResult(record *inventory.Record, key inventory.Key) bool {
	if record == nil {
		return false
	}
	entry, listed := record.Entry(key)
	return listed && entry.Run.Result == ""
}

// HasFailed reports whether an App that has SyncFail hooks will not be applied whole. last may be nil.
func HasFailed(a *work.App, last *fault.Fault) bool {
	record := &a.Draft.Record
	stopped := record.Status.Phase == inventory.Failed && record.Progress.Stuck && a.Progress.Blocked == nil && !a.Progress.Applied
	return stopped && a.Bundle().HookOn(marker.Failure) != nil && (last == nil || last.Is(fault.Rejected))
}
