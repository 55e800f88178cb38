// Package render turns the files of a source into Apps, and an App into
// Kubernetes objects. It has no client and reads nothing but those files.
//
// Kustomize builds run in copies of the calling program, which this package
// takes over during their initialisation, before main.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kustomize"
	"github.com/trimtab-dev/trimtab/internal/limit"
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
	// Notices are things that the author may want to know, such as a skipped document.
	Notices []string
}

// Options bound each render. A zero field means the default.
type Options struct {
	// Timeout is one minute by default.
	Timeout time.Duration
	// Memory is the bytes that a kustomize build may use, 1 GiB by default.
	Memory int64
}

// Renderer renders the Apps of one source, and renders an App again only when
// something that it read, or looked for and missed, has changed. It is safe
// for concurrent use.
type Renderer struct {
	timeout time.Duration
	pool    *kustomize.Pool

	mu    sync.Mutex
	cache map[string]*result
}

type result struct {
	path   string
	inputs inputs
	output *Output
	err    error
}

// New returns a Renderer, which the caller must Close.
func New(options Options) *Renderer {
	timeout := cmp.Or(options.Timeout, limit.RenderTimeout)
	return &Renderer{
		timeout: timeout,
		pool:    kustomize.NewPool(timeout, cmp.Or(options.Memory, limit.RenderMemory)),
		cache:   map[string]*result{},
	}
}

// Close ends the Renderer's child processes. No Render may be running.
func (r *Renderer) Close() { r.pool.Close() }

// Render returns an App's objects. While the App's inputs stay the same it
// returns the same pointer.
func (r *Renderer) Render(ctx context.Context, files Files, app App) (*Output, error) {
	if app.Err != nil {
		return nil, app.Err
	}
	r.mu.Lock()
	cached := r.cache[app.Name]
	r.mu.Unlock()
	if cached != nil && cached.path == app.Spec.Path && cached.inputs.holdFor(files) {
		return cached.output, cached.err
	}

	b := &build{reader: newReader(files), pool: r.pool, timeout: r.timeout}
	fresh := &result{path: app.Spec.Path, inputs: b.inputs}
	fresh.output, fresh.err = b.app(ctx, app.Spec.Path)
	if ctx.Err() == nil && !b.unreliable && !errors.Is(fresh.err, kustomize.ErrAborted) {
		r.mu.Lock()
		r.cache[app.Name] = fresh
		r.mu.Unlock()
	}
	return fresh.output, fresh.err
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

// build is one render of one App.
type build struct {
	*reader
	pool    *kustomize.Pool
	timeout time.Duration
	// spent is the time taken by plain files; the pool times its own builds.
	spent time.Duration

	output  Output
	written int
	// within holds the folders being walked, with links followed.
	within []string
}

func (b *build) app(ctx context.Context, dir string) (*Output, error) {
	resolved, isDir, err := b.resolve(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the path %s is not in the source; correct it, or to delete the App, remove it from %s or run trimtab teardown", dir, ConfigFile)
	case err != nil:
		return nil, err
	case isDir:
		var ignored ignoreList
		if ignored, err = b.ignoredAbove(resolved); err == nil {
			err = b.folder(ctx, resolved, ignored)
		}
	default:
		err = b.file(dir)
	}
	if err != nil {
		return nil, err
	}
	output := b.output
	return &output, nil
}

func (b *build) notice(format string, args ...any) {
	b.output.Notices = append(b.output.Notices, fmt.Sprintf(format, args...))
}
