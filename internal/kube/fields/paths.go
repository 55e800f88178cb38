package fields

import (
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// descend returns what one step of a path leads to, and its name in a JSON pointer.
func descend(node any, step fieldpath.PathElement) (child any, name string, found bool) {
	if step.FieldName != nil {
		fields, _ := node.(map[string]any)
		child, found = fields[*step.FieldName]
		return child, *step.FieldName, found
	}
	list, _ := node.([]any)
	i := indexOf(list, step)
	if i < 0 {
		return nil, "", false
	}
	return list[i], strconv.Itoa(i), true
}

// find returns what is at a path.
func find(node any, path fieldpath.Path) (_ any, found bool) {
	for _, step := range path {
		node, _, found = descend(node, step)
		if !found {
			return nil, false
		}
	}
	return node, true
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
		i := indexOf(node, step)
		if i >= 0 && len(rest) == 0 {
			return slices.Delete(node, i, i+1)
		}
		if i >= 0 {
			node[i] = remove(node[i], rest)
		}
	}
	return node
}

func indexOf(list []any, step fieldpath.PathElement) int {
	return slices.IndexFunc(list, func(item any) bool { return selects(step, item) })
}

func selects(step fieldpath.PathElement, item any) bool {
	if step.Value != nil {
		return value.Equals(*step.Value, value.NewValueInterface(item))
	}
	fields, _ := item.(map[string]any)
	return step.Key != nil && !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		given := fields[key.Name]
		if given == nil && key.Name == "protocol" {
			given = "TCP" // a manifest may leave this key of a port to its default
		}
		return !value.Equals(key.Value, value.NewValueInterface(given))
	})
}

// isKey reports whether a path leads to a field that says which item of a list it is in.
func isKey(path fieldpath.Path) bool {
	if len(path) < 2 {
		return false
	}
	item, field := path[len(path)-2], path[len(path)-1]
	return item.Key != nil && field.FieldName != nil &&
		slices.ContainsFunc(*item.Key, func(key value.Field) bool { return key.Name == *field.FieldName })
}

// withParents returns a set with all that lies above its paths.
func withParents(set *fieldpath.Set) *fieldpath.Set {
	all := fieldpath.NewSet()
	for path := range set.All() {
		for length := range path {
			all.Insert(path[:length+1].Copy())
		}
	}
	return all
}

// isUnder reports whether a path leads to what the steps of a JSON pointer name in an object, or below that.
func isUnder(node any, path fieldpath.Path, steps []string) bool {
	if len(path) < len(steps) {
		return false
	}
	for i, step := range steps {
		child, name, found := descend(node, path[i])
		isAnyItem := step == "*" && path[i].FieldName == nil
		if !found || name != step && !isAnyItem {
			return false
		}
		node = child
	}
	return true
}
