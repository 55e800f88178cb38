package apply

import (
	"context"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// reportsDrift records how a step's object has drifted, in place of repairing it. It
// returns false if the step is to go on: because its App repairs, or nothing has drifted.
func (w *Writer) reportsDrift(ctx context.Context, s *plan.Step) (bool, error) {
	a := w.App
	if !s.RepairsDrift() || !a.LeavesDrift(s.Object.Unwatched) {
		return false, nil
	}
	seen := inventory.DriftDeleted
	if s.Exists() {
		seen = s.Live.Fingerprint
	}
	if s.Exists() && (a.Draft.Entry(s.Key).Drift != seen || a.Thorough) {
		if agrees, err := w.Checker.Agrees(ctx, s); agrees || err != nil {
			return false, err
		}
	}
	s.Verb = plan.None
	if !s.Object.Unwatched {
		a.Draft.Edit(s.Key, func(entry *inventory.Entry) { entry.Drift = seen })
	}
	return true, nil
}
