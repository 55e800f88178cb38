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
func (b *build) besideChart(ctx context.Context, name string, isDir bool) error {
	spec := b.app.Spec.Helm
	if spec.alone {
		return nil
	}
	parts := &chartParts{build: b, own: map[string]bool{}}
	references := slices.Clone(spec.ValuesFiles)
	if !spec.remote() {
		references = append(references, spec.Chart)
	}
	for _, reference := range references {
		if resolved, _, err := b.follow(b.dir, reference); err == nil { // appChart reports it
			parts.own[resolved] = true
		}
	}
	err := parts.renderRest(ctx, name, isDir)
	for _, dir := range parts.otherCharts {
		b.notice("%s: skipped, as the App's chart is %s; give it an App of its own, or list it in %s", dir, spec.Chart, ignoreFile)
	}
	return err
}

// chartParts tells charts and values files from the manifests that lie among them.
type chartParts struct {
	*build
	// own are the App's chart and values files.
	own         map[string]bool
	otherCharts []string
}

// renderRest renders all else at a path.
func (p *chartParts) renderRest(ctx context.Context, name string, isDir bool) error {
	isPart := p.has(name, isDir)
	switch {
	case isPart && isDir:
		return p.noticeDeclarations(name)
	case isPart:
		return nil
	case !isDir:
		return p.file(ctx, name)
	}
	return p.walkFolder(ctx, name, ignoreList{p})
}

// Match implements gitignore.Pattern.
func (p *chartParts) Match(elements []string, _ bool) gitignore.MatchResult {
	resolved, isDir, err := p.resolve(path.Join(elements...))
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
	_, _, err := p.resolve(path.Join(name, chartFile))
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
	content, err := p.read(name)
	if err != nil {
		return false
	}
	documents, err := manifest.DecodeGenerated(name, content)
	return err == nil && !slices.ContainsFunc(documents, func(document manifest.Document) bool {
		fields, isMap := document.Value.(map[string]any)
		return !isMap || looksLikeObject(fields) && (fields["metadata"] != nil || fields["apiVersion"] != nil && fields["kind"] != nil)
	})
}
