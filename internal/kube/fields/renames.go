package fields

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Reclaim returns managedFields in which trimtab's entry is in the version of live, and owns what came from a manifest
// that was applied in another. Where the conversion has renamed a field, only its value tells which it is. So
// fields with no owner are taken if the manifest accounts for all that have their value, and in doubt they stay.
func Reclaim(entries []metav1.ManagedFieldsEntry, applied, live map[string]any) []metav1.ManagedFieldsEntry {
	i := slices.IndexFunc(entries, isOurs)
	if i < 0 {
		return entries
	}
	renamed := map[string]int{}
	visitContent(applied, func(path fieldpath.Path, value string) {
		if _, exists := find(live, path); !exists {
			renamed[value]++
		}
	})
	owned := fieldpath.NewSet()
	for _, entry := range entries {
		owned = owned.Union(withParents(setOf(entry)))
	}
	ours := setOf(entries[i])
	unowned := map[string][]fieldpath.Path{}
	visitContent(live, func(path fieldpath.Path, value string) {
		switch declared, isDeclared := find(applied, path); {
		case isDeclared && encoded(declared) == value && !owned.Has(path):
			ours.Insert(path)
		case !isDeclared && (!owned.Has(path) || ours.Has(path)):
			unowned[value] = append(unowned[value], path)
		}
	})
	for value, paths := range unowned {
		if len(paths) <= renamed[value] {
			ours = ours.Union(fieldpath.NewSet(paths...))
		}
	}
	reclaimed := slices.Clone(entries)
	reclaimed[i] = withSet(entries[i], ours)
	reclaimed[i].APIVersion, _ = live["apiVersion"].(string)
	return reclaimed
}

// visitContent visits the values of an object that a conversion may rename. A list counts as one.
func visitContent(object map[string]any, visit func(path fieldpath.Path, value string)) {
	var walk func(fieldpath.Path, any)
	walk = func(path fieldpath.Path, node any) {
		members, _ := node.(map[string]any)
		if len(members) == 0 {
			visit(path, encoded(node))
		}
		for name, member := range members {
			walk(append(path.Copy(), fieldpath.FieldNameElement(name)), member)
		}
	}
	for name, member := range object {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, name) {
			walk(fieldpath.MakePathOrDie(name), member)
		}
	}
}

func encoded(value any) string {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return string(text)
}
