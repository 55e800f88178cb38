package work

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// An App may be called healthy before the outcome of a change shows: a status with no generation may
// be about the earlier spec, and a container with no readiness probe is ready as soon as it runs. So
// each entry remembers its last change, and bad news within the timeout takes that verdict back.

// NoteChange takes an object before and after a change of the App has written it. before is nil if it was absent.
func (a *App) NoteChange(key inventory.Key, before, after *observed.Object) {
	entry := a.Draft.Entry(key)
	isNew := before == nil || before.UID != after.UID
	if !isNew && !hasNewSpec(entry, before, after) {
		return
	}
	change := inventory.Change{Time: Now()}
	if !isNew {
		a.Progress.changedAt.Set(key.Namespace+"/"+health.Subject(key.Kind, key.Name), change.Time)
	}
	// After a crash, the answer may be there already.
	isAnswered := isNew || before.Version == after.Version && after.Age == health.Current
	if !isAnswered && after.Reaction.Within > 0 {
		change.Unanswered = a.statusDigest(after)
	}
	if after.Generation != 0 {
		a.Draft.Edit(key, func(entry *inventory.Entry) { entry.Change = change })
	}
}

func hasNewSpec(entry inventory.Entry, before, after *observed.Object) bool {
	if before.Version == after.Version {
		// A crash has kept the write that changed it out of the record.
		return entry.UID == after.UID && entry.AppliedAt != 0 && after.AppliedAt > entry.AppliedAt
	}
	return after.Generation == 0 || before.Generation != after.Generation
}

func (a *App) statusDigest(object *observed.Object) string {
	status, _ := json.Marshal(object.Custom.Object["status"]) // it was decoded from JSON
	return a.Source.Builder.Digester.Of(string(status))
}

// lastChange is the entry's, unless this pass has since changed another object that its controller answers for.
func (a *App) lastChange(entry inventory.Entry, object *observed.Object) inventory.Change {
	change := entry.Change
	for _, other := range object.Reaction.Others {
		if at := a.Progress.changedAt.Get(entry.Namespace + "/" + other); at.After(change.Time) {
			change = inventory.Change{Time: at, Unanswered: a.statusDigest(object)}
		}
	}
	return change
}

// answerDue returns until when an object is not taken for healthy without an answer, which is zero if none is awaited.
func (a *App) answerDue(entry inventory.Entry, object *observed.Object) time.Time {
	change := a.lastChange(entry, object)
	if change.Unanswered == "" || object.Custom == nil || change.Unanswered != a.statusDigest(object) {
		return time.Time{}
	}
	return change.Time.Add(object.Reaction.Within)
}

// NoteAnswer looks whether an object's controller has answered its last change. result is the object's health.
func (a *App) NoteAnswer(entry inventory.Entry, object *observed.Object, result health.Result) {
	if object == nil || object.Custom == nil {
		return
	}
	change := a.lastChange(entry, object)
	// Until the App is rendered, its own rules of health are not known.
	if change.Unanswered == "" || a.Undecided() {
		return
	}
	now := time.Now()
	deadline := change.Time.Add(max(a.Timeout(), object.Reaction.Within))
	isAnswered := change.Unanswered != a.statusDigest(object)
	// It may have come while nobody was watching.
	isTimely := now.Before(deadline) || !object.ReportedAt.IsZero() && object.ReportedAt.Before(deadline)
	if isAnswered && isTimely && result.State != health.Healthy {
		a.retractHealth(entry.Key, change)
	}
	if isAnswered || now.After(deadline) {
		change.Unanswered = ""
	}
	a.Draft.Edit(entry.Key, func(entry *inventory.Entry) { entry.Change = change })
}

// NoteCrash takes the end of a brief run of a workload's container that has no readiness probe, or zero.
func (a *App) NoteCrash(key inventory.Key, at time.Time) {
	// Until the source has been read, the App's timeout is not known.
	if change := a.Draft.Entry(key).Change; a.Desired.Known && !at.IsZero() && at.Before(change.Time.Add(a.Timeout())) {
		a.retractHealth(key, change)
	}
}

// retractHealth has the outputs that were first called healthy after a change count as never having been.
func (a *App) retractHealth(key inventory.Key, change inventory.Change) {
	// The outputs that came with an object from another App are not among them.
	if a.Draft.Entry(key).Adopted {
		a.Draft.Edit(key, func(entry *inventory.Entry) { entry.FailedAt = change.Time })
	}
	outputs := slices.Clone(a.Draft.Record.Outputs)
	for i, output := range outputs {
		if output.HealthyAt.After(change.Time) {
			outputs[i].Healthy = false
			outputs[i].HealthyAt = time.Time{}
		}
	}
	a.Draft.Record.Outputs = outputs
}
