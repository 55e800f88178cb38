package rollout

import (
	"cmp"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// checkAgainIn is how soon an object that no watch of the App sees is looked at again.
const checkAgainIn = 2 * time.Second

func (g Gates) awaitDependencies(needs []render.Dependency) *work.Block {
	a := g.App
	for _, need := range needs {
		who := "the App " + need.App
		t, record := a.Desired.Apps[need.App], a.Records.Record(need.App)
		blocked := work.Unmet(who, t, record, need.Until)
		if blocked == nil {
			blocked = cmp.Or(g.awaitSoak(who, record, need.Soak.Duration), g.awaitHealthChecks(need.App))
		}
		if blocked != nil {
			blocked.Final = blocked.Final || !a.Source.Covers(need.App)
			return blocked
		}
	}
	return nil
}

// awaitSoak takes the record of an App that is healthy. Its time starts again whenever it has not been.
func (g Gates) awaitSoak(who string, record *inventory.Record, soak time.Duration) *work.Block {
	ends := record.Status.Since.Add(soak)
	if soak == 0 || !ends.After(g.App.Started) {
		return nil
	}
	g.App.Next.By(ends)
	message := fmt.Sprintf("waiting for %s to have been healthy for %s, which is at %s", who, soak, ends.Format("2006-01-02 15:04:05 MST"))
	return &work.Block{Phase: inventory.Pending, Message: message, Timed: true}
}

// awaitHealthChecks waits for the objects that another App has asked its dependants to.
func (g Gates) awaitHealthChecks(app string) *work.Block {
	t := g.App.Desired.Apps[app]
	for _, name := range t.App.Foreign.HealthChecks {
		why := g.Unhealthy(t, name)
		if why == "" {
			continue
		}
		g.App.Next.Within(checkAgainIn)
		blocked := work.Await(inventory.Pending, fmt.Sprintf("waiting for the %s, which the App %s checks: %s", name, app, why))
		blocked.Final = time.Since(g.App.Records.Record(app).Status.Since) > cmp.Or(t.App.Spec.Rollout.Timeout.Duration, work.DefaultTimeout)
		return blocked
	}
	return nil
}
