package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

// variables are an App's, from all of their sources. They are nil unless the App has turned them on.
type variables struct {
	notes *notes

	values map[string]string
	// secret holds the names of those that came from a Secret.
	secret map[string]bool
	// partial is true if some of varsFrom was left out.
	partial bool
	// generated holds the values of secretGenerators that have references in them.
	generated map[string]expansion
	// unquoted holds the references that have been marked to become a number or a boolean.
	unquoted map[writtenAs]bool
}

func loadVariables(ctx context.Context, app App, resolver *trackedResolver, cluster *clusterReader, notes *notes) (*variables, error) {
	spec := app.Spec
	if spec.Vars == nil && spec.VarsFrom == nil {
		return nil, nil
	}
	given, _ := consult(ctx, resolver, func(_ context.Context, r Resolver) (map[string]string, error) {
		given := map[string]string{vars.BuiltInPrefix + "CLUSTER": r.Cluster}
		maps.Copy(given, r.Vars)
		return given, nil
	}, printed)
	given[vars.BuiltInPrefix+"APP"] = app.Name
	v := &variables{notes: notes, values: given, secret: map[string]bool{}, generated: map[string]expansion{}, unquoted: map[writtenAs]bool{}}
	for _, reference := range spec.VarsFrom {
		data, err := cluster.data(ctx, "varsFrom", reference)
		if err != nil {
			return nil, err
		}
		for name, value := range data {
			if !strings.HasPrefix(name, vars.BuiltInPrefix) {
				v.values[name] = value
				v.secret[name] = reference.Kind == "Secret"
			}
		}
	}
	for name, value := range spec.Vars {
		v.values[name] = value
		v.secret[name] = false
	}
	v.partial = cluster.unread
	return v, nil
}

// lookup returns the App's variables, and sets exposed when a secret one is used.
func (v *variables) lookup(exposed *bool) vars.Lookup {
	return func(name string) (string, error) {
		value, defined := v.values[name]
		if !defined {
			return "", vars.UndefinedError{Name: name}
		}
		if v.secret[name] {
			*exposed = true
			v.notes.secrets.Add(value)
		}
		return value, nil
	}
}

// substitutes reports whether variables are put into an object.
func (v *variables) substitutes(u *unstructured.Unstructured) bool {
	return v != nil && !marker.NoSubstitution(u)
}

// customObject is all that is known of the schema of a custom kind.
type customObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

func schemaOf(o Object) reflect.Type {
	if known, ok := scheme.Scheme.AllKnownTypes()[o.GroupVersionKind]; ok {
		return known
	}
	return reflect.TypeFor[customObject]()
}

// fill puts the variables into u, the content of d, unless it is exempt.
func (v *variables) fill(d *draft, u unstructured.Unstructured, schema reflect.Type) error {
	if !v.substitutes(&u) {
		return nil
	}
	inName := false
	_, _ = vars.Expand(d.object.Name+d.object.Namespace, v.lookup(&inName)) // Fill reports the error
	if inName {
		return fmt.Errorf("%s: %s %s: a variable from a Secret cannot stand in a name, which is shown everywhere; take it from vars or a ConfigMap", d.origin.position, d.object.Kind, d.object.Name)
	}
	err := vars.Filler{Lookup: v.lookup(&d.origin.exposed), Decided: v.noteType, Lenient: v.partial}.Fill(u.Object, schema)
	if field, ok := errors.AsType[*vars.FieldError](err); ok && (d.object.Kind == "Secret" || d.origin.exposed) {
		// What looks like a name may be a piece of a password.
		value, _, _ := unstructured.NestedString(u.Object, field.Path...)
		if undefined, ok := errors.AsType[vars.UndefinedError](err); ok && value != vars.Mark+undefined.Name+"}" {
			field.Err = errUndefinedWithin
		}
	}
	if err == nil && d.object.Kind == "Secret" {
		err = v.fillGenerated(u.Object, v.lookup(&d.origin.exposed))
	}
	if err != nil {
		return v.notes.errorAt(fmt.Sprintf("%s: %s %s", d.origin.position, d.object.Kind, d.object.Name), fmt.Errorf("%w; %s, %s, or annotate the object %s", err, defineIt, escapeIt, marker.NoSubstitutionMark))
	}
	return nil
}

var errUndefinedWithin = errors.New("a variable in it is not defined")

// The remedies for a reference that cannot be expanded.
const (
	defineIt = "define it in the App's vars"
	escapeIt = "write $${ for a plain ${"
)

// protect keeps the draft, which is u, from the substitution that is still to come.
func (v *variables) protect(d *draft, u *unstructured.Unstructured) {
	if v.substitutes(u) {
		d.object.JSON = []byte(vars.Escape(string(d.object.JSON)))
	}
}

func (v *variables) fillValues(values map[string]any) error {
	if v == nil {
		return nil
	}
	lookup := v.lookup(new(bool))
	err := vars.Filler{Decided: v.noteType, Lenient: v.partial, Lookup: func(name string) (string, error) {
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

func (v *variables) fillText(d *draft, name string, content []byte) ([]byte, error) {
	text, err := vars.Expand(string(content), v.lookup(&d.origin.exposed))
	if _, undefined := errors.AsType[vars.UndefinedError](err); undefined && v.partial {
		return content, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s, or %s", name, err, defineIt, escapeIt)
	}
	return []byte(text), nil
}

// substituter has the last steps of a build, which put the variables into the drafts.
type substituter struct {
	variables *variables
	drafts    *drafts
	notes     *notes
}

// substitute puts the variables into every draft.
func (s *substituter) substitute(context.Context) error {
	if s.variables == nil {
		return nil
	}
	for _, d := range s.drafts.redo() {
		if bytes.Contains(d.object.JSON, []byte(vars.Mark)) || d.object.Kind == "Secret" && len(s.variables.generated) > 0 {
			u := d.content()
			err := s.variables.fill(&d, u, schemaOf(d.object))
			if err == nil {
				d, err = d.with(u)
			}
			if err != nil {
				return err
			}
		}
		if err := s.drafts.keep(d); err != nil {
			return err
		}
	}
	return nil
}

// unshield gives the charts' own references back once the variables are in, and takes the marks off those of exempt objects.
func (s *substituter) unshield(context.Context) (err error) {
	if s.variables == nil {
		return nil
	}
	for i, d := range s.drafts.all {
		unmarked := bytes.ReplaceAll(d.object.JSON, []byte(vars.Typed), nil)
		plain := vars.Unshield(unmarked)
		if bytes.Equal(plain, d.object.JSON) {
			continue
		}
		d.object.JSON = plain
		s.notes.usesEdition(1, !bytes.Equal(plain, unmarked))
		s.drafts.all[i], err = d.with(d.content())
		if err != nil {
			return err
		}
	}
	return nil
}
