package apply

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Writer carries out single steps.
type Writer struct {
	App     *work.App
	Client  *kube.Client
	Reader  *live.Reader
	Checker *Checker
	Guard   guard.Guard
	Fence   Fence
	Record  *storage.Record
	Log     *eventlog.Log
	Memory  *Memory
}

// perform carries out steps concurrently, and leaves each one done or with its fault.
func (w *Writer) perform(ctx context.Context, steps plan.Steps) {
	steps = steps.Where(func(s *plan.Step) bool { return !s.Held() })
	if err := w.announceRuns(ctx, steps); err != nil {
		for _, s := range steps {
			s.Fault = fault.NewTransient(err)
			w.retractRun(s)
		}
		return
	}
	w.handOver(ctx, steps)
	parallel.Each(w.App.Source.Concurrency, steps, func(s *plan.Step) {
		if s.Verb.Repairs() && w.Memory.backingOff(w.App, s.Key) {
			return
		}
		err := w.Fence.inTurn(ctx, w.Reader.WatchOf(s), s.Key, func() error { return w.write(w.Checker.withWarnings(ctx, s), s) })
		if err != nil {
			w.Checker.refuse(ctx, s, err)
			s.Webhook = fault.FailedWebhook(err)
			w.retractRun(s)
		}
	})
}

func (w *Writer) write(ctx context.Context, s *plan.Step) (err error) {
	if reported, err := w.reportsDrift(ctx, s); reported || err != nil {
		return err
	}
	var object *kube.Object
	if needsWhole(s) {
		object, err = w.Checker.read(ctx, s)
	}
	switch {
	case err != nil:
		return err
	case s.Verb == plan.Relabel:
		return w.relabel(ctx, s, object)
	case s.Verb == plan.Rerun:
		return w.recreate(ctx, s, w.Guard.DeleteRun(ctx, s, object))
	case s.Recreates(w.App.Owner()):
		if err := w.Checker.Creatable(ctx, s); err != nil {
			return err
		}
		return w.recreateUnlessHeld(ctx, s, object)
	}
	if err := w.Checker.vet(s, object); err != nil {
		return w.overcome(ctx, s, err)
	}
	s.Hold = w.Checker.updateHold(ctx, s, object)
	if s.Held() {
		w.App.Draft.Hold(s.Key, s.Hold)
		return nil
	}
	if err := w.createHome(ctx, s); err != nil {
		return err
	}
	return w.apply(ctx, s, object)
}

// apply is the server-side apply. before is the live object, where that was needed.
func (w *Writer) apply(ctx context.Context, s *plan.Step, before *kube.Object) error {
	object, err := w.takeOver(ctx, s, before)
	if err != nil {
		return err
	}
	body := bodyFor(s, w.App.Owner(), object)
	if s.Object.Vanishes && s.Exists() {
		// If it has ended just now, the apply must not create it again.
		(&unstructured.Unstructured{Object: body}).SetUID(types.UID(s.Live.UID))
	}
	if s.Verb == plan.Compare && object == before {
		if would, err := send(ctx, w.Client.DryRun(), s, body); err == nil && live.SameContent(object, would) {
			w.settle(s, object, "")
			return nil
		}
	}
	result, err := send(ctx, w.Client.Write(), s, body)
	if mendable(s, err) {
		return w.overcome(ctx, s, err)
	}
	if err == nil && s.Exists() && !kinds.BuiltIn(s.Key.Group) && fields.Nulled(body, result.Content().Object) {
		result, err = send(ctx, w.Client.Write(), s, bodyFor(s, w.App.Owner(), result))
	}
	if err != nil {
		return err
	}
	hadNotDrifted := s.Verb.Repairs() && before != nil && live.SameContent(before, result)
	if hadNotDrifted || s.Exists() && s.Live.Version == result.ResourceVersion {
		w.settle(s, result, "")
		return nil
	}
	w.noteRepair(s, before)
	w.settle(s, result, ActionOf(s))
	return nil
}

// settle records that a step's object is as it should be. action is "" if nothing was changed.
func (w *Writer) settle(s *plan.Step, result *kube.Object, action event.Action) {
	written := w.Reader.Observe(s.Kind, result)
	w.Reader.WatchOf(s).Wrote(s.Key, written)
	if action == event.Configured {
		w.Memory.noteChanged(s.Key.Kind)
	}
	plan.Settle(w.App, s, written)
	if action != "" {
		w.Log.Object(s.Key, action, "")
	}
}

// noteRepair counts a write, if it was a repair. before is nil if the object was missing.
func (w *Writer) noteRepair(s *plan.Step, before *kube.Object) {
	if !s.RepairsDrift() {
		return
	}
	repair := inventory.Repair{Key: s.Key, Time: work.Now(), Deleted: before == nil}
	if before != nil {
		repair.Editor = fields.Read(s.Key.Kind, &before.ObjectMeta).LastEditor()
	}
	w.Memory.noteRepair(w.App, repair)
}

// takeOver sends a takeOverPatch. It returns the object itself, which may be nil, if there is nothing to do.
func (w *Writer) takeOver(ctx context.Context, s *plan.Step, object *kube.Object) (*kube.Object, error) {
	if object == nil {
		return nil, nil
	}
	object, err := w.restoreOwnership(ctx, s, object)
	if err != nil {
		return nil, err
	}
	patch := takeOverPatch(s, w.App.Owner(), object)
	if isIdle(patch) {
		return object, nil
	}
	return w.Client.Write().PatchMetadata(ctx, live.RefOf(s), patch)
}

// relabel takes an object whose content is not to be changed.
func (w *Writer) relabel(ctx context.Context, s *plan.Step, object *kube.Object) error {
	result, err := w.Client.Write().PatchMetadata(ctx, live.RefOf(s), relabelPatch(s, w.App.Owner(), object))
	if err != nil {
		return err
	}
	w.settle(s, result, event.Configured)
	if s.ReplacesRun() {
		s.Verb = plan.Rerun
		return w.recreate(ctx, s, w.Guard.DeleteRun(ctx, s, result))
	}
	return nil
}

// createHome comes before the apply, which would take over a namespace that somebody has just made.
func (w *Writer) createHome(ctx context.Context, s *plan.Step) error {
	if s.Exists() || !w.App.IsHome(s.Key) {
		return nil
	}
	body := unstructured.Unstructured{Object: kube.NamespaceBody(s.Key.Name)}
	body.SetLabels(w.App.Owner().Labels())
	_, err := w.Client.Write().Create(ctx, live.RefOf(s), body.Object)
	return err
}

// ensureNamespace creates a bundle's own namespace if its steps need it. It gets no owner, so that it is never pruned.
func (w *Writer) ensureNamespace(ctx context.Context, b *desired.Bundle, steps plan.Steps) error {
	name, err := w.Checker.NamespaceToCreate(ctx, b, steps)
	if name == "" {
		return err
	}
	_, err = w.Client.Write().Create(ctx, kube.Ref{Kind: kinds.Namespace}, kube.NamespaceBody(name))
	if err == nil {
		w.App.Progress.Defined = true
		w.Log.Object(desired.NamespaceKey(name), event.Created, "")
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
