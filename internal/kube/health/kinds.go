package health

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// judge gives the health of an object of one kind. hasStatus is as for Of.
type judge func(u *unstructured.Unstructured, hasStatus bool) Result

// byKind holds the health rule of each kind that has one, as KIND.GROUP. A custom
// kind that is not here is judged by convention, and a built-in one is healthy if it exists.
var byKind = map[string]judge{
	"APIService.apiregistration.k8s.io":             apiService,
	"CustomResourceDefinition.apiextensions.k8s.io": byConvention,
	"DaemonSet.apps":             byConvention,
	"Deployment.apps":            replicated,
	"Job.batch":                  job,
	JobSet:                       jobSet,
	"PersistentVolumeClaim":      byConvention,
	"Pod":                        pod,
	"PodDisruptionBudget.policy": byConvention,
	"ReplicaSet.apps":            replicated,
	"StatefulSet.apps":           byConvention,
}

// NeedsStatus reports whether a built-in kind's health depends on its status.
func NeedsStatus(kind schema.GroupKind) bool { return byKind[kind.String()] != nil }

// Of judges an object. hasStatus says whether its kind has a status
// subresource, and so whether a missing status is still to come.
func Of(u *unstructured.Unstructured, hasStatus bool) Result {
	if judge := byKind[u.GroupVersionKind().GroupKind().String()]; judge != nil {
		return judge(u, hasStatus)
	}
	return byConvention(u, hasStatus)
}

// byConvention goes by the usual conditions, and by what kstatus knows of the kind.
func byConvention(u *unstructured.Unstructured, hasStatus bool) Result {
	if reported, _ := u.Object["status"].(map[string]any); hasStatus && len(reported) == 0 {
		return Result{Progressing, "no controller has reported its status yet"}
	}
	if failed, message := condition(u, "Failed"); failed && current(u) {
		return Result{Degraded, "failed: " + message}
	}
	return fromKstatus(u)
}

func apiService(u *unstructured.Unstructured, _ bool) Result {
	if ok, message := condition(u, "Available"); !ok {
		return Result{Progressing, "not available: " + message}
	}
	return Result{}
}

// replicated also says why pods cannot be created.
func replicated(u *unstructured.Unstructured, hasStatus bool) Result {
	if failing, message := condition(u, "ReplicaFailure"); failing && current(u) {
		return Result{Progressing, message}
	}
	return byConvention(u, hasStatus)
}

// job follows a Job to its end; kstatus calls a running one current.
func job(u *unstructured.Unstructured, _ bool) Result {
	if failed, message := condition(u, "Failed"); failed {
		return Result{Degraded, "failed: " + message}
	}
	if complete, _ := condition(u, "Complete"); complete {
		return Result{}
	}
	if suspended, _, _ := unstructured.NestedBool(u.Object, "spec", "suspend"); suspended {
		return Result{Progressing, "suspended"}
	}
	count := func(field string) int64 {
		n, _, _ := unstructured.NestedInt64(u.Object, "status", field)
		return n
	}
	return Result{Progressing, fmt.Sprintf("%d active, %d succeeded, %d failed", count("active"), count("succeeded"), count("failed"))}
}

// JobSet is a kind that, like a Job, takes as long as it needs.
const JobSet = "JobSet.jobset.x-k8s.io"

// jobSet follows one to its end; it has no Ready condition for kstatus to go by.
func jobSet(u *unstructured.Unstructured, _ bool) Result {
	if failed, message := condition(u, "Failed"); failed {
		return Result{Degraded, "failed: " + message}
	}
	if completed, _ := condition(u, "Completed"); completed {
		return Result{}
	}
	var parts []string
	for _, c := range maps(u.Object, "status", "conditions") {
		if c["status"] == "True" {
			parts = append(parts, fmt.Sprint(c["type"]))
		}
	}
	for _, jobs := range maps(u.Object, "status", "replicatedJobsStatus") {
		count := func(field string) int64 {
			n, _ := jobs[field].(int64)
			return n
		}
		parts = append(parts, fmt.Sprintf("%v: %d active, %d succeeded, %d failed", jobs["name"], count("active"), count("succeeded"), count("failed")))
	}
	return Result{Progressing, cmp.Or(strings.Join(parts, "; "), "not started")}
}

func pod(u *unstructured.Unstructured, _ bool) Result {
	phase, _, _ := unstructured.NestedString(u.Object, "status", "phase")
	restart, _, _ := unstructured.NestedString(u.Object, "spec", "restartPolicy")
	ready, _ := condition(u, "Ready")
	switch {
	case phase == "Failed":
		return Result{Degraded, cmp.Or(PodTrouble(u), "failed")}
	case phase == "Succeeded", ready && restart == "Always":
		return Result{}
	}
	return Result{Progressing, cmp.Or(PodTrouble(u), strings.ToLower(phase))}
}
