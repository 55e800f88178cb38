package fields

import (
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Mend is for an apply that fails although the manifest is valid, because the
// server merges it with something live: a defaulted rollingUpdate beside type
// Recreate, or an edited port beside the declared one. For each field that the
// server complained of, it replaces the enclosing part of live with the
// manifest's. It reports whether that changed anything.
func Mend(live, desired map[string]any, complaints []string) (changed bool) {
	for _, field := range complaints {
		path := strings.FieldsFunc(field, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
		// Replacing a whole spec would remove what controllers have set.
		switch {
		case len(path) == 0 || path[0] == "metadata":
		case len(path) > 1:
			changed = mend(live[path[0]], desired[path[0]], path[1:]) || changed
		case isEmptyMap(desired[path[0]]):
			changed = mend(live, desired, path) || changed // the server makes a null of it only if nobody else has a field there
		}
	}
	return changed
}

// mend replaces a field of live: the one that path starts with, or one below it.
func mend(liveNode, desiredNode any, path []string) bool {
	live, _ := liveNode.(map[string]any)
	desired, _ := desiredNode.(map[string]any)
	if live == nil || desired == nil {
		return false
	}
	key, rest := path[0], path[1:]
	switch wanted := desired[key].(type) {
	case map[string]any:
		if len(rest) > 1 || len(rest) == 1 && isEmptyMap(wanted[rest[0]]) {
			return mend(live[key], wanted, rest)
		}
	case []any:
		// The server counts items in the merged list, which starts as the manifest's.
		if i, err := strconv.Atoi(first(rest)); err == nil && len(rest) > 2 && i >= 0 && i < len(wanted) {
			list, _ := live[key].([]any)
			return mend(counterpart(wanted[i], i, list), wanted[i], rest[1:])
		}
	}
	// A complaint about a plain value is about the manifest. One about an
	// emptied map is about the null that the server makes of it.
	if len(rest) == 0 && !isEmptyMap(desired[key]) || reflect.DeepEqual(live[key], desired[key]) {
		return false
	}
	live[key] = runtime.DeepCopyJSONValue(desired[key])
	if live[key] == nil {
		delete(live, key)
	}
	return true
}

func isEmptyMap(node any) bool {
	fields, ok := node.(map[string]any)
	return ok && len(fields) == 0
}

func first(path []string) string {
	if len(path) == 0 {
		return ""
	}
	return path[0]
}

// Nulled reports whether an apply has left null where the manifest has an
// empty map. The server does that when the apply removes the map's last field
// and the schema allows null; applying again gives the empty map.
func Nulled(desired, result any) bool {
	switch desired := desired.(type) {
	case map[string]any:
		fields, _ := result.(map[string]any)
		for key, wanted := range desired {
			if got, present := fields[key]; present && (got == nil && isEmptyMap(wanted) || Nulled(wanted, got)) {
				return true
			}
		}
	case []any:
		list, _ := result.([]any)
		for i, item := range desired {
			if Nulled(item, counterpart(item, i, list)) {
				return true
			}
		}
	}
	return false
}
