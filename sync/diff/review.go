package diff

import (
	"context"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
)

// Review asks what merging a change that is not trusted would do.
type Review struct {
	Base, Merged *source.Snapshot
	// Render renders an App of either. It is called for all of Base first, and
	// must return the same output or error for the same inputs. revisions are for its Resolver.
	Render func(ctx context.Context, of *source.Snapshot, app render.App, revisions render.Revisions) Rendered
}

// Rendered is the result of a Review's Render.
type Rendered struct {
	Output *render.Output
	Err    error
	// Partial is true if it was denied something that a sync would have.
	Partial bool
	// Guessed, if set, tells the objects that are therefore not what a sync would apply.
	Guessed func(render.Object) bool
}
