package render

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// besideChart renders the manifests in the path of an App whose chart is elsewhere.
func (w *walker) besideChart(ctx context.Context) error {
	spec := w.app.Spec.Helm
	if spec.alone {
		return nil
	}
	parts := &chartParts{reader: w.reader, own: map[string]bool{}}
	references := slices.Concat(spec.ValuesFiles, spec.OptionalValuesFiles)
	if !spec.remote() {
		references = append(references, spec.Chart)
	}
	for _, reference := range references {
		if resolved, _, err := w.reader.follow(w.root.dir(), reference); err == nil { // appChart reports it
			parts.own[resolved] = true
		}
	}
	err := w.allBut(ctx, parts)
	for _, dir := range parts.otherCharts {
		w.notes.notice("%s: skipped, as the App's chart is %s; give it an App of its own, or list it in %s", dir, spec.Chart, ignoreFile)
	}
	return err
}

// allBut renders what the App's path has besides charts and values files.
func (w *walker) allBut(ctx context.Context, parts *chartParts) error {
	isPart := parts.has(w.root.name, w.root.isDir)
	switch {
	case isPart && w.root.isDir:
		return w.noticeDeclarations(w.root.name)
	case isPart:
		return nil
	case !w.root.isDir:
		return w.file(ctx, w.root.name)
	}
	return w.walkFolder(ctx, w.root.name, append(w.components(), parts))
}

// chartParts tells charts and values files from the manifests that lie among them.
type chartParts struct {
	reader *reader
	// own are the App's chart and values files.
	own         map[string]bool
	otherCharts []string
}

// Match implements gitignore.Pattern.
func (p *chartParts) Match(elements []string, _ bool) gitignore.MatchResult {
	resolved, isDir, err := p.reader.resolve(path.Join(elements...))
	if err == nil && p.has(resolved, isDir) { // the walk reports the error
		return gitignore.Exclude
	}
	return gitignore.NoMatch
}

func (p *chartParts) has(name string, isDir bool) bool {
	if p.own[name] {
		return true
	}
	if !isDir {
		return p.isValues(name)
	}
	_, _, err := p.reader.resolve(path.Join(name, chartFile))
	if err == nil && !slices.Contains(p.otherCharts, name) {
		p.otherCharts = append(p.otherCharts, name)
	}
	return err == nil
}

// isValues reports whether a file has no object. Those of other Apps and clusters
// often share a folder. They may have a key called kind, and need not be decrypted.
func (p *chartParts) isValues(name string) bool {
	base := strings.ToLower(path.Base(name))
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(base)) || slices.Contains(kustomizationFiles, base) {
		return false
	}
	content, err := p.reader.read(name)
	if err != nil {
		return false
	}
	documents, err := manifest.DecodeGenerated(name, content)
	return err == nil && !slices.ContainsFunc(documents, func(document manifest.Document) bool {
		fields, isMap := document.Value.(map[string]any)
		return !isMap || looksLikeObject(fields) && (fields["metadata"] != nil || fields["apiVersion"] != nil && fields["kind"] != nil)
	})
}
