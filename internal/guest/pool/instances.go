package pool

import (
	"context"
	"errors"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// carryOut starts, keeps and destroys instances as a stored book says.
func (k *Keeper) carryOut(ctx context.Context, b book, t *template, guests map[string]trimsync.Standing) (err error) {
	// One that is being destroyed keeps its place until it is gone.
	room := b.Max - b.count(func(in instance) bool { return guests[in.Name].Record != nil })
	for _, claimed := range []bool{true, false} {
		for _, in := range b.Instances {
			guest, exists := guests[in.Name]
			switch {
			case (in.User != "") != claimed:
			case k.strays[in.Name] && in.Retired:
				err = errors.Join(err, k.host.RemoveStray(in.Name, b.Pool))
			case k.strays[in.Name] && in.Lent: // the template alone would lift its confinement
			case k.strays[in.Name]:
				err = errors.Join(err, k.set(ctx, in, t, nil))
			case in.Retired:
				k.host.Remove(in.Name)
			case exists && guest.Record.Terms.Confined:
			case exists || room > 0:
				if err = errors.Join(err, k.set(ctx, in, t, guest.Record)); !exists {
					room--
				}
			}
		}
	}
	return err
}

// set keeps an instance at the output that it was started with. record is nil if it has not been.
func (k *Keeper) set(ctx context.Context, in instance, t *template, record *inventory.Record) (err error) {
	g, known := k.guests[in.Name]
	if known && (in.Lent || g.Terms.Owner == in.User && g.Terms.Expires.Equal(in.Expires)) {
		return nil
	}
	if !known && record != nil {
		g, known, err = k.host.Stored(ctx, record)
	}
	if !known && err == nil && t != nil && t.Err == nil {
		g, err = k.instantiate(ctx, t, in.Name)
		known = err == nil
	}
	if !known {
		return err
	}
	if !in.Lent {
		g.Terms.Owner = in.User
		g.Terms.Expires = in.Expires
	}
	g.Terms.ServiceAccount = k.Job.ServiceAccount
	k.guests[in.Name] = g
	return k.host.Set(g)
}
