package enclose

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Render renders an App for Home, and moves it there. What it reads of the
// cluster stays in the namespace of the App proper.
func (e Enclosure) Render(ctx context.Context, r *render.Renderer, files render.Files, app render.App, resolver render.Resolver) (*render.Output, error) {
	spec := &app.Spec
	spec.Namespace = e.Home
	spec.VarsFrom = slices.Clone(spec.VarsFrom)
	for i := range spec.VarsFrom {
		spec.VarsFrom[i].Namespace = cmp.Or(spec.VarsFrom[i].Namespace, e.From)
	}
	if spec.Helm != nil {
		spec.Helm = new(*spec.Helm)
		spec.Helm.ValuesFrom = slices.Clone(spec.Helm.ValuesFrom)
		for i := range spec.Helm.ValuesFrom {
			spec.Helm.ValuesFrom[i].Namespace = cmp.Or(spec.Helm.ValuesFrom[i].Namespace, e.From)
		}
	}
	output, err := r.Render(ctx, files, app, resolver)
	if err != nil {
		return nil, err
	}
	return e.relocate(output)
}

// Passing reports whether an error of Render is no fault of the App's.
func Passing(err error) bool {
	_, ofCluster := errors.AsType[clusterError](err)
	return ofCluster || errors.Is(err, source.ErrStale)
}

// Drawing returns a resolver with which charts draw random values of their own for
// one guest, or take them from its own Secrets. It has the name of its namespace.
func Drawing(r render.Resolver, cluster *trimsync.Cluster, source, guest string) render.Resolver {
	drawings := cluster.Inventory().State().Drawings(source)
	// Many charts refuse an upgrade in which they do not find their own Secret.
	read := r.Read
	r.Read = func(ctx context.Context, query render.Query) ([]byte, error) {
		content, err := read(ctx, query)
		if !errors.Is(err, render.ErrWithheld) || !query.Lookup || query.Kind != "Secret" || query.Namespace != guest || query.Name == "" {
			return content, err
		}
		secret, err := drawings.OwnSecret(ctx, guest, guest, query.Name)
		if secret == nil {
			return nil, err
		}
		secret.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
		return json.Marshal(secret)
	}
	r.Recall = func(ctx context.Context, _ string) ([]byte, error) { return drawings.Recall(ctx, guest) }
	r.Remember = func(ctx context.Context, _ string, drawn []byte) error { return drawings.Remember(ctx, guest, drawn) }
	// Whichever namespace a chart names, the Secret is moved to the guest's.
	r.Secret = func(ctx context.Context, _, _, name string) (*corev1.Secret, bool, error) {
		secret, err := drawings.OwnSecret(ctx, guest, guest, name)
		return secret, secret != nil, err
	}
	return r
}

// Alone returns an App as it is hosted in a namespace of its own: it waits for no other, and holds no deletion.
func Alone(app render.App, home string) render.App {
	s := app.Spec
	alone := render.App{Name: home, Position: app.Position, Spec: render.AppSpec{
		Path: s.Path, Namespace: home, Prune: render.PruneAll, Force: s.Force, Ignore: s.Ignore, Health: s.Health, Rollout: render.Rollout{Timeout: s.Rollout.Timeout},
	}}
	if s.Helm != nil && s.Helm.Wait {
		alone.Spec.Helm = &render.Helm{Wait: true}
	}
	return alone
}
