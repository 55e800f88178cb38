package terminal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
)

func TestWhatRunsWhatWaitsAndWhatIsHeldAreToldApart(t *testing.T) {
	const running, pending = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
	app := catalog.App{Name: "web", Revision: running + "+2", PendingRevision: pending, Held: []inventory.Held{{Code: inventory.HoldScalesVolumes}}}
	history := []inventory.Outcome{{Revision: running + "+2", Cause: inventory.CauseChart, Chart: "web 1.1.0"}, {Revision: running, Chart: "web 1.0.0"}}
	file, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	testenv.Check(t, err)
	defer file.Close()
	On(file).List([]catalog.App{app})
	On(file).Status(catalog.Detail{App: app, SourceRevision: pending, Chart: "web 1.1.0", History: history})
	text, err := os.ReadFile(file.Name())
	testenv.Check(t, err)
	testenv.Contains(t, string(text), "PENDING", "aaaaaaaaaaaa+2 ", " bbbbbbbbbbbb\n", "Pending:  "+pending, "Chart:    web 1.1.0",
		"(the new chart web 1.1.0)", "(chart web 1.0.0)", "Held changes:", "To go ahead: trimtab approve")
	testenv.Lacks(t, string(text), "delet", "the source is at")
}
