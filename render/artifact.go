package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// compose mounts an artifact that is made of copies, as Flux's ArtifactGenerator makes one. No file is read for that.
func (o opener) compose(ctx context.Context, from recipe.Source) (string, error) {
	made := newView()
	for _, c := range from.Copies {
		root, err := o.open(ctx, c.Source)
		if err == nil {
			err = o.copy(made, root, c)
		}
		if err != nil {
			return "", fmt.Errorf("%s: the copy from %s: %w", from.Label, c.From, err)
		}
	}
	root := o.reader.mountPoint(".")
	o.reader.mounts = append(o.reader.mounts, mount{root: root, view: made, label: from.Label})
	return root, nil
}

func (o opener) copy(into *view, root string, c recipe.Copy) error {
	to := path.Join(".", c.To)
	base, pattern := doublestar.SplitPattern(c.From)
	isPattern := strings.ContainsAny(pattern, "*?[{")
	if !isPattern {
		base = c.From
	}
	start, isDir, err := o.reader.follow(root, base)
	if err != nil {
		return err
	}
	// As with cp, a folder goes into its destination, and so does a file into what is a folder.
	if !isPattern && (isDir || strings.HasSuffix(c.To, "/") || into.isFolder(to)) {
		to = path.Join(to, path.Base(base))
	}
	if !fs.ValidPath(to) {
		return fmt.Errorf("%s is outside the artifact", c.To)
	}
	if !isDir {
		return into.add(to, start, c.Merge)
	}
	matched := false
	err = o.reader.walk(start, func(inner, file string) (bool, error) {
		if isExcluded(c.Exclude, base, inner) || file == "" || isPattern && !doublestar.MatchUnvalidated(pattern, inner) {
			return !isExcluded(c.Exclude, base, inner), nil
		}
		matched = true
		return false, into.add(path.Join(to, inner), file, c.Merge)
	})
	if err == nil && isPattern && !matched {
		return errors.New("no file matches it")
	}
	return err
}

// isExcluded takes a pattern for the whole path, for the path within what is copied, or for the name alone.
func isExcluded(patterns []string, base, inner string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches := func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
		return slices.ContainsFunc([]string{path.Join(base, inner), inner, path.Base(inner)}, matches)
	})
}

// mergeFiles lays YAML files over each other, as Helm does values.
func mergeFiles(r *reader, names []string) ([]byte, error) {
	var merged map[string]any
	for _, name := range names {
		content, err := r.read(name)
		if err != nil {
			return nil, err
		}
		if isEncrypted(name, content) {
			return nil, fmt.Errorf("%s is encrypted with SOPS, and so cannot be merged with another file", name)
		}
		documents, err := manifest.DecodeGenerated(name, content)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			fields, isMap := document.Value.(map[string]any)
			if !isMap {
				return nil, fmt.Errorf("%s:%d: only mappings can be merged", name, document.Line)
			}
			merged = helm.Merge(merged, fields)
		}
	}
	return json.Marshal(merged)
}
