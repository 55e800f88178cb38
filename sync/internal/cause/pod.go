package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
)

func (e Evidence) ofPod(p Pod) Cause {
	if p.pod.DeletionTimestamp != nil {
		return Cause{}
	}
	events := e.about(Subject{KindPod, p.pod.Name}, string(p.pod.UID))
	for _, fault := range p.faults {
		if fault.Until.IsZero() || e.Now.Before(fault.Until) {
			found := Cause{Pod: p.pod.Name, Settings: p.settings, Text: e.explain(p, fault, events), Fault: true, Until: fault.Until}
			if fault.Early && !p.ended() {
				found.CrashedAt = fault.Ending.FinishedAt.Time
			}
			return found
		}
	}
	var text string
	switch {
	case p.ended():
	case health.PodCondition(p.pod, corev1.PodScheduled).Status == "" && len(p.pod.Status.ContainerStatuses) == 0:
		// The scheduler says nothing while it waits for a volume to be made.
		text = e.unbound(p, p.pod.CreationTimestamp.Time)
	default:
		text = cmp.Or(setUpFailure(p.pod, events), probeFailure(p.pod, events), runningInit(p.pod), closedGate(p.pod))
	}
	if text == "" {
		return Cause{}
	}
	return Cause{Pod: p.pod.Name, Settings: p.settings, Text: text}
}

// explain adds to a fault what only Events know of it.
func (e Evidence) explain(p Pod, fault health.Fault, events history) string {
	fault.Reason = steady(fault.Reason)
	events = events.of(fault.Container)
	var more string
	switch {
	case fault.Ending != nil:
		more = killer(fault.Ending, events)
	case strings.HasPrefix(fault.Reason, "ImagePullBackOff"):
		// Newer kubelets have this in the status.
		pull := events.after(pulled).with(failed).saying("Failed to pull image ").present()
		if _, why, has := strings.Cut(pull.message, `": `); has {
			fault.Reason = "ErrImagePull: " + why
		}
	case strings.Contains(fault.Reason, "PersistentVolumeClaim") || strings.Contains(fault.Reason, "VolumeBinding"):
		more = e.unbound(p, time.Time{})
	}
	return strings.TrimSuffix(fault.String()+"; "+more, "; ")
}

// unbound says why a pod's claims have no volume, by what has been reported since a time.
func (e Evidence) unbound(p Pod, start time.Time) string {
	var claims []history
	for _, name := range p.claims {
		claims = append(claims, e.about(Subject{KindClaim, name}, "").since(start))
	}
	event := ofClaims(claims...)
	if event.message == "" {
		return ""
	}
	return "claim " + event.Subject.Name + ": " + event.message
}

// killer returns the probe or hook for which the kubelet has stopped a container, or "".
func killer(ending *corev1.ContainerStateTerminated, events history) string {
	const bySIGKILL, bySIGTERM = 137, 143
	// A kubelet that has said much about a pod keeps most of it back, so a signal
	// is put down to an earlier run's probe. An exit of the program's own is not.
	if ending.ExitCode != bySIGKILL && ending.ExitCode != bySIGTERM {
		events = events.since(ending.StartedAt.Time)
	}
	kills := events.where(func(e Event) bool {
		return e.reason == killing && strings.Contains(e.message, " probe") || e.reason == failedPostStart
	})
	if len(kills) == 0 || ending.Reason == "OOMKilled" {
		return ""
	}
	kill := kills[len(kills)-1]
	if kill.reason == failedPostStart {
		return kill.message
	}
	probe := "Liveness probe failed"
	if strings.Contains(kill.message, "startup probe") {
		probe = "Startup probe failed"
	}
	return cmp.Or(events.with(unhealthy).saying(probe).present().message, probe)
}

// setUpFailure says why a pod on a node has no sandbox. The kubelet waits for the
// network, then for the volumes, then makes the sandbox, and then looks for the images.
func setUpFailure(pod *corev1.Pod, events history) string {
	sandbox := health.PodCondition(pod, corev1.PodReadyToStartContainers).Status
	begun := slices.ContainsFunc(containersOf(pod), func(c corev1.ContainerStatus) bool { return c.State.Waiting == nil })
	if sandbox == corev1.ConditionTrue || sandbox == "" && begun {
		return ""
	}
	events = events.after(pulling, pulled)
	volumes := events.after(failedSandbox, failedDevices).with(failedAttach, failedMount, failedMap).where(func(e Event) bool { return !attachedSince(e, events) })
	// The kubelet sums up every two minutes, and says less than the failures do.
	specific := volumes.where(func(e Event) bool { return !strings.HasPrefix(e.message, "Unable to attach or mount volumes") })
	return cmp.Or(
		specific.present(),
		volumes.present(),
		events.with(failedSandbox, failedDevices, failedPodContainer).present(),
		events.with(networkNotReady).present(),
	).message
}

// attachedSince reports whether a volume that could not be attached has been. Both Events name it first, in quotes.
func attachedSince(failure Event, events history) bool {
	volumeOf := func(e Event) string {
		_, rest, _ := strings.Cut(e.message, `"`)
		name, _, _ := strings.Cut(rest, `"`)
		return name
	}
	return failure.reason == failedAttach && slices.ContainsFunc(events.with(successfulAttach), func(success Event) bool {
		return success.compare(failure) > 0 && volumeOf(success) == volumeOf(failure)
	})
}

// probeFailure says which probe keeps a container from being ready.
func probeFailure(pod *corev1.Pod, events history) string {
	unreadySince := health.PodCondition(pod, corev1.ContainersReady).LastTransitionTime
	events = events.with(unhealthy).since(unreadySince.Add(-lateness))
	for _, container := range containersOf(pod) {
		if container.Ready || container.State.Running == nil {
			continue
		}
		failures := events.of(container.Name).since(container.State.Running.StartedAt.Time)
		result := failures.saying("Readiness").present().message
		if container.Started == nil || !*container.Started {
			result = cmp.Or(failures.saying("Startup").present().message, result)
		}
		if result != "" {
			return "container " + container.Name + ": " + result
		}
	}
	return ""
}

// runningInit names the init container that a pod waits for. Those before it have ended, or are sidecars.
func runningInit(pod *corev1.Pod) string {
	if health.PodCondition(pod, corev1.PodInitialized).Status != corev1.ConditionFalse {
		return ""
	}
	for _, container := range slices.Backward(pod.Status.InitContainerStatuses) {
		if container.State.Running != nil && !container.Ready {
			return "init container " + container.Name + " is still running"
		}
	}
	return ""
}

// closedGate says which readiness gate keeps a pod from being ready, though its containers are.
func closedGate(pod *corev1.Pod) string {
	if ready := health.PodCondition(pod, corev1.PodReady); ready.Reason == "ReadinessGatesNotReady" {
		return ready.Message
	}
	return ""
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
