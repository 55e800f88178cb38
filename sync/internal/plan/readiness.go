package plan

import (
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Readiness is a step's health, for what comes after it.
func Readiness(a *work.App, s *Step) health.Result {
	switch {
	case !s.Done():
		return health.Result{State: health.Progressing, Message: "not applied yet"}
	case s.Idle, s.Object.Unawaited, slices.Contains(a.Progress.PassedOver, s.Key):
		return health.Result{}
	}
	return a.HealthOf(a.Draft.Entry(s.Key), s.Live)
}

// FirstUnready returns the first step that a later wave must wait for, or nil.
func FirstUnready(a *work.App, steps Steps) *Step {
	for _, s := range steps {
		if Readiness(a, s).State != health.Healthy {
			return s
		}
	}
	return nil
}

// WaitFor notes that the App goes no further until an object is healthy. A failure says more than a wait.
func WaitFor(a *work.App, key inventory.Key, result health.Result) {
	waiting := &a.Progress.Waiting
	if result.State >= health.Unknown {
		*waiting = work.Wait{Text: fmt.Sprintf("stopped at %s: %s", key, a.Safe(result.Message)), On: key, Hopeless: true}
	} else if waiting.Text == "" {
		*waiting = work.Wait{Text: fmt.Sprintf("waiting for %s: %s", key, a.Safe(result.Message)), On: key}
	}
}
