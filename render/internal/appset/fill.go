package appset

import (
	"fmt"
	"maps"
	"slices"
)

// filler returns what a string becomes. It is given the path of the string's field.
type filler func(at, text string) (string, error)

// fillStrings returns a copy of a value in which every string and every map
// key is filled. Like Argo CD, it drops the fields that are null.
func fillStrings[T any](at string, value T, fill filler) (T, error) {
	tree, err := convert[any](value)
	if err != nil {
		return value, err
	}
	tree, err = fill.node(at, tree)
	if err != nil {
		return value, err
	}
	return convert[T](tree)
}

func (fill filler) node(at string, node any) (any, error) {
	switch node := node.(type) {
	case string:
		return fill(at, node)
	case map[string]any:
		return fill.fields(at, node)
	case []any:
		for i, item := range node {
			filled, err := fill.node(fmt.Sprintf("%s[%d]", at, i), item)
			if err != nil {
				return nil, err
			}
			node[i] = filled
		}
	}
	return node, nil
}

func (fill filler) fields(at string, fields map[string]any) (map[string]any, error) {
	result := make(map[string]any, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key] == nil {
			continue
		}
		name, err := fill(at+"."+key, key)
		if err != nil {
			return nil, err
		}
		result[name], err = fill.node(at+"."+key, fields[key])
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}
