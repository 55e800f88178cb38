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
	"github.com/trimtab-dev/trimtab/sync/diff"
)

// restrictedInputs is all that the renders for a pull request are told, of its base too.
type restrictedInputs struct {
	// real is what a sync would be told.
	real render.Resolver
	// key and salt make the stand-ins, which nobody may foresee: in a preview they are passwords.
	key  []byte
	salt string
	// remotes is nil for the base.
	remotes *source.Remotes
	// revisions may be nil, and then each chart is rendered as an install.
	revisions render.Revisions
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
			query := queryOf(r, app.Spec.Namespace)
			query.Account = app.Foreign.ServiceAccount
			allowed = append(allowed, query)
		}
	}
	return allowed
}

func queryOf(r render.Reference, namespace string) render.Query {
	return render.Query{APIVersion: "v1", Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// resolver is built from nothing, so that it has only what is named here. It sets denied when it keeps something back.
func (in restrictedInputs) resolver(allowed []render.Query, denied *atomic.Bool) render.Resolver {
	restricted := render.Resolver{
		Cluster: in.real.Cluster, Vars: in.real.Vars, Capabilities: in.real.Capabilities,
		Repository: in.real.Repository, File: in.real.File, Chart: in.real.Chart, Signed: in.real.Signed,
		MayActAs:  in.real.MayActAs,
		Revisions: in.revisions,
		AgeKeys: func() (string, error) {
			denied.Store(true)
			return "", nil
		},
		StandIn: func(ciphertext string) string {
			mac := hmac.New(sha256.New, in.key)
			fmt.Fprintf(mac, "stand-in %q %q", in.salt, ciphertext)
			return fmt.Sprintf("%s%.12x", render.StandInMark, mac.Sum(nil)) // which is valid base64 too
		},
		Read: func(ctx context.Context, query render.Query) ([]byte, error) {
			if slices.Contains(allowed, query) {
				return in.real.Read(ctx, query)
			}
			denied.Store(true)
			return nil, render.ErrWithheld
		},
	}
	if in.remotes != nil {
		restricted.File = in.remotes.File
		restricted.Chart = in.remotes.Chart
		restricted.Signed = in.remotes.Signed
		restricted.Repository = func(ctx context.Context, url, ref string) (render.Files, string, error) {
			snapshot, err := in.remotes.Repository(ctx, url, ref)
			if err != nil {
				return nil, "", err
			}
			return snapshot, snapshot.Revision(), nil
		}
	}
	return restricted
}

// render is for a comparison. base is the App as the base branch has it, or zero.
func (in restrictedInputs) render(ctx context.Context, r *render.Renderer, values *randomValues, of *source.Snapshot, app, base render.App) diff.Rendered {
	var denied atomic.Bool
	resolver := in.resolver(configMaps(base), &denied)
	resolver.Recall = values.recall
	resolver.Remember = values.remember
	output, err := r.Render(ctx, of, app, resolver)
	random, _ := values.recall(ctx, app.Name)
	rendered := diff.Rendered{Output: output, Err: err, Partial: denied.Load() || random != nil}
	if output != nil && output.Guessed {
		rendered.Partial = true
		denied.Store(true)
	}
	if denied.Load() {
		rendered.Guessed = func(o render.Object) bool {
			return o.Kind == "Secret" || bytes.Contains(o.JSON, []byte(render.StandInMark)) || bytes.Contains(o.JSON, []byte(vars.Mark))
		}
	}
	return rendered
}

// randomValues stands in for the random values of an App's charts, so that both sides of a comparison have the same.
type randomValues struct{ byApp shared.Map[[]byte] }

func (v *randomValues) recall(_ context.Context, app string) ([]byte, error) {
	return v.byApp.Get(app), nil
}

// keep forgets the values of the other Apps.
func (v *randomValues) keep(wanted func(app string) bool) { v.byApp.Keep(wanted) }

func (v *randomValues) remember(_ context.Context, app string, values []byte) error {
	v.byApp.Set(app, values)
	return nil
}
