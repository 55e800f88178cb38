package render

import (
	"context"
	"errors"

	"github.com/trimtab-dev/trimtab/render/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// trace is what the second build of an App needs of the first. The second has
// stand-ins for the secret values, and what the two have in common is public.
type trace struct {
	// first is set in the second build.
	first *trace

	// decrypted is true once a file has been, and rendered once the build has succeeded.
	decrypted, rendered bool
	// copiesSecrets is true if a kustomization may move a value out of a Secret that the source has in clear.
	copiesSecrets bool
	// values are the secret ones that nothing was read or decrypted for.
	values []string
	// given are the values that the App's charts got.
	given  []helm.Leaf
	charts []chartTrace
}

// chartTrace is what one release has drawn, and which of its values it has put into Secrets.
type chartTrace struct {
	standInMemo []byte
	confided    []string
}

// lenient is true where a stand-in need not be as valid as its value has proved to be.
func (t *trace) lenient() bool { return t.first != nil && t.first.rendered }

// runTraced is run, with a second build if the App has secret values.
func (b *build) runTraced(ctx context.Context) (*Output, error) {
	answers := record(&b.resolver)
	output, err := b.run(ctx)
	if _, ofStorage := errors.AsType[storageError](err); ofStorage {
		return nil, err
	}
	hasSecrets := b.trace.decrypted || len(b.trace.values) > 0 || len(b.secrets.All()) > 0
	if !hasSecrets || ctx.Err() != nil || errors.Is(err, worker.ErrLimit) {
		return output, err
	}
	b.trace.rendered = err == nil
	second := &build{
		reader: newReader(b.files), app: b.app, resolver: answers.withStandIns(b.resolver, b.app), pool: b.pool, timeout: b.timeout,
		trace: trace{first: &b.trace},
	}
	other, otherErr := second.run(ctx)
	if errors.Is(otherErr, worker.ErrAborted) && !errors.Is(otherErr, worker.ErrLimit) {
		b.unreliable = true
	}
	if err != nil {
		return nil, b.maskError(err, other, otherErr)
	}
	return b.withStandInsOf(output, other)
}

// runChart renders a release, with stand-ins if the build is the second.
func (b *build) runChart(ctx context.Context, release helm.Release, cluster helm.Cluster) (helm.Output, error) {
	if b.trace.first != nil {
		return b.runChartAgain(ctx, release, cluster)
	}
	var memo []byte
	recall := cluster.Memo
	cluster.Memo = func() (_ []byte, err error) {
		memo, err = recall()
		return memo, err
	}
	output, err := helm.Template(ctx, b.pool, release, cluster)
	if output.Memo != nil {
		memo = output.Memo
	}
	if err != nil {
		output.Confided = release.Credentials()
	}
	standInMemo, drawn := helm.StandInMemo(memo)
	b.trace.values = append(append(b.trace.values, drawn...), output.Confided...)
	b.trace.given = append(b.trace.given, release.Leaves()...)
	b.trace.charts = append(b.trace.charts, chartTrace{standInMemo, output.Confided})
	return output, err
}

func (b *build) runChartAgain(ctx context.Context, release helm.Release, cluster helm.Cluster) (helm.Output, error) {
	var first chartTrace
	if turn := len(b.trace.charts); turn < len(b.trace.first.charts) {
		first = b.trace.first.charts[turn]
	}
	b.trace.charts = append(b.trace.charts, first)
	recall := cluster.Memo
	cluster.Memo = func() ([]byte, error) {
		_, err := recall()
		return first.standInMemo, err
	}
	cluster.StandIns = helm.StandIns{Confided: first.confided, Unchecked: b.trace.lenient()}
	return helm.Template(ctx, b.pool, release, cluster)
}
