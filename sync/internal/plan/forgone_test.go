package plan_test

import (
	"fmt"
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
)

func TestWhoKeepsThePortThatARollbackAsksFor(t *testing.T) {
	scenario.Run(t, "forgone.yaml", func(t *testing.T, w *scenario.World) string {
		given := scenario.Given[struct {
			// Holder names the Service that has the port, and Waits says that the App shop is waiting for web's.
			Holder string
			Waits  bool
		}](t, w.Case)
		a := w.Pass(w.Case.App)
		s := w.Plan(a).Steps[0]
		port := s.Exclusives()[0]
		holders := map[string]inventory.Key{}
		if given.Holder != "" {
			holders[port] = inventory.Key{Kind: "Service", Namespace: "web", Name: given.Holder}
		}
		blocked := map[string]plan.Obstacles{}
		if given.Waits {
			blocked["shop"] = plan.Obstacles{{Key: s.Key, App: a.Name, Stays: true, Certain: true}}
		}
		if keeper, isKept := plan.Keeper(a, s, port, holders, blocked); isKept {
			return fmt.Sprintln(keeper)
		}
		return "nobody\n"
	})
}
