package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Printed is a release with those objects of its templates that tell it from another. Only their kinds, namespaces and names are set.
type Printed struct {
	Release Release
	Objects []Object
}

// indexing is which release each chart of a build is. The helmCharts of a kustomization often share
// the name of a release, and their order may change, so only their objects can tell.
type indexing struct {
	// indexes are in the order of rendering. Without them, releases of one name are counted.
	indexes []int
	// answers are part of the cache key.
	answers []answer
}

// next returns the Index of a release that is rendered after some others.
func (x indexing) next(release Release, before []Release) int {
	if len(before) < len(x.indexes) {
		return x.indexes[len(before)]
	}
	index := 1
	for _, other := range before {
		if other.SharesNameWith(release) {
			index = max(index, other.Index+1)
		}
	}
	return index
}

// assembleIndexed assembles, and does so again if that has taken one release for another.
func (b *build) assembleIndexed(ctx context.Context) error {
	err := b.assemble(ctx)
	hasEntries := slices.ContainsFunc(b.notes.releases, func(release Release) bool { return release.Entry != "" })
	if !hasEntries || b.resolver.given.Revisions == nil || b.trace.first != nil || errors.Is(err, worker.ErrLimit) {
		return err
	}
	shown := b
	// Many charts refuse an upgrade in which they do not find their Secret, as a new one would that is taken for an old one.
	if err != nil {
		shown = b.blank()
		shown.steering.installs = true
		if assembled, _ := b.try(ctx, shown); !assembled { // the first error is the one to tell
			return err
		}
	}
	releases := shown.printed()
	asked := &trackedResolver{given: b.resolver.given}
	indexes, _ := consult(ctx, asked, func(_ context.Context, r Resolver) ([]int, error) {
		if r.Revisions == nil {
			return nil, nil
		}
		return r.Revisions.Indexes(releases), nil
	}, printed)
	b.indexing = indexing{indexes: indexes, answers: asked.answers}
	if slices.EqualFunc(releases, indexes, func(p Printed, index int) bool { return p.Release.Index == index }) {
		return err
	}
	*b = *b.blank()
	return b.assemble(ctx)
}

// fixedNames are the kinds whose names kustomize gives no prefix, and which any use of a chart may therefore have.
var fixedNames = []string{"CustomResourceDefinition", "APIService", "Namespace"}

func (b *build) printed() []Printed {
	releases := make([]Printed, len(b.notes.releases))
	for i, release := range b.notes.releases {
		releases[i].Release = release
		key := release.Key()
		for _, d := range b.drafts.all {
			if o := d.object; d.origin.release == key && !slices.Contains(fixedNames, o.Kind) {
				named := Object{GroupVersionKind: o.GroupVersionKind, Namespace: cmp.Or(o.Namespace, b.namespace()), Name: o.Name}
				releases[i].Objects = append(releases[i].Objects, named)
			}
		}
	}
	return releases
}
