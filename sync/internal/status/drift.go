package status

import (
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// driftIn returns the first few objects whose drift has been left as it is.
func driftIn(a *work.App) (drift []inventory.Difference) {
	for entry := range a.Draft.All() {
		if entry.Drift != "" {
			drift = append(drift, inventory.Difference{Key: entry.Key, Missing: entry.Drift == inventory.DriftDeleted})
		}
	}
	slices.SortFunc(drift, func(x, y inventory.Difference) int { return x.Compare(y.Key) })
	return drift[:min(len(drift), limit.Listed)]
}

// withDrift has a message, which may be empty, tell of that too.
func withDrift(message string, a *work.App, of *inventory.Status) string {
	if len(of.Drift) == 0 {
		return message
	}
	if message != "" {
		message += "; "
	}
	return message + fmt.Sprintf("it has drifted: %s; trimtab sync %s/%s repairs that", Describe(of.Drift), a.Source.Name, a.Name)
}

// Describe names the first few of some differences.
func Describe(differences []inventory.Difference) string {
	var texts []string
	for _, d := range differences {
		texts = append(texts, d.String())
	}
	return wording.FirstFew(texts)
}
