package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// IsAutoscaler reports whether a kind is the one whose managedFields may need Respell. kind is KIND or KIND.GROUP.
func IsAutoscaler(kind string) bool { return kind == "HorizontalPodAutoscaler.autoscaling" }

var otherAutoscalerVersion = map[string]string{
	"autoscaling/v1": "autoscaling/v2",
	"autoscaling/v2": "autoscaling/v1",
}

// autoscalerSpellings has the fields of a HorizontalPodAutoscaler that its two versions name differently.
var autoscalerSpellings = []map[string]fieldpath.Path{
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "metrics"), "autoscaling/v1": fieldpath.MakePathOrDie("spec", "targetCPUUtilizationPercentage")},
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "metrics"), "autoscaling/v1": fieldpath.MakePathOrDie("metadata", "annotations", "autoscaling.alpha.kubernetes.io/metrics")},
	{"autoscaling/v2": fieldpath.MakePathOrDie("spec", "behavior"), "autoscaling/v1": fieldpath.MakePathOrDie("metadata", "annotations", "autoscaling.alpha.kubernetes.io/behavior")},
}

// Respell returns managedFields in which the entries of an autoscaler are in the version to be applied, or nil if there is
// no need. While any is in the other version, even one for the status, an apply keeps the metrics that have left the manifest.
func (u Update) Respell(to string) []metav1.ManagedFieldsEntry {
	entries := u.ownership.object.ManagedFields
	other := otherAutoscalerVersion[to]
	mayRemove := u.ownership.terms.Change || !u.ownership.edited.Empty()
	isInTheWay := func(entry metav1.ManagedFieldsEntry) bool {
		// The controller writes the status all the time, and that alone is no reason for a write of trimtab's.
		return entry.APIVersion == other && (mayRemove || isOurs(entry))
	}
	if other == "" || !slices.ContainsFunc(entries, isInTheWay) {
		return nil
	}
	respelled := slices.Clone(entries)
	for i, entry := range entries {
		if entry.APIVersion == other {
			respelled[i] = withSet(entry, respell(u.live, entry, to))
		}
	}
	return MoveVersions(respelled, []string{other}, to)
}

// respell returns what an entry owns, by the names of another version.
func respell(live map[string]any, entry metav1.ManagedFieldsEntry, to string) *fieldpath.Set {
	before := withParents(setOf(entry))
	owned := setOf(entry)
	for _, spellings := range autoscalerSpellings {
		was, is := spellings[entry.APIVersion], spellings[to]
		owned = owned.RecursiveDifference(fieldpath.NewSet(was))
		if value, exists := find(live, is); exists && before.Has(was) {
			insertAll(owned, is, value)
		}
	}
	return owned
}

// insertAll adds a field to a set, with the fields of the maps in it.
func insertAll(set *fieldpath.Set, path fieldpath.Path, value any) {
	set.Insert(path)
	fields, _ := value.(map[string]any)
	for name, member := range fields {
		insertAll(set, append(path.Copy(), fieldpath.FieldNameElement(name)), member)
	}
}
