package eventlog

import (
	"cmp"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
)

// TransitionOf describes a change of the cache, by the requests that stand. It returns false if nothing has changed.
func TransitionOf(at event.Place, change cache.Change, requests state.Requests) (event.Transition, bool) {
	t := event.Transition{Place: at, App: change.App, Before: change.Before, After: change.After}
	before := cmp.Or(change.Before, &inventory.Record{})
	after := cmp.Or(change.After, &inventory.Record{})
	was, is := before.Rollout, after.Rollout
	switch {
	case change.App == "":
		t.Cause = event.CauseRender
	case !change.Written:
		t.Cause = event.CauseStored
		return t, before.Version() != after.Version() || (before.Err == nil) != (after.Err == nil)
	case change.After == nil:
		t.Cause = event.CauseRemoval
	case !is.Suspension.Time.IsZero() && !is.Suspension.Time.Equal(was.Suspension.Time):
		t.Cause = event.CauseSuspension
		t.By = is.Suspension.By
	case !is.Heeded.Resume.Equal(was.Heeded.Resume):
		resumption, _ := requests.Resumption(change.App)
		t.Cause = event.CauseResumption
		t.By = resumption.By
	case is.Pin.To != "" && (is.Pin.To != was.Pin.To || is.Pin.Reason != was.Pin.Reason):
		t.Cause = event.CauseRollback
		if rollback, asked := requests.Rollback(change.App); asked && !is.Pin.Automatic {
			t.By = rollback.By
		}
	case after.Progress.Seen != before.Progress.Seen:
		t.Cause = event.CauseOutput
	default:
		t.Cause = event.CauseProgress
	}
	return t, true
}
