package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/trimtab-dev/trimtab/inventory"
)

// AdHoc is the source of the Apps that Deploy makes. It is locked App by App,
// and only while one is written, so that commands work beside a daemon.
const AdHoc = "adhoc"

// ErrOwned means that an ad-hoc App of that name has another owner.
var ErrOwned = errors.New("it has another owner")

// DeployOptions say how an ad-hoc App is deployed.
type DeployOptions struct {
	ApplyOptions
	// Owner is for a new App whose Terms name none. One that exists keeps its own.
	Owner string
	// Progress is as in Job.
	Progress func(Event)
}

// admitOwned is admit for an ad-hoc App, which nobody takes from its owner by naming another.
func (e *engine) admitOwned(g Guest, options DeployOptions) error {
	before := cmp.Or(e.record(g.App.Name), &inventory.Record{}).Terms.Owner
	if g.Terms.Owner = cmp.Or(g.Terms.Owner, before, options.Owner); before != "" && before != g.Terms.Owner {
		return fmt.Errorf("the App %s exists, and %w, %s; choose another name, or tear it down first", g.App.Name, ErrOwned, before)
	}
	e.admit(g)
	return nil
}

// Deploy syncs an ad-hoc App once, and returns its record. A failure of the App
// is in that; if it has come to own nothing, the record is not kept.
func (c *Cluster) Deploy(ctx context.Context, g Guest, options DeployOptions) (record *inventory.Record, err error) {
	err = c.writeOnce(ctx, mode{wait: options.Wait, only: []string{g.App.Name}}, guestJob(AdHoc, g.Terms, options.Progress), func(ctx context.Context, e *engine) error {
		if err := e.admitOwned(g, options); err != nil {
			return err
		}
		err := e.awaitRest(ctx)
		e.close()
		if record = e.record(g.App.Name); err == nil && record != nil && record.Status.Phase != inventory.Synced && len(record.Entries) == 0 {
			err = c.store.Delete(ctx, record)
		}
		return errors.Join(err, e.unrecorded())
	})
	return record, err
}

// PlanDeploy returns what Deploy would do.
func (c *Cluster) PlanDeploy(ctx context.Context, g Guest, options DeployOptions) (Plan, error) {
	e, err := c.dryEngine(ctx, mode{only: []string{g.App.Name}}, guestJob(AdHoc, g.Terms, options.Progress))
	if err != nil {
		return Plan{}, err
	}
	defer e.close()
	if err := e.admitOwned(g, options); err != nil {
		return Plan{}, err
	}
	return e.plans(ctx)[0], context.Cause(ctx)
}
