package statusbranch

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

func TestAFileHasThePendingRevisionTheCauseAndTheChart(t *testing.T) {
	record := &inventory.Record{
		Status:  inventory.Status{Revision: "aaaa"},
		History: []inventory.Outcome{{Revision: "aaaa+2", Cause: inventory.CauseChart}},
		Outputs: []inventory.OutputRef{{Chart: "web 1.1.0"}},
	}
	before := fileOf(record)
	record.Status.PendingRevision = "bbbb"
	f := fileOf(record)
	testenv.Contains(t, string(f.encode()), "revision: aaaa", "pendingRevision: bbbb", "cause: chart", "chart: web 1.1.0")
	testenv.Contains(t, string(readme(map[string]statusFile{"o/c/s/web.yaml": f})), "aaaa (pending: bbbb)")
	if !f.transitionFrom(before) {
		t.Error("a revision that begins to wait is no transition")
	}
}
