package apply

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

func startsVanishing(s *plan.Step) bool { return s.Object.Vanishes && s.Verb == plan.Create }

// announceRuns records the runs that are about to start, of Jobs that could
// end and vanish before they are recorded otherwise.
func (w *Writer) announceRuns(ctx context.Context, steps plan.Steps) error {
	starting := steps.Where(startsVanishing)
	if starting == nil {
		return nil
	}
	for _, s := range starting {
		w.App.Draft.Edit(s.Key, func(entry *inventory.Entry) {
			entry.Run = inventory.Run{ID: s.RunID}
			entry.Digest = s.Object.Digest
		})
	}
	return w.Record.Save(ctx, w.App)
}

// retractRun undoes announceRuns for a Job that could not be created. If it
// was created all the same, the watch will show it.
func (w *Writer) retractRun(s *plan.Step) {
	if startsVanishing(s) {
		w.App.Draft.Edit(s.Key, func(entry *inventory.Entry) {
			entry.Run = inventory.Run{}
			entry.Digest = ""
		})
	}
}

// finishRuns waits for the hooks to end.
func (w *Writer) finishRuns(steps plan.Steps) {
	for _, s := range steps {
		switch {
		case s.Verb == plan.Await:
			plan.WaitFor(w.App, s.Key, health.Result{State: health.Progressing, Message: "the one before it is still being deleted"})
		case s.RunID == "" || !s.Done():
		case s.Object.IsRunHook():
			if result := plan.Readiness(w.App, s); result.State != health.Healthy {
				plan.WaitFor(w.App, s.Key, result)
			}
		case s.Live == nil && w.App.Draft.Has(s.Key):
			// A label that changes after a Job has gone changes nothing.
			w.App.Draft.Edit(s.Key, func(entry *inventory.Entry) { entry.Digest = s.Object.Digest })
		}
	}
}

// deleteHooks deletes, one after the other, those whose policy says so.
func (w *Writer) deleteHooks(ctx context.Context, spent plan.Steps) {
	for _, s := range spent {
		if err := w.deleteHook(ctx, s); err != nil {
			s.Fault = w.Checker.FaultOf(s, err)
		}
	}
}

func (w *Writer) deleteHook(ctx context.Context, s *plan.Step) error {
	// Once it is gone, only the record says that it has run.
	if err := w.Record.Save(ctx, w.App); err != nil {
		return err
	}
	object, err := w.Client.Get(ctx, live.RefOf(s))
	if object == nil || string(object.UID) != s.Live.UID {
		return err
	}
	if w.Fence.News.Suspended(w.App.Name) {
		return errChanged
	}
	judged := w.Guard.DeleteRun(ctx, s, object)
	if !judged.Passed() {
		w.Log.Once(event.Notice, s.Key.String()+" stays in spite of its delete policy, as "+judged.Hold().Reason)
		return nil
	}
	gone, err := w.Guard.Gate().Delete(ctx, judged)
	if gone {
		w.Reader.WatchOf(s).Deleted(s.Key, object.UID)
	}
	if err == nil {
		s.Live = nil
	}
	return err
}
