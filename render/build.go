package render

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/trimtab-dev/trimtab/render/internal/recipe"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// build is one render of one App. It wires the steps, runs them, and holds what
// they have made. The steps know nothing of it. Finding generated values and
// masking secret ones each take further builds of the same App.
//
// A render reads from runTraced through run and attempt to assemble, which lists the steps.
type build struct {
	app     App
	pool    *worker.Pool
	timeout time.Duration

	// What these two are asked is the cache key.
	reader   *reader
	resolver *trackedResolver

	memos    *memos
	steering steering
	indexing indexing

	// dir is the App's path with links followed, or the folder of its one file.
	dir     string
	drafts  *drafts
	drawLog *drawLog
	notes   *notes
	// trace is what the second build, with stand-ins, needs of this one.
	trace *trace
	// unreliable is set once a worker or a further build has failed for a reason that may pass.
	unreliable bool
}

func newBuild(app App, files *reader, resolver Resolver, pool *worker.Pool, timeout time.Duration) *build {
	b := &build{
		app:      app,
		pool:     pool,
		timeout:  timeout,
		reader:   files,
		resolver: &trackedResolver{given: resolver},
		drawLog:  &drawLog{},
		notes:    &notes{},
		trace:    &trace{},
	}
	b.memos = &memos{app: app.Name, resolver: b.resolver}
	b.drafts = &drafts{namespace: b.namespace(), notes: b.notes}
	return b
}

// blank returns a build of the same App that has done nothing yet. What it reads counts for both.
func (b *build) blank() *build {
	files := &reader{files: b.reader.files, inputs: b.reader.inputs}
	other := newBuild(b.app, files, b.resolver.given, b.pool, b.timeout)
	other.indexing = b.indexing
	return other
}

// afresh returns a blank build that plays back what this one has drawn.
func (b *build) afresh() *build {
	other := b.blank()
	other.memos.byRelease = maps.Clone(b.memos.byRelease)
	other.memos.stored = b.memos.stored
	return other
}

func (b *build) namespace() string { return cmp.Or(b.app.Spec.Namespace, "default") }

// reliable reports whether the same inputs would give the same result, so that it may be cached.
func (b *build) reliable() bool {
	return !b.unreliable && !b.reader.unreliable && !b.resolver.unreliable
}

func (b *build) run(ctx context.Context) (*Output, error) {
	// Each conflict means that another render has stored its draws, which the next attempt takes.
	const attempts = 5
	err := b.attempt(ctx)
	for i := 1; i < attempts && errors.Is(err, errDrawnMeanwhile); i++ {
		*b = *b.blank()
		err = b.attempt(ctx)
	}
	if err != nil {
		return nil, displayError{b.reader.withURLs(err.Error()), err}
	}
	return b.output(), nil
}

func (b *build) attempt(ctx context.Context) error {
	if err := b.assembleIndexed(ctx); err != nil {
		return err
	}
	if b.trace.first != nil {
		return nil // stand-ins are neither in use nor stored
	}
	if err := b.settleMemos(ctx); err != nil {
		return err
	}
	if err := b.keepGenerated(ctx); err != nil {
		return err
	}
	return b.memos.save(ctx, b.dir, b.printed())
}

// step is one of those that make the drafts.
type step = func(context.Context) error

