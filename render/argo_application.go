package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// application renders the part by the tool that Argo CD would choose.
func (p partRenderer) application(ctx context.Context) error {
	w := p.walker
	if p.part.Chart != nil {
		return p.argoChart(ctx, cmp.Or(p.part.Application.Tools.Helm, &recipe.HelmOptions{}))
	}
	if !w.root.isDir {
		return fmt.Errorf("the path %s is a file, but must be a folder", w.root.name)
	}
	tools, err := p.overriddenTools()
	if err != nil {
		return err
	}
	_, _, noChart := w.reader.resolve(path.Join(w.root.name, chartFile))
	kustomization := kustomizationIn(w.reader, w.root.name)
	switch {
	case tools.Plugin != nil:
		return errors.New(tools.Plugin.Refusal())
	case tools.Directory != nil:
		return p.argoDirectory(ctx, *tools.Directory)
	case tools.Helm != nil, tools.Kustomize == nil && noChart == nil:
		return p.argoChart(ctx, cmp.Or(tools.Helm, &recipe.HelmOptions{}))
	case tools.Kustomize != nil && kustomization == "":
		return fmt.Errorf("%s has no kustomization, but the Application has options for kustomize", w.root.name)
	case kustomization != "":
		return p.argoKustomization(ctx, kustomization, *cmp.Or(tools.Kustomize, &recipe.KustomizeOptions{}))
	}
	return p.argoDirectory(ctx, recipe.DirectoryOptions{})
}

// overriddenTools lays the files over the part's tools that an image updater, for one, writes into its folder.
func (p partRenderer) overriddenTools() (recipe.Tools, error) {
	tools := p.part.Application.Tools
	for _, base := range []string{".argocd-source.yaml", ".argocd-source-" + p.part.Application.Name + ".yaml"} {
		name := path.Join(p.walker.root.name, base)
		content, err := p.walker.reader.read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		documents, decodeErr := manifest.Decode(name, content)
		if err := cmp.Or(err, decodeErr); err != nil {
			return tools, err
		}
		for _, document := range documents {
			tools, err = patchedTools(tools, document)
			if err != nil {
				return tools, fmt.Errorf("%s:%d: %w", name, document.Line, err)
			}
		}
	}
	return tools, nil
}

func patchedTools(tools recipe.Tools, patch manifest.Document) (patched recipe.Tools, err error) {
	before, _ := json.Marshal(tools)       // it was decoded from JSON
	change, _ := json.Marshal(patch.Value) // likewise
	after, err := jsonpatch.MergePatch(before, change)
	var fields map[string]any
	if err != nil || json.Unmarshal(after, &fields) != nil {
		return tools, errors.New("it must be a mapping")
	}
	// Argo CD lets no such file say where the source is.
	for _, name := range []string{"repoURL", "path", "targetRevision", "chart"} {
		delete(fields, name)
	}
	// Argo CD reads names in any case, and its image updater writes forcestring.
	encoded, _ := json.Marshal(fields) // it was decoded from JSON
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&patched) == nil {
		return patched, nil
	}
	return patched, manifest.Into(fields, &patched)
}

// withEnv puts Argo CD's build environment into a text.
func (p partRenderer) withEnv(ctx context.Context, text string) string {
	return os.Expand(text, func(name string) string {
		lengths := map[string]int{"ARGOCD_APP_REVISION": 64, "ARGOCD_APP_REVISION_SHORT": 7, "ARGOCD_APP_REVISION_SHORT_8": 8}
		switch {
		case name == "$":
			return name
		case lengths[name] > 0:
			return fmt.Sprintf("%.*s", lengths[name], p.revision(ctx))
		}
		return p.part.Application.Env[name]
	})
}

// revision is the commit of the part's source, or the version of its chart.
func (p partRenderer) revision(ctx context.Context) string {
	if p.part.Chart != nil {
		return p.part.Chart.Version
	}
	if m := p.walker.reader.mountOf(p.root); m != nil {
		return m.commit
	}
	own, _ := consult(ctx, p.opener.resolver, func(_ context.Context, r Resolver) (string, error) { return r.revision, nil }, printed)
	return own
}

func (p partRenderer) argoKustomization(ctx context.Context, file string, options recipe.KustomizeOptions) error {
	edits := recipe.Edits{
		Namespace:          options.Namespace,
		NamePrefix:         options.NamePrefix,
		NameSuffix:         options.NameSuffix,
		Patches:            options.Patches,
		Components:         options.Components,
		OptionalComponents: options.IgnoreMissingComponents,
		DistinctComponents: true,
		CommonAnnotations:  options.CommonAnnotations,
	}
	filled := func(texts map[string]string) map[string]string {
		texts = maps.Clone(texts)
		for key, text := range texts {
			texts[key] = p.withEnv(ctx, text)
		}
		return texts
	}
	if options.CommonAnnotationsEnvsubst {
		edits.CommonAnnotations = filled(options.CommonAnnotations)
	}
	if labels := filled(options.CommonLabels); !options.LabelWithoutSelector {
		edits.CommonLabels = labels
	} else if len(labels) > 0 {
		edits.Labels = []types.Label{{Pairs: labels, IncludeTemplates: options.LabelIncludeTemplates}}
	}
	for _, image := range options.Images {
		edits.Images = append(edits.Images, parseImage(p.withEnv(ctx, image)))
	}
	for i, replicas := range options.Replicas {
		count, err := strconv.ParseInt(replicas.Count.String(), 10, 64)
		if err != nil {
			return fmt.Errorf("kustomize.replicas[%d].count must be a number", i)
		}
		edits.Replicas = append(edits.Replicas, types.Replica{Name: replicas.Name, Count: count})
	}
	p.walker.charts.kubeVersion = options.KubeVersion
	p.walker.charts.apiVersions = options.APIVersions
	return p.walker.kustomizer.run(ctx, p.edited(edits), file)
}

var imageParts = regexp.MustCompile(`^(.*?)(?::([^/:@]+))?(?:@(.*))?$`)

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST], as kustomize edit set image does.
func parseImage(text string) types.Image {
	name, reference, renames := strings.Cut(text, "=")
	if !renames {
		reference = text
	}
	parts := imageParts.FindStringSubmatch(strings.TrimSpace(reference))
	if parts == nil {
		return types.Image{Name: text}
	}
	if !renames {
		return types.Image{Name: parts[1], NewTag: parts[2], Digest: parts[3]}
	}
	return types.Image{Name: name, NewName: parts[1], NewTag: parts[2], Digest: parts[3]}
}
