package sandbox

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// StateAnnotation on a pod tells the simulated node what becomes of it: ready,
// pending, image-pull, crash-loop, succeeded or failed. Without it, a pod that
// restarts always is ready and any other succeeds. A claim may be pending too.
const StateAnnotation = "sandbox.trimtab.dev/state"

// DelayAnnotation on a pod, such as 5s, keeps it pending for that long after the node first sees it.
const DelayAnnotation = "sandbox.trimtab.dev/delay"

const statePending = "pending"

// fromNowhere says whether a container's registry is under the domain that never exists.
func fromNowhere(container corev1.Container) bool {
	return strings.Contains(container.Image, ".invalid/")
}

// simulate sets the status that a kubelet would report for the pod.
func simulate(pod *corev1.Pod, starting bool) {
	state := pod.Annotations[StateAnnotation]
	if state == "" && slices.ContainsFunc(pod.Spec.Containers, fromNowhere) {
		state = "image-pull"
	}
	if starting {
		state = statePending
	}
	if state == "" && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		state = "succeeded"
	}
	status := &pod.Status
	status.StartTime = &pod.CreationTimestamp
	status.ContainerStatuses = nil
	ready := corev1.ConditionFalse
	for _, container := range pod.Spec.Containers {
		c := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
		switch state {
		case statePending:
			status.Phase = corev1.PodPending
			c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
		case "image-pull":
			status.Phase = corev1.PodPending
			c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", c.Image)}
		case "crash-loop":
			status.Phase = corev1.PodRunning
			c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off restarting failed container"}
		case "succeeded":
			status.Phase = corev1.PodSucceeded
			c.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed"}
		case "failed":
			status.Phase = corev1.PodFailed
			c.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1}
		default:
			status.Phase = corev1.PodRunning
			ready = corev1.ConditionTrue
			c.Ready = true
			c.State.Running = &corev1.ContainerStateRunning{StartedAt: pod.CreationTimestamp}
		}
		status.ContainerStatuses = append(status.ContainerStatuses, c)
	}
	status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: pod.CreationTimestamp},
	}
}
