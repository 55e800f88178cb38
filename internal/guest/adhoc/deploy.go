// Package adhoc deploys Apps on a person's or a script's word, and keeps them until they expire.
package adhoc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// ErrOwned means that an ad-hoc App of that name has another owner.
var ErrOwned = errors.New("it has another owner")

// Options say how an ad-hoc App is deployed.
type Options struct {
	// Wait waits until the App is healthy, or will not become so.
	Wait bool
	// Owner is the caller, who is the owner unless the guest's Terms name another.
	Owner string
	// Progress, if set, is called for each event, from many goroutines.
	Progress func(event.Event)
	// Draw, if set, renders the guest again and stores what its charts draw. Deploy calls
	// it under the App's lock, so that two calls agree, and only for one that it does not refuse.
	Draw func(context.Context) (*render.Output, error)
}

// withOwner gives a guest its owner, unless the App that is there has another. before may be nil.
func withOwner(g trimsync.Guest, caller string, before *inventory.Record) (trimsync.Guest, error) {
	g.Terms.Owner = cmp.Or(g.Terms.Owner, caller)
	if before != nil && before.Terms.Owner != "" && before.Terms.Owner != g.Terms.Owner {
		return g, fmt.Errorf("the App %s exists, and %w, %s; choose another name, or to change it for them, name that owner", g.App.Name, ErrOwned, before.Terms.Owner)
	}
	return g, nil
}

// Plan returns what Deploy would do.
func Plan(ctx context.Context, cluster *trimsync.Cluster, g trimsync.Guest, options Options) (diff.Plan, error) {
	var refusal error
	planned, err := cluster.PlanGuest(ctx, g.App.Name, g.Terms, options.Progress, func(before *inventory.Record, requests state.Requests) (trimsync.Guest, error) {
		owned, err := withOwner(g, options.Owner, before)
		if wish, suspended := requests.Suspension(g.App.Name); err == nil && suspended && before != nil {
			refusal = fmt.Errorf("it is suspended %s; resume it first", wish)
		}
		return owned, cmp.Or(err, refusal)
	})
	if refusal != nil {
		return diff.Plan{App: g.App.Name, Err: refusal}, nil
	}
	return planned, err
}

// Deploy syncs an ad-hoc App once, and returns a record that says how that has
// ended. A call that is refused leaves the stored record as it was, and one that
// fails on its way leaves the App its expiry. A new App that has come to own
// nothing is not kept.
func Deploy(ctx context.Context, cluster *trimsync.Cluster, g trimsync.Guest, options Options) (record *inventory.Record, err error) {
	err = cluster.HostOnce(ctx, g.App.Name, options.Progress, func(ctx context.Context, host *trimsync.Host, before *inventory.Record) error {
		g, err := withOwner(g, options.Owner, before)
		if err != nil {
			return err
		}
		if before != nil {
			planned, err := Plan(ctx, cluster, g, Options{})
			if err != nil {
				return err
			}
			if planned.Err != nil {
				record = refusedRecord(before, planned.Err)
				return nil
			}
		}
		if options.Draw != nil {
			g.Output, err = options.Draw(ctx)
			if err != nil {
				return err
			}
		}
		err = applyThenRenew(ctx, host, g, before, options.Wait)
		var unrecorded error
		record, unrecorded = host.Stop(g.App.Name)
		if err == nil && record != nil && record.Status.Phase != inventory.Synced {
			err = retract(ctx, cluster.Inventory(), before, record)
		}
		return errors.Join(err, unrecorded)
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
func applyThenRenew(ctx context.Context, host *trimsync.Host, g trimsync.Guest, before *inventory.Record, wait bool) error {
	if before != nil && !before.Terms.Expired() && !before.Terms.Expires.Equal(g.Terms.Expires) {
		interim := g
		interim.Terms.Expires = before.Terms.Expires
		if err := host.Set(interim); err != nil {
			return err
		}
		var applied bool
		err := host.Await(ctx, g.App.Name, wait, func(s trimsync.Standing) bool {
			applied = s.Current && s.Record.Status.Phase == inventory.Synced
			return applied
		})
		if err != nil || !applied {
			return err
		}
	}
	if err := host.Set(g); err != nil {
		return err
	}
	return host.Await(ctx, g.App.Name, wait, nil)
}

// retract takes a deploy out of the record again if nothing of it was begun. Not
// every refusal shows in a dry run: that of an object in a new namespace does not.
func retract(ctx context.Context, store *inventory.Store, before, after *inventory.Record) error {
	if len(after.Entries) == 0 {
		return store.Delete(ctx, after)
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
	return store.Save(ctx, &restored)
}
