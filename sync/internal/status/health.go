package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Sighting is what a pass knows of one of the App's objects.
type Sighting struct {
	// Live is nil if the object is absent.
	Live *observed.Object
	// Err says why its kind cannot be watched.
	Err error
	// Fight, if set, says who keeps undoing its repair.
	Fight string
}

// Problem is an object that is not healthy.
type Problem struct {
	Key inventory.Key
	// Live is nil if the object is absent, or not known.
	Live    *observed.Object
	State   health.State
	Message string
	// Lasting is true if waiting will not help.
	Lasting bool
	// Patient is true for a Job, which may take as long as it needs.
	Patient bool
}

// HasHealth is false for an App that is removed, or of which nothing is known.
func HasHealth(a *work.App) bool {
	unknown := a.Undecided() && a.Draft.IsEmpty() && a.Draft.Record.Status.Phase != inventory.Synced
	return !a.Removed() && !unknown
}

// Problems judges every object that the App still wants, and returns those that are not healthy, by key.
func Problems(a *work.App, look func(inventory.Key) Sighting) []Problem {
	var found []Problem
	for entry := range a.Draft.All() {
		if !counts(a, entry) {
			continue
		}
		var result health.Result
		var object *observed.Object
		switch seen := look(entry.Key); {
		case seen.Err != nil:
			result = health.Result{State: health.Unknown, Message: seen.Err.Error()}
		case seen.Fight != "":
			result = health.Result{State: health.Degraded, Message: seen.Fight}
		case !isSpent(a, entry):
			object = seen.Live
			result = a.HealthOf(entry, object)
		}
		if result.State == health.Healthy {
			continue
		}
		found = append(found, Problem{
			Key:     entry.Key,
			Live:    object,
			State:   result.State,
			Message: result.Message,
			Lasting: result.State >= health.Unknown,
			Patient: entry.Run.ID != "" || entry.GroupKind().String() == health.JobSet,
		})
	}
	slices.SortFunc(found, func(x, y Problem) int { return x.Key.Compare(y.Key) })
	return found
}

// counts is false for an object that is leaving, and for one that is not the App's until that is approved.
func counts(a *work.App, entry inventory.Entry) bool {
	leaving := a.Progress.Applied && !a.Desired.Declares(a.Name, entry.Key) && !a.Desired.OutlastsRollback(a.Name, entry)
	unapproved := entry.UID == "" && entry.Hold.Reason != "" || entry.Undone()
	return !leaving && !unapproved
}

// isSpent reports whether an entry is a run of another change, or a hook that never ran.
func isSpent(a *work.App, entry inventory.Entry) bool {
	isHook := entry.Order.Phase() != int(marker.Sync) && entry.Order.Phase() != desired.PhaseDefinitions
	neverRan := isHook && entry.UID == "" && a.Progress.Applied
	otherChange := entry.Run.OfHook() && entry.Run.ID != a.Draft.Record.Progress.HookRunID()
	return neverRan || otherChange || slices.Contains(a.Progress.PassedOver, entry.Key)
}

// Assessment is the health of an App. The zero value is that of one which has none.
type Assessment struct {
	Health inventory.Health
	// Problems are the worst objects.
	Problems []inventory.Problem
	// Lasting is true if waiting will not make it healthy.
	Lasting bool
}

// Health sums up an App's problems. Those that have outlasted its timeout count as degraded.
func Health(a *work.App, problems []Problem) Assessment {
	since := &a.Draft.Record.Progress.Waiting
	if !slices.ContainsFunc(problems, func(p Problem) bool { return !p.Patient }) {
		*since = time.Time{}
	} else if since.IsZero() {
		*since = work.Now()
	}
	var assessment Assessment
	var worst health.State
	for i := range problems {
		p := &problems[i]
		switch left := a.Timeout() - time.Since(*since); {
		case p.Patient || p.Lasting:
		case left > 0:
			a.Next.Within(left)
		default:
			p.State = health.Degraded
			p.Lasting = true
			p.Message = fmt.Sprintf("not ready after %s: %s", a.Timeout(), p.Message)
		}
		worst = max(worst, p.State)
		assessment.Lasting = assessment.Lasting || p.Lasting
	}
	assessment.Health = inventory.Health(worst.String())
	slices.SortStableFunc(problems, func(x, y Problem) int { return y.rank() - x.rank() })
	for _, p := range problems[:min(len(problems), limit.Listed)] {
		assessment.Problems = append(assessment.Problems, inventory.Problem{Key: p.Key, Health: inventory.Health(p.State.String()), Message: a.Safe(p.Message)})
	}
	return assessment
}

// rank has what exists and is unhealthy say more than what waits behind it.
func (p Problem) rank() int {
	if p.Live == nil && p.State == health.Progressing {
		return 0
	}
	return int(p.State)
}
