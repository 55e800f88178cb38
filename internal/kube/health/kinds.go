package health

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// byKind holds the rule of each of Kubernetes' own kinds that has one, as KIND.GROUP.
// The others are healthy if they exist.
var byKind = map[string]func(*unstructured.Unstructured) Result{
	"APIService.apiregistration.k8s.io":             apiService,
	"CustomResourceDefinition.apiextensions.k8s.io": definition,
	"DaemonSet.apps":             daemonSet,
	"Deployment.apps":            deployment,
	"Job.batch":                  job,
	"JobSet.jobset.x-k8s.io":     jobSet,
	"PersistentVolumeClaim":      claim,
	"Pod":                        pod,
	"PodDisruptionBudget.policy": byKstatus,
	"ReplicaSet.apps":            replicated,
	"StatefulSet.apps":           statefulSet,
}

// NeedsStatus reports whether a built-in kind's health depends on its status.
func NeedsStatus(kind schema.GroupKind) bool { return byKind[kind.String()] != nil }

func byKstatus(u *unstructured.Unstructured) Result {
	if isBlank(u.Object["status"]) {
		return progressing("no controller has reported its status yet")
	}
	result, err := status.Compute(u)
	switch {
	case err != nil:
		return Result{State: Unknown, Message: err.Error()}
	case result.Status == status.CurrentStatus:
		return Result{}
	case result.Status == status.FailedStatus:
		return degraded(result.Message)
	}
	return progressing(cmp.Or(strings.Replace(result.Message, "Pending termination:", "Old pods that remain:", 1), "not ready"))
}

func apiService(u *unstructured.Unstructured) Result {
	if available := conditionOf(u, "Available"); !available.isTrue() {
		return progressing("not available: " + available.message)
	}
	return Result{}
}

// definition also tells of names that another CRD has, although the earlier ones are still served.
func definition(u *unstructured.Unstructured) Result {
	result := byKstatus(u)
	if names := conditionOf(u, "NamesAccepted"); names.status == "False" && result.State == Healthy {
		return failing(names.explain())
	}
	return result
}

// replicated also says why pods cannot be created.
func replicated(u *unstructured.Unstructured) Result {
	if failure := conditionOf(u, "ReplicaFailure"); failure.isTrue() && current(u) {
		return progressing(failure.message)
	}
	result := byKstatus(u)
	// Pods that are missing, and no longer refused, are about to come. A deadline that has passed then starts again.
	if existing, wanted := count(u.Object, "status", "replicas"), count(u.Object, "spec", "replicas"); result.State == Degraded && existing < wanted {
		return progressing(fmt.Sprintf("Replicas: %d/%d", existing, wanted))
	}
	return result
}

// deployment knows of pauses, in which kstatus waits for a rollout that will not come.
func deployment(u *unstructured.Unstructured) Result {
	if field(u.Object, "spec", "paused") != true {
		return replicated(u)
	}
	wanted, updated := count(u.Object, "spec", "replicas"), count(u.Object, "status", "updatedReplicas")
	if all := max(wanted, count(u.Object, "status", "replicas")); updated < all {
		return Result{State: Progressing, Message: fmt.Sprintf("it is paused, with %d of %d pods updated", updated, all), Patient: true, Paused: true}
	}
	return podsReady(u, count(u.Object, "status", "availableReplicas"), wanted)
}

// updatesOnDelete is true for a workload whose old pods stay until somebody deletes them.
func updatesOnDelete(u *unstructured.Unstructured) bool {
	return field(u.Object, "spec", "updateStrategy", "type") == "OnDelete"
}

func statefulSet(u *unstructured.Unstructured) Result {
	if !updatesOnDelete(u) {
		return byKstatus(u)
	}
	return podsReady(u, count(u.Object, "status", "readyReplicas"), count(u.Object, "spec", "replicas"))
}

func daemonSet(u *unstructured.Unstructured) Result {
	if !updatesOnDelete(u) {
		return byKstatus(u)
	}
	return podsReady(u, count(u.Object, "status", "numberReady"), count(u.Object, "status", "desiredNumberScheduled"))
}

func podsReady(u *unstructured.Unstructured, ready, wanted int64) Result {
	switch {
	case count(u.Object, "status", "observedGeneration") < u.GetGeneration():
		return progressing(unseen)
	case ready < wanted:
		return progressing(fmt.Sprintf("Ready: %d/%d", ready, wanted))
	}
	return Result{}
}

// job follows a Job to its end; kstatus calls a running one current.
func job(u *unstructured.Unstructured) Result {
	if failed := conditionOf(u, "Failed"); failed.isTrue() {
		return degraded("failed: " + failed.message)
	}
	if conditionOf(u, "Complete").isTrue() {
		return Result{}
	}
	if field(u.Object, "spec", "suspend") == true {
		return suspendedRun(u)
	}
	reported, _ := u.Object["status"].(map[string]any)
	return running(podCounts(reported))
}

// suspendedRun tells a run that is meant to stand still from one that Kueue has yet to admit.
func suspendedRun(u *unstructured.Unstructured) Result {
	if queue := u.GetLabels()["kueue.x-k8s.io/queue-name"]; queue != "" {
		return running("suspended in the queue " + queue)
	}
	return Result{Paused: true}
}

func podCounts(of map[string]any) string {
	return fmt.Sprintf("%d active, %d succeeded, %d failed", count(of, "active"), count(of, "succeeded"), count(of, "failed"))
}

// jobSet follows one to its end, as job does.
func jobSet(u *unstructured.Unstructured) Result {
	if failed := conditionOf(u, "Failed"); failed.isTrue() {
		return degraded("failed: " + failed.message)
	}
	if conditionOf(u, "Completed").isTrue() {
		return Result{}
	}
	if field(u.Object, "spec", "suspend") == true {
		return suspendedRun(u)
	}
	var parts []string
	for _, c := range reportOf(u, true).conditions {
		if c.isTrue() {
			parts = append(parts, c.kind)
		}
	}
	for _, jobs := range mappings(u.Object, "status", "replicatedJobsStatus") {
		parts = append(parts, join(text(jobs["name"]), podCounts(jobs)))
	}
	return running(cmp.Or(strings.Join(parts, "; "), "not started"))
}

func pod(u *unstructured.Unstructured) Result {
	phase := text(field(u.Object, "status", "phase"))
	switch {
	case phase == "Failed":
		return degraded(cmp.Or(PodTrouble(u), "failed"))
	case phase == "Succeeded", conditionOf(u, "Ready").isTrue() && field(u.Object, "spec", "restartPolicy") == "Always":
		return Result{}
	}
	return progressing(cmp.Or(PodTrouble(u), strings.ToLower(phase), "pending"))
}
