package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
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

// autoscalerSpellings has the fields of a HorizontalPodAutoscaler that its two versions name differently.
var autoscalerSpellings = []map[string]fieldpath.Path{
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "metrics"), "autoscaling/v1": fieldpath.MakePathOrDie("spec", "targetCPUUtilizationPercentage")},
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "metrics"), "autoscaling/v1": fieldpath.MakePathOrDie("metadata", "annotations", "autoscaling.alpha.kubernetes.io/metrics")},
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "behavior"), "autoscaling/v1": fieldpath.MakePathOrDie("metadata", "annotations", "autoscaling.alpha.kubernetes.io/behavior")},
}

// Respell returns managedFields in which trimtab's entry for an autoscaler is in the version to be applied, or nil if
// there is no need. The server's own conversion of the entry has an apply keep the metrics that have left the manifest.
func Respell(live map[string]any, entries []metav1.ManagedFieldsEntry, to string) []metav1.ManagedFieldsEntry {
	i := slices.IndexFunc(entries, isOurs)
	if i < 0 || live["kind"] != "HorizontalPodAutoscaler" || entries[i].APIVersion == to {
		return nil
	}
	before := withParents(setOf(entries[i]))
	owned := setOf(entries[i])
	for _, spellings := range autoscalerSpellings {
		was, is := spellings[entries[i].APIVersion], spellings[to]
		if was == nil || is == nil {
			return nil
		}
		owned = owned.RecursiveDifference(fieldpath.NewSet(was))
		if value, exists := find(live, is); exists && before.Has(was) {
			insertAll(owned, is, value)
		}
	}
	respelled := slices.Clone(entries)
	respelled[i] = withSet(entries[i], owned)
	respelled[i].APIVersion = to
	return respelled
}

// insertAll adds a field to a set, with the fields of the maps in it.
func insertAll(set *fieldpath.Set, path fieldpath.Path, value any) {
	set.Insert(path)
	fields, _ := value.(map[string]any)
	for name, member := range fields {
		insertAll(set, append(path.Copy(), fieldpath.FieldNameElement(name)), member)
	}
}
