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
)

// guarding matches the fields whose absence gives more rights, or another cluster.
var guarding = regexp.MustCompile(`\.(serviceAccount|kubeconfig|kubeconfigSecret|context|knownHostsFile)$`)

// vast matches a quantity whose exponent would keep its parser busy for hours.
var vast = regexp.MustCompile(`[eE][-+]?\d{3}`)

const notKnown = "is not a known field; check its spelling and indentation"

// conform returns a value without the parts that do not fit a type, and reports
// each of those. A decoder would stop at the first.
func conform(value any, t reflect.Type, path string, report func(field, text string)) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case value == nil && (t.Kind() == reflect.String || t == reflect.TypeFor[[]string]() || t == reflect.TypeFor[json.RawMessage]()), value == "" && guarding.MatchString(path):
		// A template that lost its value must not drop a service account, signing keys or an App.
		report(path, `has no value; give one, or remove it`)
	case t == reflect.TypeFor[resource.Quantity]() && vast.MatchString(fmt.Sprint(value)):
		report(path, "must be "+describe(t))
		return nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case isMap && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			field := strings.TrimPrefix(path+"."+key, ".")
			if inner, known := fieldType(t, key); known {
				fields[key] = conform(fields[key], inner, field, report)
			} else {
				report(field, notKnown)
				delete(fields, key)
			}
		}
		return fields
	case isList && t.Kind() == reflect.Slice:
		for i := range items {
			items[i] = conform(items[i], t.Elem(), fmt.Sprintf("%s[%d]", path, i), report)
		}
		return items
	}
	encoded, _ := json.Marshal(value) // it was decoded as JSON is
	if value != nil && json.Unmarshal(encoded, reflect.New(t).Interface()) != nil {
		report(path, "must be "+describe(t))
		return nil
	}
	return value
}

func fieldType(t reflect.Type, key string) (reflect.Type, bool) {
	if t.Kind() == reflect.Map {
		return t.Elem(), true
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && name != "-" {
			return field.Type, true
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
	return map[reflect.Kind]string{
		reflect.String: "text; quote it if it looks like something else", reflect.Bool: "true or false", reflect.Float32: "a number",
		reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.Slice: "a list", reflect.Map: "a mapping", reflect.Struct: "a mapping",
	}[t.Kind()]
}
