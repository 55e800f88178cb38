package schemas

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// definition is what a CRD says of its kind.
type definition struct {
	namespaced bool
	// versions has those that are served. The shape is nil where the schema cannot be used.
	versions map[string]*shape
}

// crdSpec has the parts of a CRD that bear on its objects.
type crdSpec struct {
	Group string `json:"group"`
	Names struct {
		Kind string `json:"kind"`
	} `json:"names"`
	Scope                 string `json:"scope"`
	PreserveUnknownFields bool   `json:"preserveUnknownFields"`
	Versions              []struct {
		Name   string `json:"name"`
		Served bool   `json:"served"`
		Schema struct {
			Root json.RawMessage `json:"openAPIV3Schema"`
		} `json:"schema"`
	} `json:"versions"`
}

// Define adds the kind of an apiextensions.k8s.io/v1 CustomResourceDefinition, in place of any earlier
// definition of it. An error says why a schema cannot be used. If the fault is within the schema of
// a version, the kind is defined all the same, and the objects of that version have no faults.
func (s *Set) Define(crd map[string]any) error {
	if crd["apiVersion"] != "apiextensions.k8s.io/v1" || crd["kind"] != "CustomResourceDefinition" {
		return errors.New("only a CustomResourceDefinition of apiextensions.k8s.io/v1 can define a kind")
	}
	var spec crdSpec
	if err := decode("spec", []byte(canonical(crd["spec"])), &spec); err != nil {
		return err
	}
	if spec.Group == "" || spec.Names.Kind == "" || len(spec.Versions) == 0 {
		return errors.New("spec.group, spec.names.kind and spec.versions are all required")
	}
	if spec.Scope != "Namespaced" && spec.Scope != "Cluster" {
		return errors.New("spec.scope must be Namespaced or Cluster")
	}
	defined := definition{namespaced: spec.Scope == "Namespaced", versions: map[string]*shape{}}
	s.defined[schema.GroupKind{Group: spec.Group, Kind: spec.Names.Kind}] = defined
	c := compiler{metadata: s.builtIn.metadata, patterns: map[string]*regexp.Regexp{}}
	for i, version := range spec.Versions {
		if version.Served {
			path := fmt.Sprintf("spec.versions[%d].schema.openAPIV3Schema", i)
			defined.versions[version.Name] = c.root(path, version.Schema.Root, spec.PreserveUnknownFields)
		}
	}
	if len(c.errs) > 0 {
		return c.errs[0]
	}
	return nil
}

func decode(path string, text []byte, into any) error {
	err := kubejson.Unmarshal(text, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("in %s, %s has the wrong type", path, mistyped.Field)
	}
	if err != nil {
		return fmt.Errorf("%s has a value of the wrong type", path)
	}
	return nil
}

// compiler turns the schemas of one CRD into shapes.
type compiler struct {
	metadata *shape
	patterns map[string]*regexp.Regexp
	// unchecked counts the rules that were left out.
	unchecked int
	errs      []error
}

func (c *compiler) root(path string, text []byte, open bool) *shape {
	if len(text) == 0 || string(text) == "null" {
		c.errs = append(c.errs, fmt.Errorf("%s is required", path))
		return nil
	}
	var props apiextensions.JSONSchemaProps
	if err := decode(path, text, &props); err != nil {
		c.errs = append(c.errs, err)
		return nil
	}
	before := len(c.errs)
	root := c.shape(path, &props, open)
	if len(c.errs) > before {
		return nil
	}
	// A schema may narrow the name.
	metadata := *c.metadata
	if declared := root.fields["metadata"]; declared != nil {
		declared.closed = false
		metadata.rules = &rules{allOf: []*shape{declared}}
	}
	makeResource(root, &metadata, open || preserves(&props))
	return root
}

