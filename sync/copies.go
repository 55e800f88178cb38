package sync

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
)

// heedCopies takes a source's requests, with those put back that a restore has undone before any sync took
// them up. An ad-hoc App's record gets its later deploys too.
func (e *engine) heedCopies(ctx context.Context, requests state.Requests) error {
	undone, err := e.cluster.state.Undone(ctx, e.name, state.Requests{}, requests)
	if err != nil {
		return err
	}
	e.setRequests(requests.With(undone))
	if e.name == AdHoc {
		record, err := e.heedDeploys(ctx, e.record(e.locked(e.name)))
		if err != nil {
			return err
		}
		e.setRecord(e.locked(e.name), record)
	}
	if len(undone) == 0 {
		return nil
	}
	// The snapshot may give the objects that were to be left alone to another App.
	err = e.rewind(ctx, func(r *rewinding) { r.unprotect(e.milestones.afterProtection()) })
	if err != nil || e.dry {
		return err
	}
	return e.cluster.state.PutBack(ctx, e.name, undone)
}

// dropHeededCopies leaves to the traces what the records have taken up.
func (e *engine) dropHeededCopies() {
	if !e.milestones.heeded.Load() {
		return
	}
	e.cluster.state.Copies.DropHeeded(e.currentRequests(), func(app string) (suspension, rollback time.Time) {
		record := e.record(app)
		if record == nil {
			return suspension, rollback
		}
		rollout := record.Rollout
		return slices.MaxFunc([]time.Time{rollout.Suspension.Time, rollout.Heeded.Resume}, time.Time.Compare), rollout.Heeded.Rollback
	})
}
