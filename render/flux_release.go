package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// createOnlyMark is how Flux says that an object is never updated.
const createOnlyMark = "kustomize.toolkit.fluxcd.io/ssa"

// helmRelease renders the part's chart as Flux's helm-controller does.
func (p partRenderer) helmRelease(ctx context.Context) error {
	charts := p.walker.charts
	spec := p.walker.app.Spec.Helm
	r := release{spec: helm.Release{Name: spec.ReleaseName, Namespace: charts.namespace, SkipCRDs: spec.SkipCRDs}, unchecked: p.part.Release.SkipSchema}
	values, err := p.releaseValues(ctx, *spec)
	if err != nil {
		return err
	}
	r.spec.Values, _ = json.Marshal(values) // they were decoded as JSON is
	r.spec.Integers = helm.IntegersIn(values)
	if err := p.loadChart(ctx, &r); err != nil {
		return err
	}
	r.spec.Defaults, err = p.chartDefaults(ctx, r)
	if err != nil {
		return fmt.Errorf("valuesFiles: %w", err)
	}
	if err := charts.templater.template(ctx, r); err != nil {
		return err
	}
	p.walker.drafts.dropRepeats(0, 0, charts.namespace)
	return p.settleCRDs()
}

// releaseValues merges the values. Unlike trimtab's own, one with a targetPath is parsed as by helm's --set.
func (p partRenderer) releaseValues(ctx context.Context, spec Helm) (map[string]any, error) {
	loader := p.walker.charts.values
	inline, err := loader.inlineValues(spec.Values, nil)
	if err != nil {
		return nil, err
	}
	inline = helm.AsInFile(inline)
	values := map[string]any{}
	for i, reference := range spec.ValuesFrom {
		given, err := loader.valuesFrom(ctx, reference)
		switch {
		case err != nil:
			return nil, err
		case given.path == "":
			values = helm.Merge(values, helm.AsInFile(given.values))
			continue
		}
		// It goes into the inline values too, where those have the mapping that it is set in.
		values = helm.Merge(values, inline)
		if slices.Contains(p.part.Release.Literal, i) {
			err = given.setIn(values)
		} else if helm.SetParsed(values, given.path, given.text) != nil { // the cause may quote the value
			err = fmt.Errorf("valuesFrom: the value for the targetPath %s is not one that helm's --set takes; put a \\ before each , in it", given.path)
		}
		if err != nil {
			return nil, err
		}
	}
	return helm.Merge(values, inline), nil
}

// chartDefaults returns what takes the place of the chart's values.yaml, or nil.
func (p partRenderer) chartDefaults(ctx context.Context, r release) ([]byte, error) {
	var defaults map[string]any
	for _, name := range p.part.Release.ValuesFiles {
		more, err := p.valuesFile(ctx, r, p.root, path.Join(".", name))
		if errors.Is(err, fs.ErrNotExist) && p.part.Release.OptionalValuesFiles {
			continue
		}
		if err != nil {
			return nil, err
		}
		defaults = helm.Merge(defaults, more)
	}
	if defaults == nil {
		return nil, nil
	}
	return json.Marshal(defaults)
}

// valuesFile reads one that is named from a folder, or that is in the part's chart if that is remote.
func (p partRenderer) valuesFile(ctx context.Context, r release, dir, name string) (map[string]any, error) {
	loader := p.walker.charts.values
	if p.part.Chart == nil {
		return loader.valuesFiles(ctx, dir, name)
	}
	content, err := helm.FileOf(r.spec.Archive, name)
	if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", r.root, err)
	}
	return loader.decodeValues(path.Join(r.root, name), content, nil)
}

// settleCRDs treats those of the chart's crds folder as Flux does, which leaves alone one that exists unless it is told otherwise.
func (p partRenderer) settleCRDs() error {
	w := p.walker
	for _, d := range w.drafts.redo() {
		u := d.content()
		if d.origin.release == "" && d.object.Kind == "CustomResourceDefinition" {
			w.notes.chartCRDs = append(w.notes.chartCRDs, d.object.Name)
			if slices.Contains(p.part.Release.CededCRDs, d.object.Name) {
				continue
			}
			if !p.part.Release.UpgradesCRDs {
				annotate(&u, createOnlyMark, "IfNotPresent")
			}
		}
		if err := w.drafts.add(d, u); err != nil {
			return err
		}
	}
	return nil
}
