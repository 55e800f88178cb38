package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"time"

	"github.com/trimtab-dev/trimtab/internal/redact"
	"github.com/trimtab-dev/trimtab/internal/worker"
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
	unread  bool
	secrets redact.Values
	memos   memos
	charts  []string
	// trace is what the second build, with stand-ins, needs of this one.
	trace trace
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
}

func (b *build) run(ctx context.Context) (*Output, error) {
	for _, step := range []func(context.Context) error{
		b.loadVariables, b.collect, b.patchServices, b.expandServices, b.patchObjects, b.decryptData, b.substitute, b.saveMemos,
	} {
		if err := step(ctx); err != nil {
			return nil, explained{b.withURLs(err.Error()), err}
		}
	}
	return b.output(), nil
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
	if b.dir = resolved; !isDir {
		b.dir = path.Dir(resolved)
	}
	if b.app.Spec.Helm != nil || path.Ext(resolved) == ".tgz" {
		return b.appChart(ctx, resolved)
	}
	if !isDir {
		return b.file(ctx, name)
	}
	ignored, err := b.ignoredAbove(resolved)
	if err != nil {
		return err
	}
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

func (b *build) namespace() string { return cmp.Or(b.app.Spec.Namespace, "default") }

func (b *build) notice(format string, args ...any) {
	b.notices = append(b.notices, fmt.Sprintf(format, args...))
}
