package checks

import (
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/inventory"
)

func TestACommitThatWaitsOrIsRefusedIsJudgedAndNotTheOneThatRuns(t *testing.T) {
	for phase, want := range map[inventory.Phase]forge.Outcome{inventory.Failed: forge.Failure, inventory.Suspended: forge.Pending, inventory.Synced: forge.Pending} {
		record := &inventory.Record{App: "web", Status: inventory.Status{Revision: "old+2", PendingRevision: "new", Phase: phase, Health: inventory.Healthy}}
		fleet := Fleet{"eu": {Records: []*inventory.Record{record}}}
		if !slices.Contains(fleet.Touched("new"), "web") || !slices.Contains(fleet.Touched("old"), "web") || judged(record) != "new" {
			t.Errorf("%s: new touches %q, old touches %q, and %s is judged", phase, fleet.Touched("new"), fleet.Touched("old"), judged(record))
		}
		if got := Of(record); got.Outcome != want {
			t.Errorf("%s: the verdict is %v, want %s", phase, got, want)
		}
	}
}
