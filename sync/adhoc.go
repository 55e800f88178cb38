package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// AdHoc is the source of the Apps that Deploy makes. It is locked App by App,
// and only while one is written, so that commands work beside a daemon.
const AdHoc = "adhoc"

// ErrOwned means that an ad-hoc App of that name has another owner.
var ErrOwned = errors.New("it has another owner")

// DeployOptions say how an ad-hoc App is deployed.
type DeployOptions struct {
	ApplyOptions
	// Owner is the caller, who is the owner unless the Terms name another.
	Owner string
	// Progress is as in Job.
	Progress func(event.Event)
	// Draw, if set, renders the guest again and stores what its charts draw. Deploy calls
	// it under the App's lock, so that two calls agree, and only for one that it does not refuse.
	Draw func(context.Context) (*render.Output, error)
}

// withOwner gives a guest its owner, unless the App that is there has another. before may be nil.
func withOwner(g Guest, options DeployOptions, before *inventory.Record) (Guest, error) {
	g.Terms.Owner = cmp.Or(g.Terms.Owner, options.Owner)
	if before != nil && before.Terms.Owner != "" && before.Terms.Owner != g.Terms.Owner {
		return g, fmt.Errorf("the App %s exists, and %w, %s; choose another name, or to change it for them, name that owner", g.App.Name, ErrOwned, before.Terms.Owner)
	}
	return g, nil
}

// Deploy syncs an ad-hoc App once, and returns a record that says how that has
// ended. A call that is refused leaves the stored record as it was, and one that
// fails on its way leaves the App its expiry. A new App that has come to own
// nothing is not kept.
func (c *Cluster) Deploy(ctx context.Context, g Guest, options DeployOptions) (record *inventory.Record, err error) {
	err = c.writeOnce(ctx, mode{wait: options.Wait, only: []string{g.App.Name}}, guestJob(AdHoc, g.Terms, options.Progress), func(ctx context.Context, e *engine) error {
		before := e.record(g.App.Name)
		g, err := withOwner(g, options, before)
		if err != nil {
			return err
		}
		if before != nil {
			plan, err := c.PlanDeploy(ctx, g, DeployOptions{})
			if err != nil {
				return err
			}
			if plan.Err != nil {
				record = refusedRecord(before, plan.Err)
				return nil
			}
		}
		if options.Draw != nil {
			g.Output, err = options.Draw(ctx)
			if err != nil {
				return err
			}
		}
		err = applyThenRenew(ctx, e, g, before)
		e.close()
		record = e.record(g.App.Name)
		if err == nil && record != nil && record.Status.Phase != inventory.Synced {
			err = c.retract(ctx, before, record)
		}
		return errors.Join(err, e.unrecorded())
	})
	return record, err
}

// refusedRecord tells the caller of a refusal. It is not stored.
func refusedRecord(before *inventory.Record, why error) *inventory.Record {
	record := *before
	record.Status.Phase = inventory.Failed
	record.Status.Message = why.Error()
	record.Progress.Seen = ""
	return &record
}

// applyThenRenew gives an App that exists its new expiry only once all of the
// guest is applied, and does not wait with that until it is healthy.
func applyThenRenew(ctx context.Context, e *engine, g Guest, before *inventory.Record) error {
	interim := g
	if before != nil && !before.Terms.Expired() {
		interim.Terms.Expires = before.Terms.Expires
	}
	e.admit(interim)
	for !interim.Terms.Expires.Equal(g.Terms.Expires) {
		resting := e.atRest() // before the record, which is then no older
		if s, _ := e.standing(g.App.Name); s.Current && s.Record.Status.Phase == inventory.Synced {
			e.admit(g)
			break
		}
		if resting {
			break
		}
		select {
		case <-e.recorded:
		case <-e.rested:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return e.awaitRest(ctx)
}

// retract takes a deploy out of the record again if nothing of it was begun. Not
// every refusal shows in a dry run: that of an object in a new namespace does not.
func (c *Cluster) retract(ctx context.Context, before, after *inventory.Record) error {
	if len(after.Entries) == 0 {
		return c.store.Delete(ctx, after)
	}
	begun := after.Progress.Target == after.Progress.Seen
	sameObject := func(a, b inventory.Entry) bool { return a.Key == b.Key && a.Hold == b.Hold }
	if before == nil || begun || !slices.EqualFunc(before.Entries, after.Entries, sameObject) {
		return nil
	}
	restored := *after
	restored.Status = before.Status
	restored.Terms = before.Terms
	restored.Declaration = before.Declaration
	restored.Progress = before.Progress
	restored.History = before.History
	return c.store.Save(ctx, &restored)
}

// PlanDeploy returns what Deploy would do.
func (c *Cluster) PlanDeploy(ctx context.Context, g Guest, options DeployOptions) (diff.Plan, error) {
	e, err := c.dryEngine(ctx, mode{only: []string{g.App.Name}}, guestJob(AdHoc, g.Terms, options.Progress))
	if err != nil {
		return diff.Plan{}, err
	}
	defer e.close()
	before := e.record(g.App.Name)
	g, err = withOwner(g, options, before)
	if err != nil {
		return diff.Plan{}, err
	}
	if wish, suspended := e.requests.Suspension(g.App.Name); suspended && before != nil {
		return diff.Plan{App: g.App.Name, Err: fmt.Errorf("it is suspended %s; resume it first", wish)}, nil
	}
	e.admit(g)
	return e.plans(ctx)[0], context.Cause(ctx)
}
