// Package cause finds why a workload, a pod or a claim is not ready, from the
// status of pods and from Events. It decides by values alone.
//
// An Event outlives what it reports. So one counts only while the status shows
// that its step is still the one that fails, and no later Event shows progress.
// The words of a cause stay the same for as long as the cause does.
package cause

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
)

// Subject is what an Event is about, in a namespace.
type Subject struct {
	Kind, Name string
}

// The kinds of subject that are no workloads.
const (
	KindPod   = "Pod"
	KindClaim = "PersistentVolumeClaim"
)

// Cause is why an object is not ready. The zero value says that none is known.
type Cause struct {
	// Pod names the pod that it is about, if any. Settings are that pod's, which Text may quote.
	Pod, Settings string
	// Revision is the pod's, if it is a StatefulSet's.
	Revision string
	Text     string
	// Fault is false for what also happens in a rollout that goes well, such as a probe that fails at first.
	Fault bool
	// Until is set if it will lapse then with no further news.
	Until time.Time
	// CrashedAt is set for a container that will be restarted, and has crashed soon after it was ready with no probe.
	CrashedAt time.Time
}

// Evidence is what is known of one object.
type Evidence struct {
	Subject Subject
	UID     string
	// Pods are a workload's, or the pod itself.
	Pods []Pod
	// Events returns those about a subject in the object's namespace, in any order.
	Events func(Subject) []Event
	Now    time.Time
}

// Pod is the little that is kept of one.
type Pod struct {
	pod      *corev1.Pod
	faults   []health.Fault
	settings string
	revision string
	claims   []string
}

// PodOf leaves out what no cause depends on.
func PodOf(pod *corev1.Pod) Pod {
	kept := Pod{pod: &corev1.Pod{Status: pod.Status}, faults: health.PodFaults(pod), revision: pod.Labels[appsv1.StatefulSetRevisionLabel]}
	kept.pod.Name = pod.Name
	kept.pod.UID = pod.UID
	kept.pod.CreationTimestamp = pod.CreationTimestamp
	kept.pod.DeletionTimestamp = pod.DeletionTimestamp
	if !kept.readyAt(time.Time{}) {
		kept.settings = health.PodSettings(pod)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			kept.claims = append(kept.claims, volume.PersistentVolumeClaim.ClaimName)
		}
		if volume.Ephemeral != nil {
			kept.claims = append(kept.claims, pod.Name+"-"+volume.Name)
		}
	}
	return kept
}

func (p Pod) readyAt(now time.Time) bool {
	stands := func(fault health.Fault) bool { return fault.Until.IsZero() || now.Before(fault.Until) }
	return health.PodCondition(p.pod, corev1.PodReady).Status == corev1.ConditionTrue && !slices.ContainsFunc(p.faults, stands)
}

func (p Pod) ended() bool {
	return p.pod.Status.Phase == corev1.PodSucceeded || p.pod.Status.Phase == corev1.PodFailed
}

// Find returns the cause. Of a workload's pods, the newest speaks first, since it has the latest change.
func (e Evidence) Find() Cause {
	if e.Subject.Kind == KindClaim {
		return Cause{Text: ofClaims(e.about(e.Subject, e.UID)).message}
	}
	unready := slices.DeleteFunc(slices.Clone(e.Pods), func(p Pod) bool { return p.readyAt(e.Now) })
	slices.SortFunc(unready, func(a, b Pod) int {
		return cmp.Or(b.pod.CreationTimestamp.Compare(a.pod.CreationTimestamp.Time), cmp.Compare(a.pod.Name, b.pod.Name))
	})
	var wait, failure Cause
	var starting bool
	for _, pod := range unready {
		found := e.ofPod(pod)
		if found.Text != "" {
			found.Revision = pod.revision
		}
		switch {
		case pod.ended():
			failure = cmp.Or(failure, found)
		case found.Fault:
			return found
		default:
			starting = true
			wait = cmp.Or(wait, found)
		}
	}
	if !starting {
		wait = e.refusal()
	}
	// Other workloads leave evicted pods behind, which say nothing of those that took their place.
	replaced := slices.ContainsFunc(e.Pods, func(p Pod) bool { return !p.ended() })
	if e.Subject.Kind != "Job" && replaced {
		return wait
	}
	return cmp.Or(wait, failure)
}

// about returns a subject's Events in the order in which they were last
// written, without those of an earlier object of its name.
func (e Evidence) about(subject Subject, uid string) history {
	events := slices.DeleteFunc(slices.Clone(e.Events(subject)), func(event Event) bool {
		return uid != "" && event.uid != "" && event.uid != uid
	})
	slices.SortFunc(events, Event.compare)
	return events
}

// refusal says why a workload's controller cannot create pods. A Deployment and a ReplicaSet have that in a condition.
func (e Evidence) refusal() Cause {
	if e.Subject.Kind == "Deployment" || e.Subject.Kind == "ReplicaSet" {
		return Cause{}
	}
	refusals := e.about(e.Subject, e.UID).after(successfulCreate, successfulDelete).with(failedCreate)
	for _, p := range e.Pods {
		refusals = refusals.since(p.pod.CreationTimestamp.Time)
	}
	text := refusals.present().message
	return Cause{Text: text, Fault: text != ""}
}

// ofClaims returns the Event that says why claims have no volume.
func ofClaims(claims ...history) Event {
	var failures, waits history
	for _, events := range claims {
		events = events.after(provisioningSucceeded)
		failures = append(failures, events.with(provisioningFailed, failedBinding, volumeMismatch)...)
		// Once a provisioner is at work, the consumer has come.
		waits = append(waits, events.after(externalProvisioning, provisioning).with(waitForFirstConsumer)...)
		waits = append(waits, events.with(externalProvisioning)...)
	}
	return cmp.Or(failures.present(), waits.present())
}
