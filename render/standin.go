package render

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/helm"
)

// runChart renders a release, with stand-ins if the build is the second.
func (b *build) runChart(ctx context.Context, release helm.Release, cluster helm.Cluster) (helm.Output, error) {
	return helm.Template(ctx, b.pool, release, cluster)
}

// trace is what the second build of an App needs of the first.
type trace struct{}
