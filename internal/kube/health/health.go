// Package health judges whether a live object is doing what it was asked to.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// State is an object's health. A larger one is worse.
type State int

// The states.
const (
	Healthy State = iota
	Progressing
	Unknown
	Degraded
)

func (s State) String() string {
	return [...]string{"Healthy", "Progressing", "Unknown", "Degraded"}[s]
}

// Result is a State with its reason.
type Result struct {
	State   State
	Message string
}

// judged lists the built-in kinds whose health depends on their status. Any
// other built-in object is healthy if it exists.
var judged = []string{
	"Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps", "Job.batch", "Pod",
	"PersistentVolumeClaim", "PodDisruptionBudget.policy",
	"CustomResourceDefinition.apiextensions.k8s.io", "APIService.apiregistration.k8s.io",
}

// NeedsStatus reports whether a built-in kind's health depends on its status.
func NeedsStatus(kind schema.GroupKind) bool { return slices.Contains(judged, kind.String()) }

// Of judges an object. hasStatus says whether its kind has a status
// subresource, and so whether a missing status is still to come.
func Of(u *unstructured.Unstructured, hasStatus bool) Result {
	switch u.GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		return job(u)
	case JobSet:
		return jobSet(u)
	case "Pod":
		return pod(u)
	case "APIService.apiregistration.k8s.io":
		if ok, message := condition(u, "Available"); !ok {
			return Result{Progressing, "not available: " + message}
		}
		return Result{}
	case "Deployment.apps", "ReplicaSet.apps":
		if failing, message := condition(u, "ReplicaFailure"); failing && current(u) {
			return Result{Progressing, message}
		}
	}
	if reported, _ := u.Object["status"].(map[string]any); hasStatus && len(reported) == 0 {
		return Result{Progressing, "no controller has reported its status yet"}
	}
	if failed, message := condition(u, "Failed"); failed && current(u) {
		return Result{Degraded, "failed: " + message}
	}
	return fromKstatus(u)
}

// JobSet is a kind that, like a Job, takes as long as it needs.
const JobSet = "JobSet.jobset.x-k8s.io"

// jobSet follows one to its end; it has no Ready condition for kstatus to go by.
func jobSet(u *unstructured.Unstructured) Result {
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
		count := func(field string) int64 { n, _ := jobs[field].(int64); return n }
		parts = append(parts, fmt.Sprintf("%v: %d active, %d succeeded, %d failed", jobs["name"], count("active"), count("succeeded"), count("failed")))
	}
	return Result{Progressing, cmp.Or(strings.Join(parts, "; "), "not started")}
}

func fromKstatus(u *unstructured.Unstructured) Result {
	result, err := status.Compute(u)
	switch {
	case err != nil:
		return Result{Unknown, err.Error()}
	case result.Status == status.CurrentStatus && !current(u):
		return Result{Progressing, "its controller has not seen the latest change"}
	case result.Status == status.CurrentStatus:
		return Result{}
	case result.Status == status.FailedStatus:
		return Result{Degraded, result.Message}
	}
	return Result{Progressing, cmp.Or(strings.Replace(result.Message, "Pending termination:", "Old pods that remain:", 1), "not ready")}
}

// current is false if the status, or its Ready condition, is about an earlier spec.
func current(u *unstructured.Unstructured) bool {
	reported, _ := u.Object["status"].(map[string]any)
	for _, part := range []map[string]any{reported, findCondition(u, "Ready")} {
		if observed, ok := part["observedGeneration"].(int64); ok && observed < u.GetGeneration() {
			return false
		}
	}
	return true
}

// job follows a Job to its end; kstatus calls a running one current.
func job(u *unstructured.Unstructured) Result {
	if failed, message := condition(u, "Failed"); failed {
		return Result{Degraded, "failed: " + message}
	}
	if complete, _ := condition(u, "Complete"); complete {
		return Result{}
	}
	if suspended, _, _ := unstructured.NestedBool(u.Object, "spec", "suspend"); suspended {
		return Result{Progressing, "suspended"}
	}
	count := func(field string) int64 { n, _, _ := unstructured.NestedInt64(u.Object, "status", field); return n }
	return Result{Progressing, fmt.Sprintf("%d active, %d succeeded, %d failed", count("active"), count("succeeded"), count("failed"))}
}

func pod(u *unstructured.Unstructured) Result {
	phase, _, _ := unstructured.NestedString(u.Object, "status", "phase")
	restart, _, _ := unstructured.NestedString(u.Object, "spec", "restartPolicy")
	switch ready, _ := condition(u, "Ready"); {
	case phase == "Failed":
		return Result{Degraded, cmp.Or(PodTrouble(u), "failed")}
	case phase == "Succeeded", ready && restart == "Always":
		return Result{}
	}
	return Result{Progressing, cmp.Or(PodTrouble(u), strings.ToLower(phase))}
}

func findCondition(u *unstructured.Unstructured, kind string) map[string]any {
	for _, c := range maps(u.Object, "status", "conditions") {
		if c["type"] == kind {
			return c
		}
	}
	return nil
}

func condition(u *unstructured.Unstructured, kind string) (isTrue bool, message string) {
	c := findCondition(u, kind)
	message, _ = c["message"].(string)
	return c["status"] == "True", message
}

// maps returns the mappings in a list.
func maps(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}
