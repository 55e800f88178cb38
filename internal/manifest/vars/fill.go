package vars

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	fieldtypes "k8s.io/apimachinery/third_party/forked/golang/json"
)

// Typed comes before a reference that was written without quotes, and is to be a number or a boolean.
const Typed = "\ue026"

// ReadsTyped reports whether text starts with a reference, and reads as a number or a boolean once it is expanded.
func ReadsTyped(text string, lookup Lookup) bool {
	expanded, err := Expand(text, lookup)
	return strings.HasPrefix(text, Mark) && err == nil && scalar(expanded) != expanded
}

// HasType reports whether a Go type says what the field at a path is.
func HasType(schema reflect.Type, path []string) bool {
	for _, key := range path {
		schema = child(pointee(schema), key)
	}
	return isKnown(pointee(schema))
}

func isKnown(schema reflect.Type) bool { return schema != nil && schema.Kind() != reflect.Interface }

func pointee(schema reflect.Type) reflect.Type {
	for schema != nil && schema.Kind() == reflect.Pointer {
		schema = schema.Elem()
	}
	return schema
}

// Filler expands every string in a document.
type Filler struct {
	Lookup Lookup
	// Decided, if set, is told of each reference whose type follows from how it was written, with the nearest key above it.
	Decided func(key, text string, typed bool)
	// Lenient leaves a value with an undefined variable as it is.
	Lenient bool
}

// FieldError says in which field a reference could not be expanded.
type FieldError struct {
	Path []string
	Err  error
}

func (e *FieldError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Fill changes a document in place. A value becomes a number or a boolean where
// its field in the Go type schema is one. Where schema is nil or does not say,
// it does so if it starts with Typed.
func (f Filler) Fill(document map[string]any, schema reflect.Type) error {
	_, err := f.fill("", document, schema)
	return err
}

func (f Filler) fill(key string, node any, schema reflect.Type) (any, error) {
	schema = pointee(schema)
	switch node := node.(type) {
	case string:
		return f.text(key, node, schema)
	case []any:
		for i, item := range node {
			var err error
			node[i], err = f.fill(key, item, child(schema, ""))
			if err != nil {
				return nil, within(strconv.Itoa(i), err)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			plain, err := Expand(key, func(string) (string, error) { return "", errKey })
			value := node[key]
			if err == nil {
				value, err = f.fill(key, value, child(schema, key))
			}
			if err != nil {
				return nil, within(key, err)
			}
			delete(node, key)
			node[plain] = value
		}
	}
	return node, nil
}

var errKey = errors.New("a variable can stand only in a value, not in a key")

func within(key string, err error) error {
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{append([]string{key}, inner.Path...), inner.Err}
	}
	return &FieldError{[]string{key}, err}
}

func child(schema reflect.Type, key string) reflect.Type {
	switch {
	case schema == nil:
		return nil
	case schema.Kind() == reflect.Map || schema.Kind() == reflect.Slice:
		return schema.Elem()
	}
	field, _, _, _ := fieldtypes.LookupPatchMetadataForStruct(schema, key) // it is nil for an unknown field
	return field
}

func (f Filler) text(key, text string, schema reflect.Type) (any, error) {
	typed := strings.HasPrefix(text, Typed)
	text = strings.ReplaceAll(text, Typed, "")
	if !strings.Contains(text, Mark) {
		return text, nil
	}
	expanded, err := Expand(text, f.Lookup)
	if _, undefined := errors.AsType[UndefinedError](err); undefined && f.Lenient {
		return text, nil
	}
	switch {
	case isKnown(schema):
		typed = schema.Kind() <= reflect.Float64 || schema == reflect.TypeFor[intstr.IntOrString]()
	case f.Decided != nil && scalar(expanded) != expanded:
		f.Decided(key, text, typed)
	}
	if !typed {
		return expanded, err
	}
	return scalar(expanded), err
}

// scalar reads only what would be written back the same, so that 1.10 and 007 stay text.
func scalar(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && fmt.Sprint(n) == text {
		return n
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(n, 'f', -1, 64) == text {
		return n
	}
	if text == "true" || text == "false" {
		return text == "true"
	}
	return text
}
