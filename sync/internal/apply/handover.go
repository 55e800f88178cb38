package apply

import (
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// handOverPorts has the Services of a stage give up the node ports that others of it are to get. Their own
// changes would not do that where two swap their ports, or where the server fills one in again.
func (w *Writer) handOverPorts(ctx context.Context, stage plan.Steps) {
	for _, taker := range stage.Where(func(s *plan.Step) bool { return s.Givers != nil }) {
		for _, giver := range stage.Where(func(s *plan.Step) bool { return slices.Contains(taker.Givers, s.Key) }) {
			wanted := fields.Exclusives(taker.Key.GroupKind().String(), taker.Object.Manifest.Content().Object)
			// If this fails, the taker is refused, and that says more.
			_ = w.Fence.inTurn(ctx, w.Reader.WatchOf(giver), giver.Key, func() error { return w.releasePorts(ctx, giver, wanted) })
		}
	}
}

// releasePorts has the server allocate other node ports in place of some. It keeps
// the old one for a port of the same name, so each has another name for a moment.
func (w *Writer) releasePorts(ctx context.Context, s *plan.Step, unwanted []string) error {
	object, err := w.Checker.read(ctx, s)
	if object == nil || err != nil {
		return err
	}
	before := object.Content().Object
	released, changed := fields.ReleasedPorts(before, unwanted)
	if !changed {
		return nil
	}
	patch := func(ports []any) map[string]any {
		return map[string]any{"metadata": map[string]any{"resourceVersion": object.ResourceVersion}, "spec": map[string]any{"ports": ports}}
	}
	object, err = w.Client.Write().Patch(ctx, live.RefOf(s), patch(released))
	if err != nil {
		return err
	}
	_, err = w.Client.Write().Patch(ctx, live.RefOf(s), patch(fields.PortsNamedAs(object.Content().Object, before)))
	return err
}
