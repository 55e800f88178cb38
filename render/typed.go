package render

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

// Variables are put in after kustomize and the patches, which lose how a reference was written. So one that
// has no quotes, and that will be a number or a boolean only for that reason, carries vars.Typed until then.
// No other does, since the mark would keep it from matching a name or a merge key.

// writtenAs is a reference with the nearest key above it, by which the first edition told whether it had quotes.
type writtenAs struct{ key, text string }

// markTyped marks the references of a manifest or a patch, and returns those that it has marked.
func (v *variables) markTyped(document manifest.Document) []manifest.Bare {
	if v == nil || len(document.Bare) == 0 {
		return nil
	}
	if operations, isJSONPatch := document.Value.([]any); isJSONPatch {
		return v.mark(operations, document.Bare, func(path []string) bool { return setsValue(operations, path) || isSourceValue(operations, path) })
	}
	fields, _ := document.Value.(map[string]any)
	u := unstructured.Unstructured{Object: fields}
	// What configures kustomize is no object.
	if u.GetKind() == "" || isPlugin(document) {
		return v.mark(fields, document.Bare, func(path []string) bool { return isSourceValue(fields, path) })
	}
	schema := schemaOf(Object{GroupVersionKind: u.GroupVersionKind()})
	if u.GetKind() == service.Kind {
		schema = reflect.TypeFor[service.Definition]()
	}
	return v.mark(fields, document.Bare, func(path []string) bool { return !vars.HasType(schema, path) })
}

// setsValue reports whether a path in a JSON patch leads to a value that it sets, and that need not be text.
// The data of a generated ConfigMap or Secret must not be marked, as its name follows from that.
func setsValue(operations []any, path []string) bool {
	i, _ := strconv.Atoi(path[0]) // it is a place in this list
	operation, _ := operations[i].(map[string]any)
	target, _ := operation["path"].(string)
	steps := strings.Split(target, "/")
	isData := len(steps) > 1 && (steps[1] == "data" || steps[1] == "stringData") && len(steps)+len(path) <= 5
	return len(path) > 1 && path[1] == "value" && operation["op"] != nil && !isData && !strings.HasPrefix(target, "/metadata/")
}

// isSourceValue reports whether a path leads to the value of one of kustomize's replacements, which
// goes to some field that need not be text. As in setsValue, that is neither data nor metadata.
func isSourceValue(document any, path []string) bool {
	if len(path) == 0 || path[len(path)-1] != "sourceValue" {
		return false
	}
	var replacement types.Replacement
	encoded, _ := json.Marshal(manifest.At(document, path[:len(path)-1])) // it was decoded as JSON is
	_ = json.Unmarshal(encoded, &replacement)                             // kustomize says what is wrong with it
	mayBeTyped := func(field string) bool {
		top, _, _ := strings.Cut(field, ".")
		return top != "data" && top != "stringData" && top != "metadata"
	}
	return slices.ContainsFunc(replacement.Targets, func(t *types.TargetSelector) bool { return t != nil && slices.ContainsFunc(t.FieldPaths, mayBeTyped) })
}

// dateNews returns a function for the end of some work that the first edition did not do. If that has
// met a reference which had not been met elsewhere, the output rests on the second.
func (v *variables) dateNews() (end func()) {
	if v == nil {
		return func() {}
	}
	before := len(v.unquoted) + len(v.generated)
	return func() { v.notes.usesEdition(2, len(v.unquoted)+len(v.generated) > before) }
}

// markValues marks the references in a chart's values.
func (v *variables) markValues(values map[string]any, bare []manifest.Bare) {
	if v != nil {
		v.mark(values, bare, func([]string) bool { return true })
	}
}

// readsTyped reports whether a reference gives what reads as a number or a boolean.
func (v *variables) readsTyped(text string) bool {
	return v != nil && vars.ReadsTyped(strings.ReplaceAll(text, ownMark, vars.Mark), func(name string) (string, error) {
		if value, defined := v.values[name]; defined {
			return value, nil
		}
		return "", vars.UndefinedError{Name: name}
	})
}

func (v *variables) mark(document any, bare []manifest.Bare, isUntyped func(path []string) bool) (marked []manifest.Bare) {
	for _, value := range bare {
		if len(value.Path) > 0 && v.readsTyped(value.Text) && isUntyped(value.Path) {
			value.Prefix(document, vars.Typed)
			marked = append(marked, value)
			v.unquoted[writtenAs{nearestKey(value.Path), value.Text}] = true
		}
	}
	return marked
}

func nearestKey(path []string) string {
	for _, step := range slices.Backward(path) {
		if _, err := strconv.Atoi(step); err != nil {
			return step
		}
	}
	return ""
}

// noteType is told whether each reference that could have gone either way has become a number or a boolean.
func (v *variables) noteType(key, text string, typed bool) {
	v.notes.usesEdition(2, v.unquoted[writtenAs{key, text}] != typed)
}

// noteBare gives each helm section of a spec those of its values that have no quotes. bare are the whole spec's.
func (s *AppSpec) noteBare(bare []manifest.Bare) {
	note := func(h *Helm, path ...string) {
		if h != nil {
			h.bare = manifest.Under(bare, append(path, "helm", "values")...)
		}
	}
	note(s.Helm)
	note(s.Previews.Helm, "previews")
	for i, override := range s.Overrides {
		note(override.Helm, "overrides", strconv.Itoa(i))
	}
}

// bareWith returns the values that have no quotes once those of o are merged into h's.
func (h *Helm) bareWith(o *Helm) []manifest.Bare {
	isReplaced := func(value manifest.Bare) bool {
		_, found, err := unstructured.NestedFieldNoCopy(o.Values, value.Path...)
		return found || err != nil // it has a list, or a single value, on the way
	}
	return append(slices.DeleteFunc(slices.Clone(h.bare), isReplaced), o.bare...)
}
