package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/trimtab-dev/trimtab/render/internal/helm"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// argoChart renders the part's chart as Argo CD has helm template do.
func (p partRenderer) argoChart(ctx context.Context, options *recipe.HelmOptions) error {
	charts := p.walker.charts
	r := release{
		spec: helm.Release{
			Name:      cmp.Or(options.ReleaseName, p.part.Application.Name),
			Namespace: cmp.Or(options.Namespace, charts.namespace),
			SkipCRDs:  options.SkipCRDs,
		},
		kubeVersion: options.KubeVersion,
		apiVersions: options.APIVersions,
		unchecked:   options.SkipSchemaValidation,
	}
	if p.part.Chart != nil {
		if err := p.loadChart(ctx, &r); err != nil {
			return err
		}
	}
	values, err := p.argoValues(ctx, r, options)
	if err != nil {
		return err
	}
	r.spec.Values, _ = json.Marshal(values) // they were decoded as JSON is
	r.spec.Integers = helm.IntegersIn(values)
	// Which files of a chart in a folder are read depends on its values.
	if p.part.Chart == nil {
		if err := p.loadChart(ctx, &r); err != nil {
			return err
		}
	}
	return charts.templater.template(ctx, r)
}

func (p partRenderer) argoValues(ctx context.Context, r release, options *recipe.HelmOptions) (map[string]any, error) {
	loader := p.walker.charts.values
	values := map[string]any{}
	for _, name := range options.ValueFiles {
		more, err := p.argoValuesFile(ctx, r, name)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !options.IgnoreMissingValueFiles) {
			return nil, fmt.Errorf("helm.valueFiles: %w", err)
		}
		values = helm.Merge(values, more)
	}
	inline, err := loader.inlineValues(options.ValuesObject, nil)
	if options.ValuesObject == nil {
		inline, err = loader.decodeValues("helm.values", []byte(options.Values), nil)
	}
	if err != nil {
		return nil, err
	}
	values = helm.AsInFile(helm.Merge(values, inline))
	// For helm, --set-string wins over --set.
	for _, asText := range []bool{false, true} {
		for _, parameter := range options.Parameters {
			if parameter.ForceString != asText {
				continue
			}
			if helm.SetParameter(values, parameter.Name, p.withEnv(ctx, parameter.Value), asText) != nil { // the cause may quote the value
				return nil, fmt.Errorf("helm.parameters: %s is not one that helm's --set takes", parameter.Name)
			}
		}
	}
	for _, parameter := range options.FileParameters {
		text, err := p.parameterFile(ctx, r, parameter.Path)
		if err == nil {
			err = helm.Set(values, parameter.Name, string(text))
		}
		if err != nil {
			return nil, fmt.Errorf("helm.fileParameters: %s: %w", parameter.Name, err)
		}
	}
	return values, nil
}

// locate returns the folder from which an Application names a file, which is "" for one in its remote chart.
func (p partRenderer) locate(ctx context.Context, reference string) (dir, name string, err error) {
	first, rest, _ := strings.Cut(reference, "/")
	from, isRef := p.part.Application.Refs[strings.TrimPrefix(first, "$")]
	switch {
	case isRef && strings.HasPrefix(first, "$"):
		dir, err = p.opener.open(ctx, from)
		return dir, path.Join(".", p.withEnv(ctx, rest)), err
	case strings.HasPrefix(first, "$") && !strings.Contains(first, "ARGOCD_"):
		return "", "", fmt.Errorf("%s names no source; give one of the sources the ref %s", reference, first[1:])
	case strings.Contains(reference, "://"):
		return "", "", fmt.Errorf("%s: such a URL needs a plug-in of helm's, and trimtab runs none; name the file itself, which may be encrypted with SOPS", first)
	case p.part.Chart != nil:
		return "", path.Join(".", p.withEnv(ctx, reference)), nil
	case first == "":
		return p.root, p.withEnv(ctx, rest), nil
	}
	return p.walker.root.name, p.withEnv(ctx, reference), nil
}

func (p partRenderer) argoValuesFile(ctx context.Context, r release, reference string) (map[string]any, error) {
	loader := p.walker.charts.values
	if hasScheme(reference, "https", "http") {
		content, err := fetchFile(ctx, p.opener.resolver, reference)
		if err != nil {
			return nil, withoutCredentials(reference, err)
		}
		return loader.decodeValues("a values file that is fetched", content, nil)
	}
	dir, name, err := p.locate(ctx, reference)
	switch {
	case err != nil:
		return nil, err
	case dir == "":
		return p.valuesFile(ctx, r, dir, name)
	case !strings.ContainsAny(name, "*?["):
		return loader.valuesFiles(ctx, dir, name)
	}
	base, pattern := doublestar.SplitPattern(name)
	dir, _, err = p.walker.reader.follow(dir, base)
	if err != nil {
		return nil, err
	}
	var names []string
	err = p.walker.reader.walk(dir, func(inner, file string) (bool, error) {
		if file != "" && doublestar.MatchUnvalidated(pattern, inner) {
			names = append(names, inner)
		}
		return strings.Contains(pattern, "/"), nil
	})
	if err != nil || names == nil {
		return nil, cmp.Or(err, error(displayError{"no file matches " + name, fs.ErrNotExist}))
	}
	return loader.valuesFiles(ctx, dir, names...)
}

func (p partRenderer) parameterFile(ctx context.Context, r release, reference string) ([]byte, error) {
	dir, name, err := p.locate(ctx, reference)
	if err != nil {
		return nil, err
	}
	if dir == "" {
		return helm.FileOf(r.spec.Archive, name)
	}
	name, _, err = p.walker.reader.follow(dir, name)
	if err != nil {
		return nil, err
	}
	text, _, err := p.walker.decrypter.text(ctx, name)
	return text, err
}
