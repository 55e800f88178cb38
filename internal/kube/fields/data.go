package fields

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// earlierManager owns what people had put into a ConfigMap or Secret by hand when trimtab took it.
// Under their own managers it would count as drift from then on.
const earlierManager = "before-trimtab"

// untrackedManager is the server's name for whoever made an object that had no managedFields.
const untrackedManager = "before-first-apply"

// appliers are the editors whose fields come from a manifest. kubectl apply
// itself removes those, and no others, when the next manifest lacks them.
var appliers = []string{"kubectl", "kubectl-client-side-apply", "kubectl-last-applied"}

func isData(path fieldpath.Path) bool {
	return slices.Contains([]string{"data", "binaryData"}, ptr.Deref(path[0].FieldName, ""))
}

// keepsData reports whether an entry's keys stay where the source does not declare them.
func (o Ownership) keepsData(entry metav1.ManagedFieldsEntry) bool {
	if o.kind != "ConfigMap" {
		return o.kind == "Secret"
	}
	isEarlierManifest := isTool(entry) || slices.Contains(appliers, entry.Manager) && !o.Managed()
	return !isEarlierManifest && o.OthersMadeData()
}

// OthersMadeData reports whether some of a ConfigMap's or Secret's data came from no manifest: by
// hand before trimtab had it, or from a program that is no deployment tool.
func (o Ownership) OthersMadeData() bool {
	return slices.ContainsFunc(o.object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		isOther := !isOurs(entry) && !isEdit(entry) && !isTool(entry) || entry.Manager == earlierManager
		return (isOther || o.isHandMade(entry)) && !dataIn(setOf(entry)).Empty()
	})
}

// isHandMade is true for the work of an editor on a ConfigMap or Secret from before any manifest of trimtab's.
func (o Ownership) isHandMade(entry metav1.ManagedFieldsEntry) bool {
	if o.kind != "ConfigMap" && o.kind != "Secret" || !slices.Contains(editors, entry.Manager) || slices.Contains(appliers, entry.Manager) {
		return false
	}
	return !o.Managed() || entry.Manager == untrackedManager
}

// earlierEntry also owns the map of keys, so that it stays when each of them has been edited.
func earlierEntry(like metav1.ManagedFieldsEntry, keys *fieldpath.Set) metav1.ManagedFieldsEntry {
	like.Manager = earlierManager
	like.Operation = metav1.ManagedFieldsOperationUpdate
	maps := fieldpath.NewSet()
	for path := range keys.All() {
		maps.Insert(path[:1].Copy())
	}
	return withSet(like, keys.Union(maps))
}

func dataIn(set *fieldpath.Set) *fieldpath.Set {
	data := fieldpath.NewSet()
	for path := range set.All() {
		if isData(path) {
			data.Insert(path.Copy())
		}
	}
	return data
}
