package render

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// partRenderer renders one part of a recipe into the drafts.
type partRenderer struct {
	recipe *recipe.Recipe
	part   recipe.Part
	// root is the folder of the part's source. The walker is at the part's path, unless that is a remote chart.
	root   string
	opener opener
	walker *walker
}

func (p partRenderer) render(ctx context.Context) error {
	switch {
	case p.part.Kustomization != nil:
		return p.fluxKustomization(ctx)
	case p.part.Release != nil:
		return p.helmRelease(ctx)
	}
	return p.application(ctx)
}

// kustomizationIn returns the name of a folder's, or "".
func kustomizationIn(r *reader, dir string) string {
	for _, name := range kustomizationFiles {
		if _, _, err := r.resolve(path.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// edited returns the files of a run of kustomize in the part's folder, with some edits of its kustomization.
func (p partRenderer) edited(edits recipe.Edits) *kustomizeFiles {
	dir := p.walker.root.name
	isAbsent := func(component string) bool {
		_, _, err := p.walker.reader.follow(dir, component)
		return edits.OptionalComponents && errors.Is(err, fs.ErrNotExist)
	}
	edits.Components = slices.DeleteFunc(slices.Clone(edits.Components), isAbsent)
	k := p.walker.kustomizer.newFiles(dir)
	k.unrestricted = true
	k.edit = func(spec *types.Kustomization) { edits.ApplyTo(spec) }
	return k
}

// loadChart gives a release the part's chart.
func (p partRenderer) loadChart(ctx context.Context, r *release) error {
	loader := p.walker.charts.loader
	chart := p.part.Chart
	if chart == nil {
		return loader.localChart(ctx, p.walker.root.name, r)
	}
	version, err := p.opener.signed(ctx, chart.Repo+"/"+chart.Name, chart.Version, chart.Keys)
	if err != nil {
		return withoutCredentials("the chart "+chart.Name+" in "+chart.Repo, err)
	}
	r.root, _, _ = strings.Cut(chart.Name, ":")
	r.spec.Archive, err = loader.remoteChart(ctx, chart.Repo, chart.Name, version)
	return err
}
