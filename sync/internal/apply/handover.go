package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// handOver has the objects of a stage give up what only one can have, and other declared ones are to get. Their
// own changes would not do that where two Services swap their ports, or where the server fills one in again.
func (w *Writer) handOver(ctx context.Context, stage plan.Steps) {
	for _, s := range stage {
		_, ceded := w.toCede(ctx, s)
		isAwaitedHere := stage.Any(func(taker *plan.Step) bool { return taker.Givers.Has(s.Key) })
		// One that cannot get its own port keeps the one that it has.
		if len(ceded) == 0 || len(s.Forgone) > 0 && !isAwaitedHere {
			continue
		}
		// The taker may be refused just before this change, and look for the holder just after it.
		w.Checker.Ways.noteCleared(s.Key.Kind)
		w.App.Progress.Defined = true
		if !isAwaitedHere {
			ceded = w.refilled(ctx, s, ceded)
		}
		if len(ceded) > 0 {
			// If this fails, the taker is refused, and that says more.
			_ = w.Fence.inTurn(ctx, w.Reader.WatchOf(s), s.Key, func() error { return w.release(ctx, s, ceded) })
		}
	}
}

// toCede returns the live object of a change, and what that has which only other declared ones ask for.
func (w *Writer) toCede(ctx context.Context, s *plan.Step) (_ *kube.Object, things []string) {
	if s.Verb != plan.Update || !fields.KindHasExclusives(s.Key.GroupKind().String()) {
		return nil, nil
	}
	asked := plan.AskedByOthers(w.App, s)
	if len(asked) == 0 {
		return nil, nil
	}
	object, _ := w.Checker.read(ctx, s) // the taker is then refused, and that says more
	if object == nil {
		return nil, nil
	}
	held := fields.Exclusives(s.Key.GroupKind().String(), object.Content().Object)
	return object, list.Filter(held, func(what string) bool { return slices.Contains(asked, what) })
}

// refilled returns those of some things that an object would still have after its step. There are none if that would fail.
func (w *Writer) refilled(ctx context.Context, s *plan.Step, things []string) []string {
	trial, err := w.Checker.try(ctx, s)
	if err != nil || trial.Result == nil {
		return nil
	}
	kept := fields.Exclusives(s.Key.GroupKind().String(), trial.Result.Content().Object)
	return list.Filter(things, func(what string) bool { return slices.Contains(kept, what) })
}

// BreakDeadlock has the App's objects give up, ahead of their turn, what others are waiting for while the App
// is itself waiting for those. It returns the steps of the App if any had to, and whether that has been done.
func (w *Writer) BreakDeadlock(ctx context.Context) (steps plan.Steps, gave bool) {
	a := w.App
	awaited := w.Checker.Ways.deadlockedGivers(a)
	if len(awaited) == 0 {
		return nil, false
	}
	steps = w.Reader.Resolve(ctx, a.Bundle())
	for _, s := range steps.Where(func(s *plan.Step) bool {
		return awaited.Has(s.Key) && s.Fault == nil && s.Exists() && a.Source.Has(s.Live.Owner)
	}) {
		plan.Decide(a, s)
		// If this fails, the taker is refused again and says so.
		_ = w.Fence.inTurn(ctx, w.Reader.WatchOf(s), s.Key, func() error {
			changed, err := w.cede(ctx, s)
			gave = gave || changed
			return err
		})
	}
	if gave {
		a.Progress.Defined = true
		a.Next.Within(0)
	}
	return steps, gave
}

// cede takes from an object what other declared ones ask for, if nothing else is wrong with its own change.
func (w *Writer) cede(ctx context.Context, s *plan.Step) (changed bool, err error) {
	object, ceded := w.toCede(ctx, s)
	if len(ceded) == 0 {
		return false, nil
	}
	trial, err := w.Checker.try(ctx, s)
	if err != nil && !fault.Taken(err) {
		return false, err
	}
	if slices.ContainsFunc(ceded, func(what string) bool { return fields.Address(what) != "" }) {
		// Only with the Service does its address go.
		if mayGo := s.Object.Force && (err != nil || trial.Result == nil); !mayGo {
			return false, nil
		}
		err = w.recreateUnlessHeld(ctx, s, object)
		changed = s.Verb != plan.Update
	} else {
		err = w.release(ctx, s, ceded)
		changed = err == nil
	}
	if changed && s.Verb != plan.None {
		w.Checker.Ways.noteCleared(s.Key.Kind)
		if w.App.Draft.Has(s.Key) {
			w.App.Draft.Edit(s.Key, func(entry *inventory.Entry) { entry.Ceded = true })
		}
		w.Log.Object(s.Key, event.Notice, "it gives up "+strings.Join(ceded, " and ")+" ahead of its change, since another "+s.Key.Kind+" is waiting for that")
	}
	return changed, err
}

// release has a Service give up some node ports, or a PriorityClass its role as the default.
func (w *Writer) release(ctx context.Context, s *plan.Step, unwanted []string) error {
	object, err := w.Checker.read(ctx, s)
	if object == nil || err != nil {
		return err
	}
	if s.Key.GroupKind() == kinds.Service.GroupKind {
		return w.releasePorts(ctx, s, object, unwanted)
	}
	_, err = w.Client.Write().Patch(ctx, live.RefOf(s), fieldPatch(object, "globalDefault", nil))
	return err
}

// releasePorts has the server allocate other node ports in place of some. It keeps
// the old one for a port of the same name, so each has another name for a moment.
func (w *Writer) releasePorts(ctx context.Context, s *plan.Step, object *kube.Object, unwanted []string) error {
	before := object.Content().Object
	released, changed := fields.ReleasedPorts(before, unwanted)
	if !changed {
		return nil
	}
	patch := func(ports []any) map[string]any {
		return fieldPatch(object, "spec", map[string]any{"ports": ports})
	}
	object, err := w.Client.Write().Patch(ctx, live.RefOf(s), patch(released))
	if err != nil {
		return err
	}
	_, err = w.Client.Write().Patch(ctx, live.RefOf(s), patch(fields.PortsNamedAs(object.Content().Object, before)))
	return err
}

// fieldPatch returns a merge patch of one top-level field, which the server refuses if the object has changed since.
func fieldPatch(object *kube.Object, field string, value map[string]any) map[string]any {
	return map[string]any{"metadata": map[string]any{"resourceVersion": object.ResourceVersion}, field: value}
}
