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
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
)

var kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// appPath is an App's path with links followed.
type appPath struct {
	name  string
	isDir bool
	// written is the path before that.
	written string
}

func findPath(r *reader, name string) (appPath, error) {
	resolved, isDir, err := r.resolve(name)
	if errors.Is(err, fs.ErrNotExist) {
		return appPath{}, fmt.Errorf("the path %s is not in the source; correct it, or if it is gone on purpose, remove what names it from %s, or run trimtab teardown", name, ConfigFile)
	}
	return appPath{resolved, isDir, name}, err
}

// dir is the folder itself, or that of the App's one file.
func (p appPath) dir() string {
	if p.isDir {
		return p.name
	}
	return path.Dir(p.name)
}

// walker goes through an App's path. It reads plain manifests itself, and hands
// kustomizations and charts on.
type walker struct {
	app     App
	root    appPath
	timeout time.Duration

	reader     *reader
	decrypter  *decrypter
	variables  *variables
	kustomizer *kustomizer
	charts     *chartRenderer

	drafts  *drafts
	drawLog *drawLog
	notes   *notes

	// spent is the time taken by plain files; the pool times its own tasks.
	spent time.Duration
	// plainFiles are those read as manifests, and fault the first error in one.
	plainFiles map[string]bool
	fault      error
	// configFiles belong to ServiceDefinitions or are the App's patches, and are not manifests.
	configFiles map[string]bool
	// tookComponents is true once the App's own kustomization has been given them.
	tookComponents bool
}

// collect renders the App's path by what it is.
func (w *walker) collect(ctx context.Context) (err error) {
	spec := w.app.Spec.Helm
	isArchive := path.Ext(w.root.name) == ".tgz"
	switch {
	case spec != nil && spec.Chart != "":
		err = w.besideChart(ctx)
		w.notes.usesEdition(1, len(w.drafts.all) > 0)
	case spec != nil && w.root.isDir:
		err = w.noticeDeclarations(w.root.name)
	case w.root.isDir && !isArchive:
		return w.walkFolder(ctx, w.root.name, w.components())
	case spec == nil && !isArchive:
		return w.file(ctx, w.root.written)
	}
	if err != nil {
		return err
	}
	return w.chart(ctx, w.root.name)
}

// chart renders the App's chart, which is at name unless its helm section says otherwise.
func (w *walker) chart(ctx context.Context, name string) error {
	first := len(w.drafts.all)
	if err := w.charts.appChart(ctx, name); err != nil {
		return err
	}
	w.drafts.dropRepeats(0, first, w.drafts.namespace)
	return nil
}

// walkFolder renders the App's folder and all below it, but for what is ignored or passed over.
func (w *walker) walkFolder(ctx context.Context, resolved string, passedOver ignoreList) error {
	ignored, err := w.reader.ignoredAbove(resolved)
	if err != nil {
		return err
	}
	ignored = slices.Concat(passedOver, ignored)
	notices := w.notes.notices
	w.plainFiles = map[string]bool{}
	w.configFiles = w.patchFiles()
	err = w.folder(ctx, resolved, ignored)
	// Only a whole walk shows which of the files were configuration.
	mistaken := w.configAmong(w.plainFiles)
	if err == nil && len(mistaken) > 0 {
		maps.Copy(w.configFiles, mistaken)
		w.startOver(notices)
		err = w.folder(ctx, resolved, ignored)
	}
	return cmp.Or(w.fault, err)
}

// startOver drops what a walk has found. notices are those from before it.
func (w *walker) startOver(notices []string) {
	w.drafts.redo()
	*w.drawLog = drawLog{}
	w.notes.notices = notices
	w.notes.charts = nil
	w.plainFiles = map[string]bool{}
	w.fault = nil
}

// folder renders dir, which has no link in it, by what it holds.
func (w *walker) folder(ctx context.Context, dir string, ignored ignoreList) error {
	if err := w.noticeDeclarations(dir); err != nil {
		return err
	}
	// Probing in place of listing keeps a kustomization cached when a file
	// that it does not name is added beside it.
	if file := kustomizationIn(w.reader, dir); file != "" {
		return w.kustomization(ctx, file)
	}
	leave, err := w.reader.enter(dir)
	if err != nil {
		return err
	}
	defer leave()

	entries, err := w.reader.list(dir)
	if err != nil {
		return err
	}
	if len(w.reader.inputs) > limit.SourceFiles || w.spent > w.timeout {
		w.reader.unreliable = true
		return fmt.Errorf("%s: the render is past the limit of %s or %d files; split the App", dir, w.timeout, limit.SourceFiles)
	}
	ignored, err = w.reader.ignoredIn(dir, ignored)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == ConfigFile || ignored.matches(path.Join(dir, entry.Name()), !entry.Type().IsRegular())
	})
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == chartFile }) {
		leave() // the chart's reader enters it again
		return w.chart(ctx, dir)
	}
	return w.plain(ctx, dir, entries, ignored)
}