// shape compiles a schema. It is open if it, or one above it, preserves unknown fields. Server-side
// apply then refuses none. Nor does it in a mapping that declares no fields at all.
func (c *compiler) shape(path string, props *apiextensions.JSONSchemaProps, open bool) *shape {
	open = open || preserves(props)
	s := &shape{
		form:     c.form(path, props),
		fields:   make(map[string]*shape, len(props.Properties)),
		closed:   !open && len(props.Properties) > 0 && props.AdditionalProperties == nil,
		required: props.Required,
		unique:   props.XListType != nil && *props.XListType != "atomic",
		fallback: valueOf(props.Default),
		nullable: props.Nullable,
		rules:    c.rules(path, props),
	}
	for _, name := range slices.Sorted(maps.Keys(props.Properties)) {
		field := props.Properties[name]
		s.fields[name] = c.shape(path+".properties."+name, &field, open)
	}
	switch {
	case props.Items != nil && props.Items.Schema != nil:
		s.element = c.shape(path+".items", props.Items.Schema, open)
	case props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil:
		s.element = c.shape(path+".additionalProperties", props.AdditionalProperties.Schema, open)
	}
	for _, name := range props.XListMapKeys {
		s.keys = append(s.keys, listKey{name: name})
	}
	if props.XEmbeddedResource {
		metadata := *c.metadata
		if declared := s.fields["metadata"]; declared != nil {
			metadata.fallback = declared.fallback
		}
		makeResource(s, &metadata, open)
		s.required = slices.Compact(slices.Sorted(slices.Values(append(s.required, "apiVersion", "kind"))))
	}
	return s
}

func preserves(props *apiextensions.JSONSchemaProps) bool {
	return props.XPreserveUnknownFields != nil && *props.XPreserveUnknownFields
}

// makeResource adds the fields that every object has, whether or not its schema declares them.
func makeResource(s, metadata *shape, open bool) {
	for _, name := range []string{"apiVersion", "kind"} {
		if s.fields[name] == nil {
			s.fields[name] = &shape{form: stringForm}
		}
	}
	s.fields["metadata"] = metadata
	s.closed = !open && s.element == nil
}

func (c *compiler) form(path string, props *apiextensions.JSONSchemaProps) form {
	if props.XIntOrString {
		return integerOrStringForm
	}
	switch props.Type {
	case "":
		return anyForm
	case "object":
		return mappingForm
	case "array":
		return listForm
	case "string":
		return stringForm
	case "boolean":
		return booleanForm
	case "integer":
		return integerForm
	case "number":
		return numberForm
	}
	c.errs = append(c.errs, fmt.Errorf("%s.type must be object, array, string, boolean, integer or number", path))
	return anyForm
}

func (c *compiler) rules(path string, props *apiextensions.JSONSchemaProps) *rules {
	r := &rules{
		pattern:          c.pattern(path, props.Pattern),
		characters:       span{props.MinLength, props.MaxLength},
		items:            span{props.MinItems, props.MaxItems},
		fields:           span{props.MinProperties, props.MaxProperties},
		minimum:          props.Minimum,
		maximum:          props.Maximum,
		exclusiveMinimum: props.ExclusiveMinimum,
		exclusiveMaximum: props.ExclusiveMaximum,
		allOf:            c.alternatives(path+".allOf", props.AllOf),
		anyOf:            c.alternatives(path+".anyOf", props.AnyOf),
	}
	for _, allowed := range props.Enum {
		r.enum = append(r.enum, canonical(valueOf(&allowed)))
	}
	before := c.unchecked
	r.oneOf = c.alternatives(path+".oneOf", props.OneOf)
	if props.Not != nil {
		r.not = c.shape(path+".not", props.Not, true)
	}
	r.lax = c.unchecked > before

	// The server allows for rounding in the multiples of a fraction.
	if props.MultipleOf != nil && *props.MultipleOf == math.Trunc(*props.MultipleOf) {
		r.multipleOf = *props.MultipleOf
	}
	if props.Format != "" || (props.MultipleOf != nil && r.multipleOf == 0) {
		c.unchecked++
	}
	return r
}

func (c *compiler) alternatives(path string, list []apiextensions.JSONSchemaProps) (shapes []*shape) {
	for i := range list {
		shapes = append(shapes, c.shape(fmt.Sprintf("%s[%d]", path, i), &list[i], true))
	}
	return shapes
}

func (c *compiler) pattern(path, text string) *regexp.Regexp {
	if text == "" || c.patterns[text] != nil {
		return c.patterns[text]
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		c.errs = append(c.errs, fmt.Errorf("%s.pattern must be in Go's syntax: %w", path, err))
	}
	c.patterns[text] = pattern
	return pattern
}

func valueOf(raw *apiextensions.JSON) (value any) {
	if raw != nil {
		_ = kubejson.Unmarshal(raw.Raw, &value) // it is valid, or empty for a null
	}
	return value
}
