package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// StripTakenOver removes from the result of a dry-run apply what the apply
// would have removed after TakeOver, which a dry run cannot chain. before is
// the metadata of the live object, and meta that of the result.
func StripTakenOver(content map[string]any, before, meta *metav1.ObjectMeta, adopt bool) {
	kind, _ := content["kind"].(string)
	ownership := Read(kind, before)
	taken := fieldpath.NewSet()
	kept := fieldpath.NewSet()
	for _, entry := range meta.ManagedFields {
		set := setOf(entry)
		if isEdit(entry) || adopt && isTool(entry) {
			taken = taken.Union(ownership.takeable(entry))
			set = set.Difference(ownership.takeable(entry))
		}
		for path := range set.All() {
			for length := range path {
				kept.Insert(path[:length+1].Copy())
			}
		}
	}
	for path := range taken.Difference(kept).All() {
		remove(content, path)
	}
}

// remove returns node without what is at path.
func remove(node any, path fieldpath.Path) any {
	step, rest := path[0], path[1:]
	switch node := node.(type) {
	case map[string]any:
		if step.FieldName == nil {
			break
		}
		if child, ok := node[*step.FieldName]; ok && len(rest) > 0 {
			node[*step.FieldName] = remove(child, rest)
		} else {
			delete(node, *step.FieldName)
		}
	case []any:
		i := slices.IndexFunc(node, func(item any) bool { return selects(step, item) })
		if i >= 0 && len(rest) == 0 {
			return slices.Delete(node, i, i+1)
		}
		if i >= 0 {
			node[i] = remove(node[i], rest)
		}
	}
	return node
}

func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		return !value.Equals(key.Value, value.NewValueInterface(fields[key.Name]))
	})
}
