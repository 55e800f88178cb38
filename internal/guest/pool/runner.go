package pool

import (
	"context"
	"errors"
	"maps"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// runner has the host run the instances that the ledgers list.
type runner struct {
	host           *trimsync.Host
	templates      *templates
	serviceAccount string

	// guests are the instances as they were last Set.
	guests map[string]trimsync.Guest
}

// forgetGone takes the guests that the host has.
func (r *runner) forgetGone(present map[string]trimsync.Standing) {
	maps.DeleteFunc(r.guests, func(name string, _ trimsync.Guest) bool { return present[name].Record == nil })
}

// apply starts, keeps and destroys instances as a stored state says.
func (r *runner) apply(ctx context.Context, p poolState, guests map[string]trimsync.Standing, unrecorded strays) (err error) {
	t := r.templates.of(p.Pool)
	// One that is being destroyed keeps its place until it is gone.
	room := p.Max - p.count(func(in instance) bool { return guests[in.Name].Record != nil })
	for _, claimed := range []bool{true, false} {
		for _, in := range p.Instances {
			guest, exists := guests[in.Name]
			switch {
			case (in.User != "") != claimed:
			case unrecorded[in.Name] && in.Retired:
				err = errors.Join(err, r.host.RemoveStray(in.Name, p.Pool))
			case unrecorded[in.Name] && in.Lent: // the template alone would lift its confinement
			case unrecorded[in.Name]:
				err = errors.Join(err, r.set(ctx, in, t, nil))
			case in.Retired:
				r.host.Remove(in.Name)
			case exists && guest.Record.Terms.Confined:
			case exists || room > 0:
				err = errors.Join(err, r.set(ctx, in, t, guest.Record))
				if !exists {
					room--
				}
			}
		}
	}
	return err
}

// set keeps an instance at the output that it was started with. record is nil if it has not been.
func (r *runner) set(ctx context.Context, in instance, t *template, record *inventory.Record) (err error) {
	g, known := r.guests[in.Name]
	if known && (in.Lent || g.Terms.Owner == in.User && g.Terms.Expires.Equal(in.Expires)) {
		return nil
	}
	if !known && record != nil {
		g, known, err = r.host.Stored(ctx, record)
	}
	if !known && err == nil && t != nil && t.pool.App.Err == nil {
		g, err = r.templates.instantiate(ctx, t, in.Name)
		known = err == nil
	}
	if !known {
		return err
	}
	if !in.Lent {
		g.Terms.Owner = in.User
		g.Terms.Expires = in.Expires
	}
	g.Terms.ServiceAccount = r.serviceAccount
	r.guests[in.Name] = g
	return r.host.Set(g)
}
