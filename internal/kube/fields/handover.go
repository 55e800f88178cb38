package fields

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
