package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/guest/enclose"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/secret/encrypted"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func builtIns(clusterVars map[string]string, number int64, commit string) map[string]string {
	all := map[string]string{vars.BuiltInPrefix + "PR": strconv.FormatInt(number, 10), vars.BuiltInPrefix + "COMMIT": commit}
	maps.Copy(all, clusterVars)
	return all
}

// asPreview gives an App with the previews section that the base has for it.
func (d *desk) asPreview(app, base render.App) render.App {
	app = app.Preview(render.Cluster{Name: d.home.Name(), Labels: d.Labels}, base.Spec.Previews)
	app.Spec.Namespace = cmp.Or(app.Spec.Namespace, d.Home.Namespace, "default")
	return app
}

// guest makes the preview of an App. Its error is no fault of the pull request.
func (d *desk) guest(ctx context.Context, p *pull, name, home string, confinement *enclose.Confinement, proposal *source.Proposal) (trimsync.Guest, error) {
	terms, base := d.Source.Previews, d.declared[name]
	g := trimsync.Guest{Revision: p.Head, Terms: inventory.Terms{
		Owner: p.owner(), PreviewOf: name, Expires: d.expiry(p), Home: home, ServiceAccount: confinement.ServiceAccount, Confined: true,
	}}
	apps, err := d.Home.Declared(proposal.Head)
	if enclose.Passing(err) {
		return g, err
	}
	i := slices.IndexFunc(apps, func(app render.App) bool { return app.Name == name })
	if i < 0 {
		g.App = enclose.Alone(base, home)
		g.Err = cmp.Or(err, fmt.Errorf("the pull request's branch has no App %s; merge %s into it", name, p.Base))
		return g, nil
	}
	app := d.asPreview(apps[i], base)
	allowed := configMaps(d.asPreview(base, base))
	resolver, err := d.previewResolver(p, home, allowed, proposal)
	if err != nil {
		return g, err
	}
	enclosure := enclose.Enclosure{
		Home: home, From: app.Spec.Namespace, Domain: terms.Domain,
		Resource:    func(gvk schema.GroupVersionKind) (string, bool, error) { return d.home.Client().Resource(ctx, gvk) },
		Confinement: confinement,
	}
	recordedIn := SourceOf(d.Source.Name)
	if base.Spec.Previews.Pool != "" {
		recordedIn = pool.SourceOf(d.Source.Name)
	}
	// A variable that is missing for it is an error, where a comparison would pass over it.
	app.Spec.VarsFrom = slices.DeleteFunc(slices.Clone(app.Spec.VarsFrom), func(r render.Reference) bool { return !slices.Contains(allowed, queryOf(r, enclosure.From)) })
	g.App = enclose.Alone(app, home)
	g.Output, g.Err = enclosure.Render(ctx, d.renderer(""), proposal.Head, app, enclose.Drawing(resolver, d.home.Inventory(), recordedIn, home))
	if enclose.Passing(g.Err) {
		return g, g.Err
	}
	return g, ctx.Err()
}

func (d *desk) previewResolver(p *pull, home string, allowed []render.Query, proposal *source.Proposal) (render.Resolver, error) {
	whole, err := d.home.Resolver(d.Home)
	if err != nil {
		return whole, err
	}
	resolver := seal{real: whole, key: d.key, salt: home, remotes: proposal.Remotes}.resolver(allowed, new(atomic.Bool))
	resolver.Vars = builtIns(resolver.Vars, p.Number, p.Head)
	resolver.AgeKeys = d.ageKeys
	return resolver, nil
}

// ageKeys returns the keys that the operator has given to previews, if any.
func (d *desk) ageKeys() (string, error) {
	file := d.Source.Previews.AgeKeyFile
	if file == "" {
		return "", nil
	}
	return encrypted.Keys(file)
}
