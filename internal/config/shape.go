package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

// guarding matches the fields whose absence gives more rights, or another cluster.
var guarding = regexp.MustCompile(`\.(serviceAccount|kubeconfig|kubeconfigSecret|context|knownHostsFile)$`)

// vast matches a quantity whose exponent would keep its parser busy for hours.
var vast = regexp.MustCompile(`[eE][-+]?\d{3}`)

const notKnown = "is not a known field; check its spelling and indentation"

// conform returns a value without the parts that do not fit a type, and an error
// for each of those. A decoder would stop at the first. A mapping or list is changed in place.
func conform(value any, t reflect.Type, path *field.Path) (any, field.ErrorList) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case lostItsValue(value, t, path):
		return value, field.ErrorList{invalid.At(path, "has no value; give one, or remove it")}
	case t == reflect.TypeFor[resource.Quantity]() && vast.MatchString(fmt.Sprint(value)):
		return nil, field.ErrorList{invalid.At(path, "must be %s", describe(t))}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		// It has a form of its own, which only its decoder can judge.
	case isMap && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return fields, conformFields(fields, t, path)
	case isList && t.Kind() == reflect.Slice:
		return items, conformItems(items, t, path)
	}
	if value == nil {
		return nil, nil
	}
	encoded, _ := json.Marshal(value) // it was decoded as JSON is
	if err := json.Unmarshal(encoded, reflect.New(t).Interface()); err != nil {
		return nil, field.ErrorList{invalid.At(path, "must be %s", describe(t))}
	}
	return value, nil
}

// lostItsValue finds what a template leaves when a value is missing. That must
// not drop a service account, signing keys or an App.
func lostItsValue(value any, t reflect.Type, path *field.Path) bool {
	if value == nil {
		return t.Kind() == reflect.String || t == reflect.TypeFor[[]string]() || t == reflect.TypeFor[json.RawMessage]()
	}
	return value == "" && guarding.MatchString(path.String())
}

func conformFields(fields map[string]any, t reflect.Type, path *field.Path) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		inner, known := fieldType(t, key)
		if !known {
			errs = append(errs, invalid.At(path.Child(key), notKnown))
			delete(fields, key)
			continue
		}
		kept, found := conform(fields[key], inner, path.Child(key))
		fields[key] = kept
		errs = append(errs, found...)
	}
	return errs
}

func conformItems(items []any, t reflect.Type, path *field.Path) (errs field.ErrorList) {
	for i, item := range items {
		kept, found := conform(item, t.Elem(), path.Index(i))
		items[i] = kept
		errs = append(errs, found...)
	}
	return errs
}

func fieldType(t reflect.Type, key string) (reflect.Type, bool) {
	if t.Kind() == reflect.Map {
		return t.Elem(), true
	}
	for member := range t.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == key && name != "-" {
			return member.Type, true
		}
	}
	return nil, false
}

func describe(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[metav1.Duration]():
		return "a duration such as 30s or 5m; the largest unit is h"
	case reflect.TypeFor[resource.Quantity]():
		return "a size such as 512Mi, or a number"
	}
	switch t.Kind() {
	case reflect.String:
		return "text; quote it if it looks like something else"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32:
		return "a number"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	}
	return ""
}
