package main

import (
	"context"
	"fmt"
	"os"

	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
)

type placedPlan struct {
	place place
	plan  diff.Plan
}

func (s *sourceFlags) plans(ctx context.Context) (all []placedPlan, err error) {
	results, err := inClusters(ctx, s, func(cluster *trimsync.Cluster, t task) ([]diff.Plan, error) {
		return cluster.Diff(ctx, t.job)
	})
	for _, r := range results {
		for _, plan := range r.value {
			all = append(all, placedPlan{r.place, plan})
		}
	}
	return all, err
}

func countChanges(plans []placedPlan) (n int) {
	for _, placed := range plans {
		n += len(placed.plan.Changes)
	}
	return n
}

// planJSON is what -o prints of one App's plan.
type planJSON struct {
	Name    string       `json:"name"`
	Source  string       `json:"source"`
	Cluster string       `json:"cluster"`
	Changes []changeJSON `json:"changes"`
	Error   string       `json:"error,omitempty"`
}

type changeJSON struct {
	inventory.Key
	Action event.Action `json:"action"`
	Reason string       `json:"reason,omitempty"`
	Before string       `json:"before,omitempty"`
	After  string       `json:"after,omitempty"`
}

// printPlans prints the plans, and returns an error if any App would fail.
func printPlans(plans []placedPlan, output outputFlag, asText func(terminal.Screen, diff.Plan)) error {
	failed := 0
	apps := []planJSON{}
	for _, placed := range plans {
		plan := placed.plan
		app := planJSON{Name: plan.App, Source: placed.place.source, Cluster: placed.place.cluster, Changes: []changeJSON{}}
		plan.App = placed.place.name(plan.App)
		if output == "" {
			asText(terminal.On(os.Stdout), plan)
		}
		terminal.On(os.Stderr).Remarks(plan)
		for _, c := range plan.Changes {
			app.Changes = append(app.Changes, changeJSON{c.Object, c.Action, c.Reason, c.Before, c.After})
		}
		if plan.Err != nil {
			failed++
			app.Error = plan.Err.Error()
		}
		apps = append(apps, app)
	}
	if output != "" {
		if err := printAs(output, map[string][]planJSON{"apps": apps}); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s would fail", failed, wording.Count(len(plans), "App"))
	}
	return nil
}
