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

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// Filler expands every string in a document.
type Filler struct {
	Lookup Lookup
	// Bare are the references that were written without quotes.
	Bare []manifest.Field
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
// it does so if it was bare and reads as one.
func (f Filler) Fill(document map[string]any, schema reflect.Type) error {
	_, err := f.fill("", document, schema)
	return err
}

func (f Filler) fill(key string, node any, schema reflect.Type) (any, error) {
	for schema != nil && schema.Kind() == reflect.Pointer {
		schema = schema.Elem()
	}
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
	if !strings.Contains(text, Mark) {
		return text, nil
	}
	expanded, err := Expand(text, f.Lookup)
	if _, undefined := errors.AsType[UndefinedError](err); undefined && f.Lenient {
		return text, nil
	}
	typed := slices.Contains(f.Bare, manifest.Field{Key: key, Text: text})
	if schema != nil && schema.Kind() != reflect.Interface {
		typed = schema.Kind() <= reflect.Float64 || schema == reflect.TypeFor[intstr.IntOrString]()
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
