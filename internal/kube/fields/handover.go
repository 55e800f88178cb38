package fields

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// HandOver returns managedFields in which another manager has applied all that trimtab has written.
func HandOver(entries []metav1.ManagedFieldsEntry, to string) ([]metav1.ManagedFieldsEntry, error) {
	isOurs := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == marker.FieldManager && entry.Subresource == ""
	}
	first := slices.IndexFunc(entries, isOurs)
	if first < 0 {
		return entries, nil
	}
	heir := entries[first]
	heir.Manager = to
	heir.Operation = metav1.ManagedFieldsOperationApply
	all := fieldpath.NewSet()
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		isHeirs := entry.Manager == to && entry.Operation == heir.Operation && entry.Subresource == ""
		if !isOurs(entry) && !isHeirs || entry.FieldsV1 == nil {
			kept = append(kept, entry)
			continue
		}
		set := fieldpath.NewSet()
		if err := set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, err
		}
		all = all.Union(set)
	}
	encoded, err := all.ToJSON()
	heir.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return append(kept, heir), err
}

// Applied returns the part of an object that trimtab has applied, with its identity.
func Applied(object *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry) *unstructured.Unstructured {
	applied := &unstructured.Unstructured{}
	if i := slices.IndexFunc(entries, isOurs); i >= 0 {
		applied.Object, _ = ownedPart(object.Object, withParents(setOf(entries[i]))).(map[string]any)
	}
	applied.SetGroupVersionKind(object.GroupVersionKind())
	applied.SetNamespace(object.GetNamespace())
	applied.SetName(object.GetName())
	return applied
}

func ownedPart(node any, owned *fieldpath.Set) any {
	if owned.Empty() {
		return node // it is owned whole
	}
	switch node := node.(type) {
	case map[string]any:
		part := map[string]any{}
		for name, value := range node {
			if field := fieldpath.FieldNameElement(name); owned.Members.Has(field) {
				part[name] = ownedPart(value, owned.WithPrefix(field))
			}
		}
		return part
	case []any:
		part := make([]any, len(node))
		for key := range owned.Members.All() {
			if i := indexOf(node, key); i >= 0 {
				part[i] = ownedPart(node[i], owned.WithPrefix(key))
			}
		}
		return slices.DeleteFunc(part, func(item any) bool { return item == nil })
	}
	return node
}
