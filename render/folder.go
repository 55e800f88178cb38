package render

import (
	"cmp"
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
	if err := b.noticeDeclarations(dir); err != nil {
		return err
	}
	// Probing in place of listing keeps a kustomization cached when a file
	// that it does not name is added beside it.
	for _, name := range kustomizationFiles {
		if _, _, err := b.resolve(path.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return b.kustomization(ctx, path.Join(dir, name))
		}
	}
	leave, err := b.enter(dir)
	if err != nil {
		return err
	}
	defer leave()

	entries, err := b.list(dir)
	if err != nil {
		return err
	}
	if len(b.inputs) > limit.SourceFiles || b.spent > b.timeout {
		b.unreliable = true
		return fmt.Errorf("%s: the render is past the limit of %s or %d files; split the App", dir, b.timeout, limit.SourceFiles)
	}
	ignored, err = b.ignoredIn(dir, ignored)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == ConfigFile || ignored.matches(path.Join(dir, entry.Name()), !entry.Type().IsRegular())
	})
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == chartFile }) {
		leave() // the chart's reader enters it again
		return b.appChart(ctx, dir)
	}
	return b.plain(ctx, dir, entries, ignored)
}

// noticeDeclarations says so if dir, a folder of the App, has a trimtab.yaml that declares nothing.
func (b *build) noticeDeclarations(dir string) error {
	name := path.Join(dir, ConfigFile)
	found, _, err := b.resolve(name)
	if err != nil {
		return nil // what is not there, or cannot be read, is no App's loss
	}
	declaring := b.app.Position[:max(strings.LastIndex(b.app.Position, ":"), 0)]
	if path.Base(declaring) == ConfigFile {
		own, _, _ := b.resolve(declaring) // with an error it is no file
		if own == found {
			return nil
		}
	}
	ignored, err := b.ignoredAbove(name)
	if err == nil && !ignored.matches(name, false) {
		b.notice("%s: it is not read, so its Apps and settings have no effect; move them to the source's own %s, or give %s as --path, or list it in %s",
			name, ConfigFile, dir, ignoreFile)
	}
	return err
}

// enter guards a walk against links that lead back into it.
func (b *build) enter(dir string) (leave func(), err error) {
	if slices.Contains(b.within, dir) {
		return nil, fmt.Errorf("a link in %s leads back to %s; remove it, or list it in %s", b.within[len(b.within)-1], dir, ignoreFile)
	}
	depth := len(b.within)
	b.within = append(b.within, dir)
	return func() { b.within = b.within[:depth] }, nil
}

func (b *build) plain(ctx context.Context, dir string, entries []fs.DirEntry, ignored ignoreList) error {
	before := len(b.drafts)
	program := ""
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
		case b.configFiles[resolved]:
		case extension == ".yaml" || extension == ".yml" || extension == ".json":
			b.plainFiles[resolved] = true
			if err = b.file(ctx, name); !b.unreliable && !errors.Is(err, errTooBig) {
				b.fault = cmp.Or(b.fault, err)
				err = nil
			}
		case extension == ".jsonnet" || extension == ".libsonnet" || extension == ".cue":
			program = name
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	if program != "" && b.fault == nil && len(b.drafts) == before {
		return fmt.Errorf("%s: Jsonnet and CUE are not rendered; commit their output, or list the folder in %s", program, ignoreFile)
	}
	return nil
}

// file renders one file of plain YAML or JSON.
func (b *build) file(ctx context.Context, name string) error {
	defer func(started time.Time) { b.spent += time.Since(started) }(time.Now())
	if b.spent > b.timeout {
		b.unreliable = true
		return fmt.Errorf("%s: the render is past the time limit of %s; split the App, or raise --render-timeout", name, b.timeout)
	}
	content, decrypted, err := b.text(ctx, name)
	if err != nil {
		return err
	}
	documents, err := manifest.Decode(name, content)
	if err != nil {
		return err
	}
	for _, document := range documents {
		if err := b.document(origin{fmt.Sprintf("%s:%d", name, document.Line), path.Dir(name), document.Bare, decrypted}, document.Value); err != nil {
			return err
		}
	}
	return nil
}
