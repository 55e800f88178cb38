package render

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Files is an unchanging tree of files, such as a source.Snapshot.
type Files interface {
	fs.FS
	// Digest changes whenever name's content, or for a folder its listing, does.
	Digest(name string) string
	// Resolve returns name with every link in it followed.
	Resolve(name string) (string, error)
}

// Output is what an App renders to. It is shared and must not be changed.
type Output struct {
	Objects []Object
	// Tests are the objects that its charts have for helm test.
	Tests []Object
	// Declarations are the objects of another tool that its dialect reads. LeftOut counts them with that tool's other objects.
	Declarations []Object
	LeftOut      int
	// Ignore adds to the rules of the App's spec.
	Ignore []IgnoreRule
	// ChartCRDs names those in the crds folder of a HelmRelease's chart, whether or not it has ceded them.
	ChartCRDs []string
	// Guessed is true if it was rendered without something that needs a key or a cluster.
	Guessed bool
	// Notices are things that the author may want to know, such as a skipped document.
	Notices []string
	// Secrets are the values that were decrypted, drawn at random or read from
	// Secrets, and what the objects have made of them. An Output that has any must
	// be kept as a Secret is.
	Secrets []string
	// Charts names each chart that it came from, as "NAME VERSION".
	Charts []string
	// Releases are those charts as they were rendered.
	Releases []Release
	// Inputs is a digest of the App's spec and of the source's files that it read. It changes only with a commit.
	Inputs string
	// Edition is the latest whose rules it rests on. An earlier one gave the same files another meaning.
	Edition int
}

// Edition grows with each release that renders some source differently from the one before.
const Edition = 2

// Options bound each render. A zero field means the default.
type Options struct {
	// Timeout is one minute by default.
	Timeout time.Duration
	// Memory is the bytes that kustomize or Helm may use, 1 GiB by default.
	Memory int64
}

// Renderer renders the Apps of one source, and renders an App again only when
// something that it read, or looked for and missed, has changed. It is safe
// for concurrent use.
type Renderer struct {
	timeout time.Duration
	pool    *worker.Pool

	mu    sync.Mutex
	cache map[string]*result
}

type result struct {
	app     App
	inputs  inputs
	answers []answer
	// expires is set for a render that met a limit, which a busy machine may have caused.
	expires time.Time

	output *Output
	err    error
}

func init() { worker.Serve() }

// New returns a Renderer, which the caller must Close.
func New(options Options) *Renderer {
	timeout := cmp.Or(options.Timeout, limit.RenderTimeout)
	return &Renderer{
		timeout: timeout,
		pool:    worker.NewPool(timeout, cmp.Or(options.Memory, limit.RenderMemory)),
		cache:   map[string]*result{},
	}
}

// Close ends the Renderer's child processes. No Render may be running.
func (r *Renderer) Close() { r.pool.Close() }

// Render returns an App's objects. While its spec, the files that it read and
// the Resolver's answers stay the same, it returns the same pointer.
func (r *Renderer) Render(ctx context.Context, files Files, app App, resolver Resolver) (*Output, error) {
	if app.Err != nil {
		return nil, app.Err
	}
	resolver = resolver.following(ctx, app.Spec.Recipe, files)
	r.mu.Lock()
	cached := r.cache[app.Name]
	r.mu.Unlock()
	if cached != nil && cached.holds(ctx, files, app, resolver) {
		return cached.output, cached.err
	}
	b := newBuild(app, newReader(files), resolver, r.pool, r.timeout)
	fresh := &result{app: app, inputs: b.reader.inputs}
	fresh.output, fresh.err = b.runTraced(ctx)
	if fresh.err == nil {
		fresh.output, fresh.err = withDeclarationsApart(app, withTestsApart(fresh.output))
	}
	fresh.answers = slices.Concat(b.resolver.answers, b.indexing.answers)
	if errors.Is(fresh.err, worker.ErrLimit) {
		fresh.expires = time.Now().Add(5 * time.Minute)
	} else if errors.Is(fresh.err, worker.ErrAborted) {
		b.unreliable = true
	}
	if ctx.Err() == nil && b.reliable() {
		r.mu.Lock()
		r.cache[app.Name] = fresh
		r.mu.Unlock()
	}
	return fresh.output, fresh.err
}

func (r *result) holds(ctx context.Context, files Files, app App, resolver Resolver) bool {
	return (r.expires.IsZero() || time.Now().Before(r.expires)) && sameRendering(r.app, app) && r.inputs.holdFor(files) &&
		!slices.ContainsFunc(r.answers, func(holds answer) bool { return !holds(ctx, resolver) })
}

// sameRendering compares what a render takes from an App.
func sameRendering(a, b App) bool {
	return reflect.DeepEqual(a.Spec.rendered(), b.Spec.rendered()) && reflect.DeepEqual(a.Foreign.Veil, b.Foreign.Veil)
}

// Keep drops from the cache every App but these.
func (r *Renderer) Keep(apps []App) {
	wanted := make(map[string]bool, len(apps))
	for _, app := range apps {
		wanted[app.Name] = true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.cache, func(name string, _ *result) bool { return !wanted[name] })
}
