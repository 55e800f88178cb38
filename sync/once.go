package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// ApplyOptions say when Apply is done.
type ApplyOptions struct {
	// Wait waits until each App is healthy, or will not become so.
	Wait bool
}

// Apply syncs a source once, and returns the records of the Apps that remain.
// An App's failure is in its record; an error is about the run as a whole, and
// may come with records.
func (c *Cluster) Apply(ctx context.Context, job Job, options ApplyOptions) ([]*inventory.Record, error) {
	snapshot, err := job.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var records []*inventory.Record
	err = c.writeOnce(ctx, mode{wait: options.Wait, only: job.only()}, job, func(ctx context.Context, e *engine) error {
		survey := e.newSurvey(renderPatience)
		defer survey.close()
		if err := e.takeOnce(ctx, survey, snapshot); err != nil {
			return err
		}
		unnoted := e.noteRevision(ctx, snapshot.Revision())
		err := e.awaitRest(ctx)
		// One App may have provided what another's render reads.
		const maxRounds = 5
		for round := 1; err == nil && round < maxRounds && survey.resolver.outdated(ctx); round++ {
			if err = survey.take(ctx, snapshot); err == nil {
				survey.renders.Wait()
				err = e.awaitRest(ctx)
			}
		}
		e.close()
		records = filter(e.sortedRecords(), func(r *inventory.Record) bool { return e.covers(r.App) })
		if err != nil {
			return err
		}
		return errors.Join(e.unrecorded(), unnoted)
	})
	if held, ok := errors.AsType[*lease.HeldError](err); ok {
		err = fmt.Errorf("the source %s is kept in sync by %s; push the change for it to apply, or stop it first", job.SourceName(), held.Holder)
	}
	return records, err
}

// takeOnce starts on a snapshot, unless the App that was asked for is nowhere.
func (e *engine) takeOnce(ctx context.Context, s *survey, snapshot *source.Snapshot) error {
	apps, err := e.declaredApps(snapshot)
	if err != nil {
		return err
	}
	var names []string
	for _, app := range apps {
		names = append(names, app.Name)
	}
	if app := e.job.App; app != "" && !slices.Contains(names, app) && e.record(app) == nil {
		return fmt.Errorf("the source has no App %s; it has %s", app, wording.FirstFew(names))
	}
	pools, err := e.job.Pools(snapshot)
	for _, pool := range pools {
		e.emit(event.Event{Action: event.Notice, Detail: "the Pool " + pool.Name + " is passed over: only trimtab run keeps pools"})
		err = errors.Join(err, pool.Err)
	}
	if err != nil {
		e.emit(event.Event{Action: event.Notice, Detail: "trimtab run would refuse a Pool: " + err.Error()})
	}
	if err := e.fetchTraces(ctx); err != nil {
		return err
	}
	return s.take(ctx, snapshot)
}

func (e *engine) noteRevision(ctx context.Context, revision string) error {
	current := inventory.Source{Name: e.name, Revision: revision}
	if stored, err := e.cluster.store.Sources(ctx, e.name); err != nil || slices.Contains(stored, current) {
		return err
	}
	return e.cluster.store.SaveSource(ctx, current)
}
