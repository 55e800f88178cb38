package fields

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// podSpecs gives the place of the pod spec in the built-in kinds in which it can change.
var podSpecs = map[string][]string{
	"Deployment.apps":       {"spec", "template", "spec"},
	"StatefulSet.apps":      {"spec", "template", "spec"},
	"DaemonSet.apps":        {"spec", "template", "spec"},
	"ReplicaSet.apps":       {"spec", "template", "spec"},
	"ReplicationController": {"spec", "template", "spec"},
	"Job.batch":             {"spec", "template", "spec"},
	"CronJob.batch":         {"spec", "jobTemplate", "spec", "template", "spec"},
	"PodTemplate":           {"template", "spec"},
}

// A pod spec has two names for its account, and the server fills each from the other.
const accountName, accountAlias = "serviceAccountName", "serviceAccount"

// NamesAccount reports whether trimtab, or an editor, has set a workload's service
// account. kind is KIND or KIND.GROUP.
func (o Ownership) NamesAccount(kind string) bool {
	path, isWorkload := podSpecs[kind]
	if !isWorkload {
		return false
	}
	for _, field := range []string{accountName, accountAlias} {
		if at := pathOf(append(path[:len(path):len(path)], field)); o.ours.Has(at) || o.edited.Has(at) {
			return true
		}
	}
	return false
}

// StateAccount has desired give its service account, or the lack of one, by both
// names. The live value of the other name would otherwise win.
func StateAccount(desired map[string]any, kind string) {
	found, _, _ := unstructured.NestedFieldNoCopy(desired, podSpecs[kind]...)
	spec, isMap := found.(map[string]any)
	if !isMap || podSpecs[kind] == nil {
		return
	}
	switch name, alias := spec[accountName], spec[accountAlias]; {
	case name != nil && name != "":
	case alias != nil:
		spec[accountName] = alias
	default:
		spec[accountName] = ""
		spec[accountAlias] = ""
	}
}
