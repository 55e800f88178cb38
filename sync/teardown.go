package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/lease"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Teardown says which Apps to delete.
type Teardown struct {
	// Source is the name of their source.
	Source string
	Apps   []string
	// DeleteData lifts the holds on volumes, namespaces and the like. Keep
	// markers still win.
	DeleteData bool
	// ServiceAccount and Progress are as in Job.
	ServiceAccount string
	Progress       func(Event)
}

func (t Teardown) mode() mode { return mode{teardown: true, deleteData: t.DeleteData, only: t.Apps} }
func (t Teardown) job() Job {
	return Job{Name: t.Source, ServiceAccount: t.ServiceAccount, Progress: t.Progress}
}

// Teardown deletes what the Apps' inventories list, and returns the records of
// those that could not be emptied. It refuses while a daemon syncs the source.
func (c *Cluster) Teardown(ctx context.Context, t Teardown) ([]*inventory.Record, error) {
	if len(t.Apps) == 0 {
		return nil, errors.New("no App was named")
	}
	var left []*inventory.Record
	err := c.writeOnce(ctx, t.mode(), t.job(), func(ctx context.Context, e *engine) error {
		e.publish(statement{settled: true})
		err := e.awaitRest(ctx)
		e.close()
		records := e.sortedRecords()
		left = filter(records, func(r *inventory.Record) bool { return e.covers(r.App) })
		if err == nil && len(records) == 0 {
			return c.store.DeleteSource(ctx, t.Source)
		}
		return errors.Join(err, e.unrecorded())
	})
	return left, c.explainRefusal(ctx, t, err)
}

// PlanTeardown returns what Teardown would do, or the error with which it would refuse.
func (c *Cluster) PlanTeardown(ctx context.Context, t Teardown) ([]Plan, error) {
	if len(t.Apps) == 0 {
		return nil, errors.New("no App was named")
	}
	l := lease.Lease{Client: c.leases, Name: c.store.LeaseName(t.Source)}
	if held, err := l.Holder(ctx); err != nil {
		return nil, err
	} else if held != nil && held.Daemon {
		return nil, c.explainRefusal(ctx, t, held)
	}
	e, err := c.dryEngine(ctx, t.mode(), t.job())
	if err != nil {
		return nil, err
	}
	defer e.close()
	e.publish(statement{settled: true})
	return e.plans(ctx), ctx.Err()
}

// explainRefusal says what to remove from the source, since the daemon would
// bring back whatever was torn down.
func (c *Cluster) explainRefusal(ctx context.Context, t Teardown, err error) error {
	held, ok := errors.AsType[*lease.HeldError](err)
	if !ok {
		return err
	}
	records, _ := c.store.Records(ctx, t.Source, "") // the holder is worth naming even so
	remedy := "stop it first"
	if i := slices.IndexFunc(records, func(r *inventory.Record) bool { return slices.Contains(t.Apps, r.App) }); i >= 0 {
		switch r := records[i]; {
		case r.Status.Phase == inventory.Deleting:
			remedy = fmt.Sprintf("it is already removing %s: see trimtab status %s", r.App, r.App)
		case r.Declaration.Set != "":
			remedy = fmt.Sprintf("to delete %s, remove the folder %s from %s, or exclude it from the AppSet at %s", r.App, r.Declaration.Path, r.Settings.Location, r.Declaration.Position)
		case r.Declaration.Position != "":
			remedy = fmt.Sprintf("to delete %s, remove its App at %s from %s", r.App, r.Declaration.Position, r.Settings.Location)
		default:
			remedy = fmt.Sprintf("%s has no %s, so to delete %s, remove the manifests under %s there and approve, or stop the daemon first",
				r.Settings.Location, render.ConfigFile, r.App, r.Declaration.Path)
		}
	}
	return fmt.Errorf("the source %s is kept in sync by %s; %s", t.Source, held.Holder, remedy)
}
