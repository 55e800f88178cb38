package render

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// Succeeds reports whether a release with some objects goes on from one of another name or namespace, which has had those
// for which had is true. It does if it keeps a workload or a claim, or half of its objects that are no accessories.
func Succeeds(objects []Object, had func(Object) bool) bool {
	telling := slices.DeleteFunc(slices.Clone(objects), isAccessory)
	if len(telling) == 0 {
		telling = objects
	}
	kept := slices.DeleteFunc(slices.Clone(telling), func(o Object) bool { return !had(o) })
	isSubstance := func(o Object) bool { return o.Group == "apps" || o.Group == "" && o.Kind == "PersistentVolumeClaim" }
	return len(kept) > 0 && (2*len(kept) >= len(telling) || slices.ContainsFunc(kept, isSubstance))
}

// isAccessory is true for the kinds that often have one name in every release of a chart, or are in no namespace.
func isAccessory(o Object) bool {
	ownKinds := []string{
		"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "CronJob",
		"PersistentVolumeClaim", "Secret", "ConfigMap", "Service", "Ingress",
	}
	return kinds.BuiltIn(o.Group) && !slices.Contains(ownKinds, o.Kind)
}
