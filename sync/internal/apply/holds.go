package apply

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// updateHold returns the hold, if any, on changing an object in place. object may be nil.
func (c *Checker) updateHold(ctx context.Context, s *plan.Step, object *kube.Object) inventory.Hold {
	if object == nil || !guard.JudgesUpdates(s.Key.GroupKind()) {
		return inventory.Hold{}
	}
	return c.Guard.Update(ctx, s, object, updateOf(s, c.App.Owner(), object).Whole())
}

// HoldOn returns the hold, if any, that a step which has been tried would meet.
func (c *Checker) HoldOn(ctx context.Context, s *plan.Step, t *Trial) inventory.Hold {
	switch {
	case s.Verb == plan.Rerun || s.Verb == plan.Relabel:
		return inventory.Hold{}
	case t.Result != nil:
		return c.updateHold(ctx, s, t.Live)
	}
	return c.Guard.Recreate(ctx, s, t.Live).Hold()
}

// AwaitPrerequisites keeps a whole change from starting while a step that it needs is held.
func (c *Checker) AwaitPrerequisites(ctx context.Context, p *plan.Plan, drains bool) (*work.Block, error) {
	var blocked *work.Block
	for _, s := range p.Steps {
		if s.Fault != nil || s.Held() || !guard.IsPrerequisite(s, p.Steps, drains) {
			continue
		}
		object, err := c.read(ctx, s)
		if err != nil {
			return nil, err
		}
		s.Hold = c.updateHold(ctx, s, object)
		if s.Held() {
			plan.AcceptStep(c.App, s)
			blocked = work.Stop(inventory.Pending, "the rest of the change waits, as "+status.HeldMessage(c.App))
		}
	}
	return blocked, nil
}
