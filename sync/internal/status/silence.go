package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
)

// firstReportWithin is how long a kind of which nothing is known may go without a status.
const firstReportWithin = 30 * time.Second

func (p Problem) isSilent() bool { return p.Silence != 0 }

// isAtWork is true for an object that may yet become healthy. It may be the controller that a silent one needs.
func (p Problem) isAtWork() bool { return p.Live != nil && !p.isSilent() && !p.Lasting }

// awaitsOnlyReports is true if nothing but silence keeps an App waiting.
func awaitsOnlyReports(problems []Problem) bool {
	return slices.ContainsFunc(problems, Problem.isSilent) && !slices.ContainsFunc(problems, Problem.isAtWork)
}

// restartsWait reports whether the time that has passed must not count against the problems that remain.
// That is so when a silence has been broken, and when all that is left is silence, since a controller may just have started.
func restartsWait(before []inventory.Problem, problems []Problem) bool {
	return slices.ContainsFunc(before, func(was inventory.Problem) bool {
		i := slices.IndexFunc(problems, func(p Problem) bool { return p.Key == was.Key })
		if i < 0 {
			return awaitsOnlyReports(problems)
		}
		return was.Health == inventory.Unknown && problems[i].isAtWork()
	})
}

// patience is how long a problem may last.
func (p Problem) patience(timeout time.Duration) time.Duration {
	if p.Silence == health.MayNeverReport {
		return min(timeout, firstReportWithin)
	}
	return timeout
}

// giveUp ends the wait for an object. Silence is no failure of the change, so it leads to no rollback.
func (p *Problem) giveUp(after time.Duration) {
	p.Lasting = true
	if !p.isSilent() {
		p.State = health.Degraded
		p.Message = fmt.Sprintf("not ready after %s: %s", after, p.Message)
		return
	}
	p.State = health.Unknown
	p.Message = fmt.Sprintf("not known after %s: %s; check that its controller runs, or give %s a rule "+
		`in the App's health or the Configuration's healthRules (healthy: "true" if it never reports)`, after, p.Message, p.Key.Kind)
}
