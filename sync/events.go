package sync

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/trimtab-dev/trimtab/inventory"
)

// startEvents sends Events until ctx ends. No sync waits for one, and client-go drops a flood.
func (e *engine) startEvents(ctx context.Context) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: e.cluster.events})
	e.recorder = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "trimtab"})
}

// recordEvent sends an Event when an App has come to an outcome.
func (e *engine) recordEvent(before, after *inventory.Record) {
	if e.recorder == nil {
		return
	}
	is, kind := after.Status, corev1.EventTypeWarning
	var reason string
	switch changed := !is.Since.Equal(before.Status.Since); {
	case after.Rollout.Pin.To != "" && after.Rollout.Pin != before.Rollout.Pin:
		reason, is.Message = "RolledBack", "rolled back "+after.Rollout.Pin.Reason
	case changed && is.Phase == inventory.Failed:
		reason = string(is.Phase)
	case changed && is.Health == inventory.Degraded:
		reason = string(is.Health)
	case len(after.Held()) > len(before.Held()):
		reason = "DeletionHeld"
	case changed && is.Phase != inventory.Applying && is.Health != inventory.Progressing:
		kind, reason = corev1.EventTypeNormal, string(is.Phase)
	default:
		return
	}
	e.recorder.Eventf(e.cluster.store.Reference(after), kind, reason, "%s/%s at %s: %s", after.Source, after.App, is.Revision, cmp.Or(is.Message, string(is.Health)))
}
