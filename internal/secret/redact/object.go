package redact

import (
	"fmt"
)

// AddLeaves adds every text and number of a document.
func (v *Values) AddLeaves(document map[string]any) {
	rewrite(document, func(leaf any) any {
		v.Add(fmt.Sprint(leaf))
		return leaf
	})
}

// In reports whether an object has any of the values.
func (v *Values) In(object map[string]any) (found bool) {
	rewriteObject(object, func(leaf any) any {
		found = found || v.leaf(leaf) != leaf
		return leaf
	})
	return found
}

// CleanObject masks the values in an object, in place.
func (v *Values) CleanObject(object map[string]any) {
	rewriteObject(object, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return v.Clean(text)
		}
		return leaf
	})
}

func (v *Values) leaf(leaf any) any {
	text := fmt.Sprint(leaf)
	if v.whole[text] {
		return Mask
	}
	if cleaned := v.Clean(text); cleaned != text {
		return cleaned
	}
	return leaf
}

// rewriteObject spares what says which object it is, which cannot be kept secret.
func rewriteObject(object map[string]any, change func(leaf any) any) {
	for field, node := range object {
		if metadata, ok := node.(map[string]any); ok && field == "metadata" {
			for field, child := range metadata {
				if field != "name" && field != "namespace" {
					metadata[field] = rewrite(child, change)
				}
			}
		} else if field != "apiVersion" && field != "kind" {
			object[field] = rewrite(node, change)
		}
	}
}

func rewrite(node any, change func(leaf any) any) any {
	switch node := node.(type) {
	case nil, bool:
	case map[string]any:
		for key, child := range node {
			node[key] = rewrite(child, change)
		}
	case []any:
		for i, item := range node {
			node[i] = rewrite(item, change)
		}
	default:
		return change(node)
	}
	return node
}
