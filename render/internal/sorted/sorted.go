// Package sorted has the template functions keys and values in an order that stays the same. That of sprig's is random.
package sorted

import (
	"maps"
	"slices"
)

// Keys returns those of each mapping in turn.
func Keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

// Values returns a mapping's, in the order of its keys.
func Values(dict map[string]any) []any {
	values := []any{}
	for _, key := range Keys(dict) {
		values = append(values, dict[key])
	}
	return values
}
