package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
)

// TestCandidates prints what could be in the way of the object that is created.
func TestCandidates(t *testing.T) {
	scenario.Run(t, "obstacles.yaml", func(_ *testing.T, w *scenario.World) string {
		a := w.Pass(w.Case.App)
		created := w.Plan(a).Steps.Where(func(s *plan.Step) bool { return s.Verb == plan.Create })
		var out strings.Builder
		for _, o := range plan.Candidates(a, created[0]) {
			o.Certain = true
			fmt.Fprintln(&out, plan.Obstacles{o}.Explain(a.Name))
		}
		return out.String()
	})
}

func TestNoObstacleIsCertainWhileSomethingElseIsRefused(t *testing.T) {
	old := plan.Obstacle{Key: inventory.Key{Kind: "Service", Namespace: "web", Name: "old"}, App: "other", Certain: true}
	blocked := &plan.Step{Fault: &fault.Fault{Class: fault.Contested}, Obstacles: plan.Obstacles{old}}
	if alone := (plan.Steps{blocked, {}}).Obstacles(); !alone.GiveWay() || !alone.AllOutside("web") || alone.AllOutside("other") {
		t.Errorf("alone, the obstacles are %v", alone)
	}
	beside := plan.Steps{blocked, {Fault: &fault.Fault{Class: fault.Rejected}}}.Obstacles()
	if beside.GiveWay() || !strings.Contains(beside.Explain("web"), "trimtab approve other") {
		t.Errorf("beside a refusal, the obstacles are %v", beside)
	}
}
