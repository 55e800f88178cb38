package rollout_test

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/sync/internal/scenario"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
)

// TestMovedObjects prints what an App applies once a change that has failed is rolled back.
func TestMovedObjects(t *testing.T) {
	scenario.Run(t, "received.yaml", func(t *testing.T, w *scenario.World) string {
		var p printer
		settle(t, w, "web", state.Requests{}, &printer{})
		if then := scenario.Given[given](t, w.Case).Then; then != nil {
			giver := w.Pass("worker")
			for _, taken := range w.Cache.Record("web").Entries {
				giver.Draft.Delete(taken.Key)
			}
			w.Save(giver)
			w.Publish(then, len(w.Case.Before)+2)
			settle(t, w, w.Case.App, state.Requests{}, &printer{})
		}
		a := w.Pass(w.Case.App)
		for _, o := range a.Bundle().Objects {
			p.say(o.Key(), o.Manifest.Content().Object["spec"], o.Ignore)
		}
		p.say(status.PinMessage(a))
		return p.out.String()
	})
}
