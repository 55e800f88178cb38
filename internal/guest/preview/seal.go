package preview

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// standInMark starts what takes the place of an encrypted value.
const standInMark = "withheld"

// seal is all that the renders for a pull request are told, of its base too.
type seal struct {
	// real is what a sync would be told.
	real render.Resolver
	// key and salt make the stand-ins, which nobody may foresee: in a preview they are passwords.
	key  []byte
	salt string
	// remotes is nil for the base.
	remotes *source.Remotes
}

// configMaps are those that an App of the base reads, and so the only ones that a change of it may.
func configMaps(app render.App) (allowed []render.Query) {
	references := slices.Clone(app.Spec.VarsFrom)
	if app.Spec.Helm != nil {
		for _, r := range app.Spec.Helm.ValuesFrom {
			references = append(references, r.Reference)
		}
	}
	for _, r := range references {
		if r.Kind == "ConfigMap" {
			allowed = append(allowed, queryOf(r, app.Spec.Namespace))
		}
	}
	return allowed
}

func queryOf(r render.Reference, namespace string) render.Query {
	return render.Query{APIVersion: "v1", Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// resolver is built from nothing, so that it has only what is named here. It sets denied when it keeps something back.
func (s seal) resolver(allowed []render.Query, denied *atomic.Bool) render.Resolver {
	sealed := render.Resolver{
		Cluster: s.real.Cluster, Vars: s.real.Vars, Capabilities: s.real.Capabilities,
		Repository: s.real.Repository, File: s.real.File, Chart: s.real.Chart,
		AgeKeys: func() (string, error) {
			denied.Store(true)
			return "", nil
		},
		StandIn: func(ciphertext string) string {
			mac := hmac.New(sha256.New, s.key)
			fmt.Fprintf(mac, "stand-in %q %q", s.salt, ciphertext)
			return fmt.Sprintf("%s%.12x", standInMark, mac.Sum(nil)) // which is valid base64 too
		},
		Read: func(ctx context.Context, query render.Query) ([]byte, error) {
			if slices.Contains(allowed, query) {
				return s.real.Read(ctx, query)
			}
			denied.Store(true)
			return nil, render.ErrWithheld
		},
	}
	if s.remotes != nil {
		sealed.File = s.remotes.File
		sealed.Chart = s.remotes.Chart
		sealed.Repository = func(ctx context.Context, url, ref string) (render.Files, string, error) {
			snapshot, err := s.remotes.Repository(ctx, url, ref)
			if err != nil {
				return nil, "", err
			}
			return snapshot, snapshot.Revision(), nil
		}
	}
	return sealed
}

// render is for a comparison. base is the App as the base branch has it, or zero.
func (s seal) render(ctx context.Context, r *render.Renderer, values *drawn, of *source.Snapshot, app, base render.App) trimsync.Rendered {
	var denied atomic.Bool
	resolver := s.resolver(configMaps(base), &denied)
	resolver.Recall = values.recall
	resolver.Remember = values.remember
	output, err := r.Render(ctx, of, app, resolver)
	random, _ := values.recall(ctx, app.Name)
	rendered := trimsync.Rendered{Output: output, Err: err, Partial: denied.Load() || random != nil}
	if denied.Load() {
		rendered.Guessed = func(o render.Object) bool {
			return o.Kind == "Secret" || bytes.Contains(o.JSON, []byte(standInMark)) || bytes.Contains(o.JSON, []byte(vars.Mark))
		}
	}
	return rendered
}

// drawn stands in for the random values of an App's charts, so that both sides of a comparison have the same.
type drawn struct{ byApp shared.Map[[]byte] }

func (d *drawn) recall(_ context.Context, app string) ([]byte, error) {
	return d.byApp.Get(app), nil
}

// keep forgets the values of the other Apps.
func (d *drawn) keep(wanted func(app string) bool) { d.byApp.Keep(wanted) }

func (d *drawn) remember(_ context.Context, app string, values []byte) error {
	d.byApp.Set(app, values)
	return nil
}
