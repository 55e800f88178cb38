package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// build is one render of one App.
type build struct {
	*reader
	app      App
	resolver Resolver
	answers  []answer
	pool     *worker.Pool
	timeout  time.Duration
	// spent is the time taken by plain files; the pool times its own tasks.
	spent time.Duration

	// dir is the App's path with links followed, or the folder of its one file.
	dir       string
	variables *variables // nil unless the App has turned them on
	// unread is set once a ConfigMap or Secret has been left out.
	unread   bool
	secrets  redact.Values
	memos    memos
	steering steering
	// trace is what the second build, with stand-ins, needs of this one.
	trace trace
	// edition becomes that of its Output.
	edition int
	// fetched and lookups count towards their limits.
	fetched, lookups int

	walk
}

// walk is what a pass over the App's files has found.
type walk struct {
	drafts  []draft
	notices []string
	written int
	// within holds the folders being walked, with links followed.
	within []string
	// plainFiles are those read as manifests, and fault the first error in one.
	plainFiles map[string]bool
	fault      error
	// configFiles belong to ServiceDefinitions or are the App's patches, and are not manifests.
	configFiles map[string]bool

	charts []string
	draws  []chartDraw
	// lookedUp are the Secrets that a chart's lookup has found.
	lookedUp []types.NamespacedName
	// redrawn become the Redrawn of their Secrets.
	redrawn []secretKey
}

func (b *build) run(ctx context.Context) (*Output, error) {
	// Each conflict means that another render has stored its draws, which the next attempt takes.
	const attempts = 5
	err := b.attempt(ctx)
	for i := 1; i < attempts && errors.Is(err, errDrawnMeanwhile); i++ {
		*b = *b.afresh()
		b.memos = memos{}
		err = b.attempt(ctx)
	}
	if err != nil {
		return nil, explained{b.withURLs(err.Error()), err}
	}
	return b.output(), nil
}

func (b *build) attempt(ctx context.Context) error {
	if b.trace.first != nil {
		return b.assemble(ctx) // stand-ins are neither in use nor stored
	}
	return inTurn(ctx, b.assemble, b.keepGenerated, b.saveMemos)
}

// assemble makes the drafts, and stores nothing.
func (b *build) assemble(ctx context.Context) error {
	return inTurn(ctx, b.loadVariables, b.collect, b.patchServices, b.expandServices, b.patchObjects, b.decryptData, b.substitute, b.unshield)
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// afresh returns a build of the same App that has done nothing yet, and that
// plays back what this one has drawn. What it reads counts for both.
func (b *build) afresh() *build {
	return &build{
		reader: &reader{files: b.files, inputs: b.inputs}, app: b.app, resolver: b.resolver, pool: b.pool, timeout: b.timeout,
		memos: memos{byRelease: maps.Clone(b.memos.byRelease), stored: b.memos.stored},
	}
}

// explained is an error with a text that is fit to show.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// blame puts a position before an error that may quote secret values.
func (b *build) blame(position string, err error) error {
	return explained{position + ": " + b.secrets.Clean(err.Error()), err}
}

// collect renders the App's path by what it is.
func (b *build) collect(ctx context.Context) error {
	name := b.app.Spec.Path
	resolved, isDir, err := b.resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the path %s is not in the source; correct it, or if it is gone on purpose, remove what names it from %s, or run trimtab teardown", name, ConfigFile)
	}
	if err != nil {
		return err
	}
	b.dir = resolved
	if !isDir {
		b.dir = path.Dir(resolved)
	}
	spec := b.app.Spec.Helm
	switch {
	case spec != nil && spec.Chart != "":
		err = b.besideChart(ctx, resolved, isDir)
		b.restsOn(1, len(b.drafts) > 0)
	case spec != nil && isDir:
		err = b.noticeDeclarations(resolved)
	case isDir && path.Ext(resolved) != ".tgz":
		return b.walkFolder(ctx, resolved, nil)
	case spec == nil && path.Ext(resolved) != ".tgz":
		return b.file(ctx, name)
	}
	if err != nil {
		return err
	}
	return b.appChart(ctx, resolved)
}

// walkFolder renders the App's folder and all below it, but for what is ignored or passed over.
func (b *build) walkFolder(ctx context.Context, resolved string, passedOver ignoreList) error {
	ignored, err := b.ignoredAbove(resolved)
	if err != nil {
		return err
	}
	ignored = slices.Concat(passedOver, ignored)
	before := b.notices
	b.plainFiles, b.configFiles = map[string]bool{}, b.patchFiles()
	err = b.folder(ctx, resolved, ignored)
	// Only a whole walk shows which of the files were configuration.
	if mistaken := b.configAmong(b.plainFiles); err == nil && len(mistaken) > 0 {
		maps.Copy(mistaken, b.configFiles)
		b.walk = walk{notices: before, plainFiles: map[string]bool{}, configFiles: mistaken}
		err = b.folder(ctx, resolved, ignored)
	}
	return cmp.Or(b.fault, err)
}

// restsOn notes, if it has been used, that a rule dates from some Edition.
func (b *build) restsOn(edition int, used bool) { //nolint:unparam // there is one edition so far
	if used {
		b.edition = max(b.edition, edition)
	}
}

func (b *build) namespace() string { return cmp.Or(b.app.Spec.Namespace, "default") }

func (b *build) notice(format string, args ...any) {
	b.notices = append(b.notices, fmt.Sprintf(format, args...))
}
