package fields

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// DropDefaults removes from an object's spec what nobody owns, which is what the server has filled in.
// It removes nothing unless all of the ownership is known in the object's own API version.
func DropDefaults(content map[string]any, entries []metav1.ManagedFieldsEntry) {
	owned := fieldpath.NewSet()
	for _, entry := range entries {
		if entry.APIVersion != content["apiVersion"] {
			return
		}
		owned = owned.Union(setOf(entry))
	}
	// The server notes no owner for a scale if the field had none before.
	replicas := fieldpath.MakePathOrDie("spec", "replicas")
	if size, _ := find(content, replicas); size != nil && size != int64(1) {
		owned.Insert(replicas)
	}
	dropUnowned(content["spec"], withParents(owned).WithPrefix(fieldpath.FieldNameElement("spec")))
}

func dropUnowned(node any, owned *fieldpath.Set) {
	if owned.Empty() {
		return // it is owned whole
	}
	switch node := node.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(name string, _ any) bool { return !owned.Members.Has(fieldpath.FieldNameElement(name)) })
		for name, value := range node {
			dropUnowned(value, owned.WithPrefix(fieldpath.FieldNameElement(name)))
		}
	case []any:
		for _, key := range slices.Collect(owned.Members.All()) {
			if i := indexOf(node, key); i >= 0 {
				dropUnowned(node[i], owned.WithPrefix(key))
			}
		}
	}
}