// assemble makes the drafts, and stores nothing.
func (b *build) assemble(ctx context.Context) (err error) {
	cluster := &clusterReader{namespace: b.namespace(), resolver: b.resolver, notes: b.notes}
	decrypter := &decrypter{reader: b.reader, resolver: b.resolver, drafts: b.drafts, notes: b.notes, trace: b.trace}
	var steps []step
	plan := b.app.Spec.Recipe
	if plan == nil || plan.Parts == nil && plan.Set == nil {
		steps, err = b.ownSteps(ctx, cluster, decrypter)
	}
	if err != nil {
		return err
	}
	if plan != nil {
		b.notes.guessed = plan.Guessed
		steps = append(steps, b.recipeSteps(cluster, decrypter)...)
	}
	if veil := b.app.Foreign.Veil; veil != nil {
		for _, value := range veil.Secrets {
			b.notes.secrets.Add(value)
		}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ownSteps returns those of trimtab's own dialect.
func (b *build) ownSteps(ctx context.Context, cluster *clusterReader, decrypter *decrypter) ([]step, error) {
	variables, err := loadVariables(ctx, b.app, b.resolver, cluster, b.notes)
	if err != nil {
		return nil, err
	}
	if variables != nil && b.trace.lenient() {
		variables.partial = true
	}
	var root appPath
	if from := b.app.Spec.Source; from != nil {
		_, root, err = b.newOpener(cluster).find(ctx, recipe.Source{URL: from.URL, Ref: from.Ref}, b.app.Spec.Path)
	} else {
		root, err = findPath(b.reader, b.app.Spec.Path)
	}
	if err != nil {
		return nil, err
	}
	b.dir = root.dir()

	charts := b.newChartRenderer(decrypter, cluster, variables)
	walker := b.newWalker(root, decrypter, charts, variables)
	patcher := b.newPatcher(decrypter, variables)
	services := &serviceExpander{reader: b.reader, variables: variables, drafts: b.drafts, notes: b.notes}
	substituter := &substituter{variables: variables, drafts: b.drafts, notes: b.notes}
	return []step{
		walker.collect,
		walker.addComponents,
		patcher.patchServices,
		services.expandServices,
		patcher.patchObjects,
		decrypter.decryptData,
		substituter.substitute,
		substituter.unshield,
	}, nil
}

func (b *build) newOpener(cluster *clusterReader) opener {
	return opener{reader: b.reader, resolver: b.resolver, cluster: cluster}
}

func (b *build) newChartRenderer(decrypter *decrypter, cluster *clusterReader, variables *variables) *chartRenderer {
	return &chartRenderer{
		app:       b.app,
		dir:       b.dir,
		namespace: b.namespace(),
		reader:    b.reader,
		values:    &valuesLoader{reader: b.reader, decrypter: decrypter, cluster: cluster, variables: variables, notes: b.notes},
		loader:    &chartLoader{reader: b.reader, decrypter: decrypter, resolver: b.resolver, notes: b.notes},
		templater: &templater{
			app:       b.app.Name,
			recipe:    b.app.Spec.Recipe,
			dir:       b.dir,
			runner:    &chartRunner{pool: b.pool, trace: b.trace},
			resolver:  b.resolver,
			cluster:   cluster,
			variables: variables,
			memos:     b.memos,
			steering:  b.steering,
			indexing:  b.indexing,
			drafts:    b.drafts,
			drawLog:   b.drawLog,
			notes:     b.notes,
		},
	}
}

func (b *build) newWalker(root appPath, decrypter *decrypter, charts *chartRenderer, variables *variables) *walker {
	return &walker{
		app:       b.app,
		root:      root,
		timeout:   b.timeout,
		reader:    b.reader,
		decrypter: decrypter,
		variables: variables,
		kustomizer: &kustomizer{
			pool:      b.pool,
			reader:    b.reader,
			decrypter: decrypter,
			resolver:  b.resolver,
			charts:    charts,
			variables: variables,
			drafts:    b.drafts,
			notes:     b.notes,
			trace:     b.trace,
		},
		charts:  charts,
		drafts:  b.drafts,
		drawLog: b.drawLog,
		notes:   b.notes,
	}
}

func (b *build) newPatcher(decrypter *decrypter, variables *variables) *patcher {
	return &patcher{
		variables: variables,
		patches:   b.app.Spec.Patches,
		images:    b.app.Spec.Images,
		dir:       b.dir,
		namespace: b.namespace(),
		pool:      b.pool,
		reader:    b.reader,
		decrypter: decrypter,
		drafts:    b.drafts,
		notes:     b.notes,
	}
}
