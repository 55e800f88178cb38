package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// appValues merges the values of an App's helm section, as JSON.
func (b *build) appValues(ctx context.Context, spec Helm) ([]byte, error) {
	values, err := b.valuesFiles(ctx, b.dir, spec.ValuesFiles...)
	if err != nil {
		return nil, err
	}
	var intoLists []givenValues
	for _, reference := range spec.ValuesFrom {
		given, err := b.valuesFrom(ctx, reference)
		switch {
		case err != nil:
			return nil, err
		case helm.IntoList(given.path):
			intoLists = append(intoLists, given)
		default:
			values = helm.Merge(values, given.values)
		}
	}
	inline, err := b.inlineValues(spec.Values, b.app.bare)
	if err != nil {
		return nil, fmt.Errorf("the App's helm.values: %w", err)
	}
	values = helm.Merge(values, inline)
	b.restsOn(1, len(intoLists) > 0)
	// A merge replaces a list whole, and so an item of one is set last.
	for _, given := range intoLists {
		if err := given.setIn(values); err != nil {
			return nil, err
		}
	}
	return json.Marshal(values)
}

func (b *build) valuesFiles(ctx context.Context, dir string, references ...string) (values map[string]any, err error) {
	for _, reference := range references {
		name, _, err := b.follow(dir, reference)
		if err != nil {
			return nil, fmt.Errorf("a values file of %s: %w", dir, err)
		}
		text, _, err := b.text(ctx, name)
		if err != nil {
			return nil, err
		}
		more, bare, err := decodeValues(name, text)
		if err != nil {
			return nil, err
		}
		if err := b.fillValues(more, bare); err != nil {
			return nil, b.blame(name, err)
		}
		values = helm.Merge(values, more)
	}
	return values, nil
}

func decodeValues(name string, text []byte) (values map[string]any, bare []manifest.Field, err error) {
	documents, err := manifest.DecodeGenerated(name, text)
	for _, document := range documents {
		more, ok := document.Value.(map[string]any)
		if !ok {
			return nil, nil, fmt.Errorf("%s:%d: values must be a mapping", name, document.Line)
		}
		values = helm.Merge(values, more)
		bare = append(bare, document.Bare...)
	}
	return values, bare, err
}

// inlineValues returns a copy of values with the variables in it.
func (b *build) inlineValues(values map[string]any, bare []manifest.Field) (filled map[string]any, err error) {
	encoded, err := json.Marshal(values)
	if err == nil {
		err = kubejson.Unmarshal(encoded, &filled)
	}
	if err != nil {
		return nil, err
	}
	return filled, b.fillValues(filled, bare)
}

func (b *build) fillValues(values map[string]any, bare []manifest.Field) error {
	if b.variables == nil {
		return nil
	}
	lookup := b.lookup(new(bool))
	err := vars.Filler{Bare: bare, Lenient: b.variables.partial, Lookup: func(name string) (string, error) {
		value, err := lookup(name)
		// A template prints a value as it is, and a second line would be YAML.
		if strings.ContainsAny(strings.TrimSuffix(value, "\n"), "\n\r\u0085\u2028\u2029") {
			return "", fmt.Errorf("the variable %s has several lines, which could add keys to the chart's output (use valuesFrom with a targetPath)", name)
		}
		return value, err
	}}.Fill(values, nil)
	if err != nil {
		return fmt.Errorf("%w; %s, or %s", err, defineIt, escapeIt)
	}
	return nil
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

func (b *build) valuesFrom(ctx context.Context, r ValuesReference) (given givenValues, err error) {
	data, err := b.data(ctx, "helm.valuesFrom", r.Reference)
	key := cmp.Or(r.ValuesKey, "values.yaml")
	text, found := data[key]
	switch {
	case err != nil || data == nil || !found && r.Optional:
		return given, err
	case !found:
		return given, fmt.Errorf("helm.valuesFrom: %s %s has no key %s; name another as valuesKey", r.Kind, r.Name, key)
	case r.TargetPath == "":
		given.values, _, err = decodeValues(fmt.Sprintf("helm.valuesFrom: %s %s, key %s", r.Kind, r.Name, key), []byte(text))
	default:
		given = givenValues{values: map[string]any{}, path: r.TargetPath, text: text}
		err = given.setIn(given.values)
	}
	if r.Kind == "Secret" {
		b.secrets.AddLeaves(given.values)
	}
	return given, err
}
