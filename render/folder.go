package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest"
)

var kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// folder renders dir, which has no link in it, by what it holds.
func (b *build) folder(ctx context.Context, dir string, ignored ignoreList) error {
	// Probing in place of listing keeps a kustomization cached when a file
	// that it does not name is added beside it.
	for _, name := range kustomizationFiles {
		if _, _, err := b.resolve(path.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return b.kustomization(ctx, path.Join(dir, name))
		}
	}
	if slices.Contains(b.within, dir) {
		return fmt.Errorf("a link in %s leads back to %s; remove it, or list it in %s", b.within[len(b.within)-1], dir, ignoreFile)
	}
	b.within = append(b.within, dir)
	defer func() { b.within = b.within[:len(b.within)-1] }()

	entries, err := b.list(dir)
	if err != nil {
		return err
	}
	if len(b.inputs) > limit.SourceFiles || b.spent > b.timeout {
		b.unreliable = true
		return fmt.Errorf("%s: the render is past the limit of %s or %d files; split the App", dir, b.timeout, limit.SourceFiles)
	}
	if ignored, err = b.ignoredIn(dir, ignored); err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == ConfigFile || ignored.matches(path.Join(dir, entry.Name()), !entry.Type().IsRegular())
	})
	return b.plain(ctx, dir, entries, ignored)
}

func (b *build) plain(ctx context.Context, dir string, entries []fs.DirEntry, ignored ignoreList) error {
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "Chart.yaml" }) {
		return fmt.Errorf("%s: Helm charts are not rendered; commit the output of helm template, or list the folder in %s", path.Join(dir, "Chart.yaml"), ignoreFile)
	}
	before, program := len(b.output.Objects), ""
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		started := time.Now()
		resolved, isDir, err := b.resolve(name)
		b.spent += time.Since(started)
		switch extension := strings.ToLower(path.Ext(name)); {
		case err != nil:
		case isDir:
			err = b.folder(ctx, resolved, ignored)
		case slices.Contains(kustomizationFiles, strings.ToLower(entry.Name())):
			err = fmt.Errorf("%s: kustomize does not know this spelling; name the file kustomization.yaml", name)
		case extension == ".yaml" || extension == ".yml" || extension == ".json":
			err = b.file(name)
		case extension == ".jsonnet" || extension == ".libsonnet" || extension == ".cue":
			program = name
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if program != "" && len(b.output.Objects) == before {
		return fmt.Errorf("%s: Jsonnet and CUE are not rendered; commit their output, or list the folder in %s", program, ignoreFile)
	}
	return nil
}

// file renders one file of plain YAML or JSON.
func (b *build) file(name string) error {
	defer func(started time.Time) { b.spent += time.Since(started) }(time.Now())
	if b.spent > b.timeout {
		b.unreliable = true
		return fmt.Errorf("%s: the render is past the time limit of %s; split the App, or raise --render-timeout", name, b.timeout)
	}
	content, err := b.read(name)
	if err != nil {
		return err
	}
	documents, err := manifest.Decode(name, content)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if err := b.document(fmt.Sprintf("%s:%d", name, document.Line), document.Value); err != nil {
			return err
		}
	}
	return nil
}
