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
	inSecrets   []string
}

// lenient is true where a stand-in need not be as valid as its value has proved to be.
func (t *trace) lenient() bool { return t.first != nil && t.first.rendered }

// hidesPlainSecrets is true in a second build that must have stand-ins for the
// Secrets that the source has in clear.
func (t *trace) hidesPlainSecrets() bool { return t.first != nil && t.first.copiesSecrets }

// runTraced is run, with a second build if the App has secret values.
func (b *build) runTraced(ctx context.Context) (*Output, error) {
	answers := record(&b.resolver.given)
	output, err := b.run(ctx)
	if _, ofStorage := errors.AsType[storageError](err); ofStorage {
		return nil, err
	}
	hasSecrets := b.trace.decrypted || b.app.Foreign.Veil != nil || len(b.trace.values) > 0 || len(b.notes.secrets.All()) > 0
	if !hasSecrets || ctx.Err() != nil || errors.Is(err, worker.ErrLimit) {
		return output, err
	}
	b.trace.rendered = err == nil
	other, otherErr := b.runSecond(ctx, answers)
	if errors.Is(otherErr, worker.ErrAborted) && !errors.Is(otherErr, worker.ErrLimit) {
		b.unreliable = true
	}
	m := &masker{app: b.app, drafts: b.drafts, notes: b.notes, trace: b.trace}
	if err != nil {
		return nil, m.maskError(err, other, otherErr)
	}
	return m.withStandInsOf(output, other)
}

// runSecond returns nil and no error for an App whose very declaration has no stand-in.
func (b *build) runSecond(ctx context.Context, answers *recording) (*Output, error) {
	app := b.app
	if veil := app.Foreign.Veil; veil != nil && veil.Spec == nil {
		return nil, nil
	} else if veil != nil {
		app.Spec = *veil.Spec
		app.Spec.Namespace = b.app.Spec.Namespace
		app.Foreign.Veil = nil
	}
	second := newBuild(app, newReader(b.reader.files), answers.withStandIns(b.resolver.given, app), b.pool, b.timeout)
	second.trace.first = b.trace
	second.indexing = b.indexing
	return second.run(ctx)
}

// chartRunner runs Helm in a worker, and keeps the trace of it.
type chartRunner struct {
	pool  *worker.Pool
	trace *trace
}

// runChart renders a release, with stand-ins if the build is the second.
func (c *chartRunner) runChart(ctx context.Context, release helm.Release, cluster helm.Cluster) (helm.Output, error) {
	if c.trace.first != nil {
		return c.runChartAgain(ctx, release, cluster)
	}
	var memo []byte
	recall := cluster.Memo
	cluster.Memo = func() (_ []byte, err error) {
		memo, err = recall()
		return memo, err
	}
	output, err := helm.Template(ctx, c.pool, release, cluster)
	if output.Memo != nil {
		memo = output.Memo
	}
	if err != nil {
		output.InSecrets = release.Credentials()
	}
	standInMemo, drawn := helm.StandInMemo(memo)
	c.trace.values = append(append(c.trace.values, drawn...), output.InSecrets...)
	c.trace.given = append(c.trace.given, release.Leaves()...)
	c.trace.charts = append(c.trace.charts, chartTrace{standInMemo, output.InSecrets})
	return output, err
}

func (c *chartRunner) runChartAgain(ctx context.Context, release helm.Release, cluster helm.Cluster) (helm.Output, error) {
	var first chartTrace
	if turn := len(c.trace.charts); turn < len(c.trace.first.charts) {
		first = c.trace.first.charts[turn]
	}
	c.trace.charts = append(c.trace.charts, first)
	recall := cluster.Memo
	cluster.Memo = func() ([]byte, error) {
		_, err := recall()
		return first.standInMemo, err
	}
	cluster.StandIns = helm.StandIns{InSecrets: first.inSecrets, Unchecked: c.trace.lenient() || cluster.StandIns.Unchecked}
	return helm.Template(ctx, c.pool, release, cluster)
}
