package health

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// PodTrouble returns the pod's own reason for not running, such as an image
// that cannot be pulled, or "" if it is merely starting.
func PodTrouble(pod *unstructured.Unstructured) string {
	if pod.GetDeletionTimestamp() != nil {
		return ""
	}
	if scheduled := conditionOf(pod, "PodScheduled"); scheduled.status == "False" {
		return scheduled.explain()
	}
	for _, container := range slices.Concat(mappings(pod.Object, "status", "initContainerStatuses"), mappings(pod.Object, "status", "containerStatuses")) {
		state, _ := container["state"].(map[string]any)
		waiting, _ := state["waiting"].(map[string]any)
		if reason := waiting["reason"]; reason != nil && reason != "ContainerCreating" && reason != "PodInitializing" {
			return fmt.Sprintf("container %s: %s", container["name"], describe(waiting))
		}
		// A termination message is the program's own text, and is left out.
		if ended, _ := state["terminated"].(map[string]any); ended != nil && ended["exitCode"] != int64(0) {
			return fmt.Sprintf("container %s: %s, exit code %d", container["name"], ended["reason"], ended["exitCode"])
		}
	}
	return ""
}

// PodSettings returns what a pod's containers were told to run, which its trouble may quote.
func PodSettings(pod *unstructured.Unstructured) string {
	var settings []string
	for _, container := range slices.Concat(mappings(pod.Object, "spec", "initContainers"), mappings(pod.Object, "spec", "containers")) {
		for _, field := range []string{"image", "command", "args", "workingDir", "env", "envFrom"} {
			encoded, _ := json.Marshal(container[field]) // it was decoded from JSON
			settings = append(settings, string(encoded))
		}
	}
	return strings.Join(settings, " ")
}

func describe(state map[string]any) string {
	reason, _ := state["reason"].(string)
	message, _ := state["message"].(string)
	return strings.TrimSuffix(reason+": "+message, ": ")
}
