package desired_test

import (
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

func TestARemovalDeletesOnlyWhatTheOtherToolWould(t *testing.T) {
	const deletes, none, hold = "", render.PruneNone, render.PruneHold
	type ancestors = []inventory.Ancestor
	for name, c := range map[string]struct {
		own       string
		ancestors ancestors
		want      string
	}{
		"its parent prunes":                  {deletes, ancestors{{App: "stays", OnRemoval: none}}, deletes},
		"it keeps its objects":               {none, ancestors{{App: "stays"}}, none},
		"its parent did not prune":           {deletes, ancestors{{App: "stays", Prune: none}}, none},
		"its parent no longer prunes":        {deletes, ancestors{{App: "cautious"}}, hold},
		"its parent goes, and takes it":      {deletes, ancestors{{App: "gone", Prune: none}, {App: "stays"}}, deletes},
		"its parent goes, and leaves it":     {deletes, ancestors{{App: "gone", OnRemoval: none}, {App: "stays"}}, none},
		"its parent would not be pruned":     {deletes, ancestors{{App: "gone"}, {App: "stays", Prune: hold}}, hold},
		"only the nearest that stays counts": {deletes, ancestors{{App: "stays"}, {App: "cautious", Prune: none}}, deletes},
		"the topmost would not prune itself": {deletes, ancestors{{App: "gone", Prune: hold}}, hold},
		"its parent in the hub stays":        {deletes, ancestors{{App: "far", InHub: true, OnRemoval: none}}, hold},
		"its parent in the hub goes":         {deletes, ancestors{{App: "stays", InHub: true, OnRemoval: none}}, none},
	} {
		wanted := (&desired.State{}).Next(desired.Statement{
			Apps: map[string]*desired.Target{"stays": {}, "cautious": {App: render.App{Spec: render.AppSpec{Prune: hold}}}},
			Hub:  dialect.Hub{Cluster: "hub", Apps: map[string]dialect.Parent{"far": {Prune: hold}}},
		}, nil)
		declaration := inventory.Declaration{By: inventory.Key{Kind: "Application", Name: "web"}, OnRemoval: c.own, Ancestors: c.ancestors}
		if got := wanted.PruneSettingOf(&inventory.Record{App: "web", Declaration: declaration}); got != c.want {
			t.Errorf("%s: the setting is %q, want %q", name, got, c.want)
		}
	}
}