// noticeDeclarations says so if dir, a folder of the App, has a trimtab.yaml that declares nothing.
func (w *walker) noticeDeclarations(dir string) error {
	name := path.Join(dir, ConfigFile)
	found, _, err := w.reader.resolve(name)
	if err != nil {
		return nil // what is not there, or cannot be read, is no App's loss
	}
	declaring := w.app.Position[:max(strings.LastIndex(w.app.Position, ":"), 0)]
	if path.Base(declaring) == ConfigFile {
		own, _, _ := w.reader.resolve(declaring) // with an error it is no file
		if own == found {
			return nil
		}
	}
	ignored, err := w.reader.ignoredAbove(name)
	if err == nil && !ignored.matches(name, false) {
		w.notes.notice("%s: it is not read, so its Apps and settings have no effect; move them to the source's own %s, or give %s as --path, or list it in %s",
			name, ConfigFile, dir, ignoreFile)
	}
	return err
}

func (w *walker) plain(ctx context.Context, dir string, entries []fs.DirEntry, ignored ignoreList) error {
	before := len(w.drafts.all)
	program := ""
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		started := time.Now()
		resolved, isDir, err := w.reader.resolve(name)
		w.spent += time.Since(started)
		switch extension := strings.ToLower(path.Ext(name)); {
		case err != nil:
		case isDir:
			err = w.folder(ctx, resolved, ignored)
		case slices.Contains(kustomizationFiles, strings.ToLower(entry.Name())):
			err = fmt.Errorf("%s: kustomize does not know this spelling; name the file kustomization.yaml", name)
		case w.configFiles[resolved]:
		case extension == ".yaml" || extension == ".yml" || extension == ".json":
			w.plainFiles[resolved] = true
			err = w.file(ctx, name)
			if !w.reader.unreliable && !errors.Is(err, errTooBig) {
				w.fault = cmp.Or(w.fault, err)
				err = nil
			}
		case extension == ".jsonnet" || extension == ".libsonnet" || extension == ".cue":
			program = name
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if program != "" && w.fault == nil && len(w.drafts.all) == before {
		return fmt.Errorf("%s: Jsonnet and CUE are not rendered; commit their output, or list the folder in %s", program, ignoreFile)
	}
	return nil
}

// file renders one file of plain YAML or JSON.
func (w *walker) file(ctx context.Context, name string) error {
	defer func(started time.Time) { w.spent += time.Since(started) }(time.Now())
	if w.spent > w.timeout {
		w.reader.unreliable = true
		return fmt.Errorf("%s: the render is past the time limit of %s; split the App, or raise --render-timeout", name, w.timeout)
	}
	content, decrypted, err := w.decrypter.text(ctx, name)
	if err != nil {
		return err
	}
	documents, err := manifest.Decode(name, content)
	if err != nil {
		return err
	}
	for _, document := range documents {
		w.variables.markTyped(document)
		if err := w.drafts.document(origin{position: fmt.Sprintf("%s:%d", name, document.Line), dir: path.Dir(name), exposed: decrypted}, document.Value); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) patchFiles() map[string]bool {
	files := map[string]bool{}
	for _, patch := range w.app.Spec.Patches {
		if name, _, err := w.reader.follow(w.root.dir(), patch.Path); err == nil { // loadPatch reports it
			files[name] = true
		}
	}
	return files
}

// configAmong returns those of files that a ServiceDefinition names.
func (w *walker) configAmong(files map[string]bool) map[string]bool {
	named := map[string]bool{}
	for _, d := range w.drafts.all {
		if !d.object.isService() {
			continue
		}
		references, _, _ := unstructured.NestedStringSlice(d.content().Object, configField...)
		for _, reference := range references {
			if name, _, err := w.reader.follow(d.located(reference)); err == nil && files[name] {
				named[name] = true
			}
		}
	}
	return named
}
