package sync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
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
	case after.Rollout.Pin.To != "" && (after.Rollout.Pin.To != before.Rollout.Pin.To || after.Rollout.Pin.Reason != before.Rollout.Pin.Reason):
		reason = "RolledBack"
		is.Message = "rolled back " + after.Rollout.Pin.Reason
	case changed && is.Phase == inventory.Failed:
		reason = string(is.Phase)
	case changed && is.Health == inventory.Degraded:
		reason = string(is.Health)
	case len(after.Held()) > len(before.Held()):
		reason = "DeletionHeld"
	case changed && is.Phase != inventory.Applying && is.Health != inventory.Progressing:
		kind = corev1.EventTypeNormal
		reason = string(is.Phase)
	default:
		return
	}
	e.recorder.Eventf(e.cluster.store.Reference(after), kind, reason, "%s/%s at %s: %s", after.Source, after.App, lastOutput(after), cmp.Or(is.Message, string(is.Health)))
}

// lastOutput names an App's newest output, with its cause where that is no commit.
func lastOutput(r *inventory.Record) string {
	if len(r.History) == 0 || inventory.CommitOf(r.History[0].Revision) != r.Status.Latest() {
		return r.Status.Latest()
	}
	switch last := r.History[0]; last.Cause {
	case inventory.CauseChart:
		return last.Revision + ", with the new chart " + last.Chart
	case inventory.CauseInput:
		return last.Revision + ", after a change outside the source"
	default:
		return last.Revision
	}
}

// announce emits the events that tell a saved record from the one before.
func (p *pass) announce(before, after *inventory.Record) {
	if before == nil {
		before = &inventory.Record{}
	}
	for _, notice := range after.Status.Notices {
		if !slices.Contains(before.Status.Notices, notice) {
			p.emit(event.Event{App: p.app, Action: event.Notice, Detail: notice})
		}
	}
	wasHeld := map[inventory.Key]inventory.Hold{}
	for _, entry := range before.Held() {
		wasHeld[entry.Key] = entry.Hold
	}
	for _, entry := range after.Held() {
		if was := wasHeld[entry.Key]; was.Reason != entry.Hold.Reason || !was.Since.Equal(entry.Hold.Since) {
			p.emit(event.Event{App: p.app, Object: entry.Key, Action: event.Held, Detail: entry.Hold.Reason})
		}
	}
	p.recordEvent(before, after)
	was, is := before.Status, after.Status
	if was.Since.Equal(is.Since) && was.Phase == is.Phase && was.Message == is.Message || is.Phase == inventory.Applying && is.Message == "" {
		return
	}
	ev := event.Event{App: p.app, Action: event.Status, Detail: strings.TrimSuffix(fmt.Sprintf("%s, %s: %s", is.Phase, is.Health, is.Message), ": ")}
	if is.Phase == inventory.Failed {
		ev.Action = event.Failure
		ev.Detail = is.Message
	}
	p.emit(ev)
}

func (p *pass) announceApplied() {
	if p.changeBegan.IsZero() {
		return
	}
	ev := event.Event{App: p.app, Action: event.Applied, Took: time.Since(p.changeBegan)}
	// A change of variables or remotes comes with no new revision.
	if p.draft.Progress.Change > 1 && p.world.revision != p.appliedRevision {
		ev.Lag = max(time.Since(p.world.time), ev.Took)
	}
	p.changeBegan = time.Time{}
	p.emit(ev)
}
