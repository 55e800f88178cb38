package appset

import (
	"fmt"
	"maps"
	"strconv"
)

// parameters fill the template of one Application. They are nested for Go
// templates, and otherwise have dotted names.
//
// Labels, annotations and values are of type map[string]string, as in Argo CD.
// A template can tell: index gives "" for a key that such a map lacks.
type parameters = map[string]any

// flatten gives each leaf as text, under its dotted name.
func flatten(set parameters) parameters {
	flat := parameters{}
	for name, value := range set {
		addLeaves(flat, name, value)
	}
	return flat
}

func addLeaves(flat parameters, name string, value any) {
	if fields, isMap := asMap(value); isMap {
		for key, field := range fields {
			addLeaves(flat, name+"."+key, field)
		}
		return
	}
	items, isList := value.([]any)
	if !isList {
		flat[name] = fmt.Sprint(value)
	}
	for i, item := range items {
		addLeaves(flat, name+"."+strconv.Itoa(i), item)
	}
}

func asMap(value any) (map[string]any, bool) {
	texts, isTexts := value.(map[string]string)
	if !isTexts {
		fields, isMap := value.(map[string]any)
		return fields, isMap
	}
	fields := make(map[string]any, len(texts))
	for key, text := range texts {
		fields[key] = text
	}
	return fields, true
}

// union returns a new map, in which over wins.
func union[V any](base, over map[string]V) map[string]V {
	result := make(map[string]V, len(base)+len(over))
	maps.Copy(result, base)
	maps.Copy(result, over)
	return result
}

// overlay is a union that also merges the maps that both sides have.
func overlay(base, over parameters) parameters {
	result := union(base, over)
	for name, value := range over {
		lowerTexts, lowerIsTexts := base[name].(map[string]string)
		upperTexts, upperIsTexts := value.(map[string]string)
		if lowerIsTexts && upperIsTexts {
			result[name] = union(lowerTexts, upperTexts)
			continue
		}
		lower, lowerIsMap := asMap(base[name])
		upper, upperIsMap := asMap(value)
		if lowerIsMap && upperIsMap {
			result[name] = overlay(lower, upper)
		}
	}
	return result
}
