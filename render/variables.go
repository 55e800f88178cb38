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

// variables are an App's, from all of their sources.
type variables struct {
	values map[string]string
	// secret holds the names of those that came from a Secret.
	secret map[string]bool
	// partial is true if some of varsFrom was left out.
	partial bool
	// generated holds the values of secretGenerators that have references in them.
	generated map[string]expansion
}

func (b *build) loadVariables(ctx context.Context) error {
	spec := b.app.Spec
	if spec.Vars == nil && spec.VarsFrom == nil {
		return nil
	}
	given, _ := consult(ctx, b, func(_ context.Context, r Resolver) (map[string]string, error) {
		given := map[string]string{vars.BuiltInPrefix + "CLUSTER": r.Cluster}
		maps.Copy(given, r.Vars)
		return given, nil
	}, printed)
	given[vars.BuiltInPrefix+"APP"] = b.app.Name
	v := &variables{values: given, secret: map[string]bool{}, generated: map[string]expansion{}}
	for _, reference := range spec.VarsFrom {
		data, err := b.data(ctx, "varsFrom", reference)
		if err != nil {
			return err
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
	b.variables = v
	v.partial = b.unread || b.trace.lenient()
	return nil
}

// lookup returns the App's variables, and sets exposed when a secret one is used.
func (b *build) lookup(exposed *bool) vars.Lookup {
	return func(name string) (string, error) {
		value, defined := b.variables.values[name]
		if !defined {
			return "", vars.UndefinedError{Name: name}
		}
		if b.variables.secret[name] {
			*exposed = true
			b.secrets.Add(value)
		}
		return value, nil
	}
}

// substitutes reports whether variables are put into an object.
func (b *build) substitutes(u *unstructured.Unstructured) bool {
	return b.variables != nil && !marker.NoSubstitution(u)
}

// substitute puts the variables into every draft.
func (b *build) substitute(context.Context) error {
	if b.variables == nil {
		return nil
	}
	for _, d := range b.redo() {
		if bytes.Contains(d.JSON, []byte(vars.Mark)) || d.Kind == "Secret" && len(b.variables.generated) > 0 {
			u := d.content()
			err := b.fill(&d, u, schemaOf(d.Object))
			if err == nil {
				d, err = d.with(u)
			}
			if err != nil {
				return err
			}
		}
		if err := b.keep(d); err != nil {
			return err
		}
	}
	return nil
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
func (b *build) fill(d *draft, u unstructured.Unstructured, schema reflect.Type) error {
	if !b.substitutes(&u) {
		return nil
	}
	inName := false
	_, _ = vars.Expand(d.Name+d.Namespace, b.lookup(&inName)) // Fill reports the error
	if inName {
		return fmt.Errorf("%s: %s %s: a variable from a Secret cannot stand in a name, which is shown everywhere; take it from vars or a ConfigMap", d.position, d.Kind, d.Name)
	}
	err := vars.Filler{Lookup: b.lookup(&d.exposed), Bare: d.bare, Lenient: b.variables.partial}.Fill(u.Object, schema)
	if field, ok := errors.AsType[*vars.FieldError](err); ok && (d.Kind == "Secret" || d.exposed) {
		// What looks like a name may be a piece of a password.
		value, _, _ := unstructured.NestedString(u.Object, field.Path...)
		if undefined, ok := errors.AsType[vars.UndefinedError](err); ok && value != vars.Mark+undefined.Name+"}" {
			field.Err = errUndefinedWithin
		}
	}
	if err == nil && d.Kind == "Secret" {
		err = b.fillGenerated(u.Object, b.lookup(&d.exposed))
	}
	if err != nil {
		return b.blame(fmt.Sprintf("%s: %s %s", d.position, d.Kind, d.Name), fmt.Errorf("%w; %s, %s, or annotate the object %s", err, defineIt, escapeIt, marker.NoSubstitutionMark))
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
func (b *build) protect(d *draft, u *unstructured.Unstructured) {
	if b.substitutes(u) {
		d.JSON = []byte(vars.Escape(string(d.JSON)))
	}
}
