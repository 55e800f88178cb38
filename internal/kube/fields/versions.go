package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		// A manager has an entry for each version in which it has made an update.
		twin := slices.IndexFunc(moved, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Operation == entry.Operation &&
				other.Subresource == entry.Subresource && other.APIVersion == entry.APIVersion
		})
		if twin < 0 {
			moved = append(moved, entry)
		} else {
			moved[twin] = withSet(entry, setOf(entry).Union(setOf(moved[twin])))
		}
	}
	return moved
}

// OnlyOurs returns the entry of trimtab's apply alone.
func OnlyOurs(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool { return !isOurs(entry) })
}
