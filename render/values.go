package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// valuesLoader gathers the values of a chart, with the variables in them.
type valuesLoader struct {
	reader    *reader
	decrypter *decrypter
	cluster   *clusterReader
	variables *variables
	notes     *notes
}

// appValues merges the values of an App's helm section, as JSON.
func (l *valuesLoader) appValues(ctx context.Context, dir string, spec Helm) ([]byte, error) {
	isAbsent := func(reference string) bool {
		_, _, err := l.reader.follow(dir, reference)
		return errors.Is(err, fs.ErrNotExist)
	}
	present := slices.DeleteFunc(slices.Clone(spec.OptionalValuesFiles), isAbsent)
	values, err := l.valuesFiles(ctx, dir, slices.Concat(spec.ValuesFiles, present)...)
	if err != nil {
		return nil, err
	}
	var intoLists []givenValues
	for _, reference := range spec.ValuesFrom {
		given, err := l.valuesFrom(ctx, reference)
		switch {
		case err != nil:
			return nil, err
		case helm.IntoList(given.path):
			intoLists = append(intoLists, given)
		default:
			values = helm.Merge(values, given.values)
		}
	}
	inline, err := l.inlineValues(spec.Values, spec.bare)
	if err != nil {
		return nil, fmt.Errorf("the App's helm.values: %w", err)
	}
	values = helm.Merge(values, inline)
	l.notes.usesEdition(1, len(intoLists) > 0)
	// A merge replaces a list whole, and so an item of one is set last.
	for _, given := range intoLists {
		if err := given.setIn(values); err != nil {
			return nil, err
		}
	}
	return json.Marshal(values)
}

func (l *valuesLoader) valuesFiles(ctx context.Context, dir string, references ...string) (values map[string]any, err error) {
	for _, reference := range references {
		name, _, err := l.reader.follow(dir, reference)
		if err != nil {
			return nil, fmt.Errorf("a values file of %s: %w", dir, err)
		}
		text, _, err := l.decrypter.text(ctx, name)
		if err != nil {
			return nil, err
		}
		more, err := l.decodeValues(name, text, l.variables)
		if err != nil {
			return nil, err
		}
		if err := l.variables.fillValues(more); err != nil {
			return nil, l.notes.errorAt(name, err)
		}
		values = helm.Merge(values, more)
	}
	return values, nil
}

// decodeValues takes the variables that will be put into the values, or nil.
func (l *valuesLoader) decodeValues(name string, text []byte, v *variables) (values map[string]any, err error) {
	documents, err := manifest.DecodeGenerated(name, text)
	for _, document := range documents {
		more, ok := document.Value.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("%s:%d: values must be a mapping", name, document.Line)
		}
		l.notes.usesEdition(2, document.HelmSpecific)
		v.markValues(more, document.Bare)
		values = helm.Merge(values, more)
	}
	return values, err
}

// inlineValues returns a copy of values with the variables in it.
func (l *valuesLoader) inlineValues(values map[string]any, bare []manifest.Bare) (filled map[string]any, err error) {
	encoded, err := json.Marshal(values)
	if err == nil {
		err = kubejson.Unmarshal(encoded, &filled)
	}
	if err != nil {
		return nil, err
	}
	l.variables.markValues(filled, bare)
	return filled, l.variables.fillValues(filled)
}

// givenValues are those of one entry of valuesFrom.
type givenValues struct {
	values map[string]any
	// path and text are set if it has a targetPath.
	path, text string
}

func (g givenValues) setIn(values map[string]any) error {
	if err := helm.Set(values, g.path, g.text); err != nil {
		return fmt.Errorf("helm.valuesFrom: the targetPath %s: %w", g.path, err)
	}
	return nil
}

func (l *valuesLoader) valuesFrom(ctx context.Context, r ValuesReference) (given givenValues, err error) {
	data, err := l.cluster.data(ctx, "helm.valuesFrom", r.Reference)
	key := cmp.Or(r.ValuesKey, "values.yaml")
	text, found := data[key]
	switch {
	case err != nil || data == nil || !found && r.Optional:
		return given, err
	case !found:
		return given, fmt.Errorf("helm.valuesFrom: %s %s has no key %s; name another as valuesKey", r.Kind, r.Name, key)
	case r.TargetPath == "":
		given.values, err = l.decodeValues(fmt.Sprintf("helm.valuesFrom: %s %s, key %s", r.Kind, r.Name, key), []byte(text), nil)
	default:
		given = givenValues{values: map[string]any{}, path: r.TargetPath, text: text}
		err = given.setIn(given.values)
	}
	if r.Kind == "Secret" {
		l.notes.secrets.AddLeaves(given.values)
	}
	return given, err
}
