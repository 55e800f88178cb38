package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// APIVersions returns those in which an object's managedFields are written, each once.
func APIVersions(entries []metav1.ManagedFieldsEntry) (versions []string) {
	for _, entry := range entries {
		if !slices.Contains(versions, entry.APIVersion) {
			versions = append(versions, entry.APIVersion)
		}
	}
	return versions
}

// MoveVersions returns managedFields in which the entries of some API versions name another.
// The server converts an object to the version of each entry, and fails the apply if it cannot.
func MoveVersions(entries []metav1.ManagedFieldsEntry, from []string, to string) (moved []metav1.ManagedFieldsEntry) {
	for _, entry := range entries {
		if slices.Contains(from, entry.APIVersion) {
			entry.APIVersion = to
		}
		twin := slices.IndexFunc(moved, isTwinOf(entry))
		if twin < 0 {
			moved = append(moved, entry)
		} else {
			moved[twin] = withSet(entry, setOf(entry).Union(setOf(moved[twin])))
		}
	}
	return moved
}

// MoveOurs is MoveVersions for trimtab's entry too, whatever its version.
func MoveOurs(entries []metav1.ManagedFieldsEntry, from []string, to string) []metav1.ManagedFieldsEntry {
	moved := MoveVersions(entries, from, to)
	if i := slices.IndexFunc(moved, isOurs); i >= 0 {
		moved[i].APIVersion = to
	}
	return moved
}

// isTwinOf matches what the server counts as the same entry. A manager has one for each version in which it has made an update.
func isTwinOf(entry metav1.ManagedFieldsEntry) func(metav1.ManagedFieldsEntry) bool {
	return func(other metav1.ManagedFieldsEntry) bool {
		return other.Manager == entry.Manager && other.Operation == entry.Operation &&
			other.Subresource == entry.Subresource && other.APIVersion == entry.APIVersion
	}
}

func unionOf(entries []metav1.ManagedFieldsEntry) *fieldpath.Set {
	union := fieldpath.NewSet()
	for _, entry := range entries {
		union = union.Union(setOf(entry))
	}
	return union
}

// AsApplied returns trimtab's entry alone, with what it has in entries and with the fields of a manifest, which it takes for its own.
// With no schema to go by, a list counts as one field.
func AsApplied(entries []metav1.ManagedFieldsEntry, manifest map[string]any) []metav1.ManagedFieldsEntry {
	DropNulls(manifest)
	value, _ := typed.DeducedParseableType.FromUnstructured(manifest) // that type takes all that JSON has
	declared, _ := value.ToFieldSet()
	owned := unionOf(OnlyOurs(entries))
	for path := range declared.All() {
		if isContent(path) || len(path) == 3 && *path[0].FieldName == "metadata" {
			owned.Insert(path.Copy())
		}
	}
	ours := metav1.ManagedFieldsEntry{Manager: marker.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsType: "FieldsV1"}
	ours.APIVersion, _ = manifest["apiVersion"].(string)
	return []metav1.ManagedFieldsEntry{withSet(ours, owned)}
}

// ServedVersions returns the API versions that a CRD serves.
func ServedVersions(crd map[string]any) (served []string) {
	group, _, _ := unstructured.NestedString(crd, "spec", "group")
	versions, _, _ := unstructured.NestedSlice(crd, "spec", "versions")
	for _, version := range versions {
		if fields, _ := version.(map[string]any); fields["served"] == true {
			served = append(served, group+"/"+nameOf(version))
		}
	}
	return served
}

// OnlyOurs returns the entry of trimtab's apply alone.
func OnlyOurs(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool { return !isOurs(entry) })
}
