package pool

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/guest/enclose"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// template is a pool as one snapshot has it. It never changes.
type template struct {
	render.Pool
	snapshot *source.Snapshot
	// digest is empty if Err says why it cannot be rendered.
	digest string
}

func declared(job trimsync.Job, cluster string, snapshot *source.Snapshot) (here []render.Pool, err error) {
	pools, err := job.Pools(snapshot)
	known := job.Clusters
	if len(known) <= 1 {
		known = []render.Cluster{{Name: cluster, Labels: append(known, render.Cluster{})[0].Labels}}
	}
	for _, pool := range pools {
		var goes bool
		pool.App, goes, _ = pool.In(cluster, known)
		if goes && naming.Check(pool.Name) == nil {
			pool.Spec.Namespace = cmp.Or(pool.Spec.Namespace, job.Namespace, "default")
			here = append(here, pool)
		}
	}
	return here, err
}

// Declared returns the names of the pools that a snapshot has for a cluster.
func Declared(job trimsync.Job, cluster string, snapshot *source.Snapshot) (names []string) {
	pools, _ := declared(job, cluster, snapshot) // a Keeper reports the error
	for _, pool := range pools {
		names = append(names, pool.Name)
	}
	return names
}

// load renders a pool for a namespace that no instance has, to learn whether it has changed.
func (k *Keeper) load(ctx context.Context, pool render.Pool, snapshot *source.Snapshot) (*template, error) {
	t := &template{Pool: pool, snapshot: snapshot}
	guest, err := k.instantiate(ctx, t, naming.Label(pool.Name, "-template", ""))
	t.Err = guest.Err
	if err != nil || t.Err != nil {
		return t, err
	}
	if len(guest.Output.Objects) == 1 {
		t.Err = fmt.Errorf("%s: Pool %s: the path %s holds no objects for a namespace", pool.Position, pool.Name, pool.Spec.Path)
		return t, nil
	}
	mac := hmac.New(sha256.New, k.key) // the objects may hold secrets
	_ = json.NewEncoder(mac).Encode(guest.App.Spec)
	for _, o := range guest.Output.Objects {
		mac.Write(o.JSON)
	}
	t.digest = fmt.Sprintf("%.12x", mac.Sum(nil))
	return t, nil
}

// instantiate renders an instance. Its error is no fault of the template.
func (k *Keeper) instantiate(ctx context.Context, t *template, home string, narrow ...func(*render.Resolver)) (trimsync.Guest, error) {
	g := trimsync.Guest{App: enclose.Alone(t.App, home), Revision: t.snapshot.Revision(), Terms: inventory.Terms{Home: home, ServiceAccount: k.Job.ServiceAccount}}
	g.App.Set = t.Name
	resolver, err := k.cluster.Resolver(k.Job)
	if err != nil {
		return g, err
	}
	resolver.Vars = map[string]string{vars.BuiltInPrefix + "INSTANCE": home}
	maps.Copy(resolver.Vars, k.Job.Vars)
	for _, restrict := range narrow {
		restrict(&resolver)
	}
	enclosure := enclose.Enclosure{
		Home: home, From: t.Spec.Namespace, Domain: t.Domain,
		Resource: func(gvk schema.GroupVersionKind) (string, bool, error) { return k.cluster.Client().Resource(ctx, gvk) },
	}
	g.Output, g.Err = enclosure.Render(ctx, k.renderer, t.snapshot, t.App, enclose.Drawing(resolver, k.cluster.Inventory(), k.source, home))
	if enclose.Passing(g.Err) {
		return g, g.Err
	}
	return g, ctx.Err()
}
