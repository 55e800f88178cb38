package work

import (
	"cmp"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// Records are those of a source's Apps as they are now. None may be changed.
type Records interface {
	// Record returns nil if the App has none.
	Record(app string) *inventory.Record
	// Records returns all, sorted by App.
	Records() []*inventory.Record
	// RolledBack returns those that have a rollback, sorted by App.
	RolledBack() []*inventory.Record
}

// App is what one pass knows of its App.
type App struct {
	Name   string
	Source *Source
	// Desired is the state in force when the pass began.
	Desired *desired.State
	// Target is nil if the App is removed, or nothing is known yet.
	Target  *desired.Target
	Records Records
	Memory  *Memory

	Started time.Time
	// Afresh ignores backoffs, and judges holds anew.
	Afresh bool
	// Thorough compares every object, in case a watch has missed something.
	Thorough bool

	// Draft is nil until the record has been read.
	Draft    *Draft
	Progress Progress
	Result   Result
	// Next is when the next pass is due.
	Next Deadline
}

// Owner returns the labels of the App's objects.
func (a *App) Owner() marker.Owner { return a.Source.Owner(a.Name) }

// Removed reports whether the source no longer has the App.
func (a *App) Removed() bool { return a.Desired.Removed(a.Name) }

// Undecided is true while nothing is known of what the App should be, and its
// phase stays as it was.
func (a *App) Undecided() bool { return !a.Desired.Known || a.Target != nil && a.Target.Rendering() }

// Bundle is what is to be applied, or nil.
func (a *App) Bundle() *desired.Bundle {
	if a.Target == nil {
		return nil
	}
	return a.Target.Bundle
}

// RolledBack reports whether a stored output stands in for what the source has.
func (a *App) RolledBack() bool { return a.Target != nil && a.Target.Pin != nil }

// SameOutput reports whether the record already speaks of the target.
func (a *App) SameOutput() bool {
	return a.Target != nil && a.Target.Digest == a.Draft.Record.Progress.Seen
}

// Rollout is the App's rollout section, which is empty if the App is removed or not known.
func (a *App) Rollout() render.Rollout {
	if a.Target == nil {
		return render.Rollout{}
	}
	return a.Target.App.Spec.Rollout
}

// Timeout is how long the App may take to become healthy, and others to drain for it.
func (a *App) Timeout() time.Duration { return cmp.Or(a.Rollout().Timeout.Duration, DefaultTimeout) }

// DefaultTimeout is that of an App which gives none.
const DefaultTimeout = 5 * time.Minute

// PrunePolicy is the App's prune setting: for a removed App, the last one recorded.
func (a *App) PrunePolicy() string {
	switch {
	case a.Desired.Purpose == desired.HandBack:
		return render.PruneNone
	case a.Desired.IsTeardown():
		return "safe"
	case a.Target != nil:
		return a.Target.App.Spec.Prune
	}
	return a.Desired.PruneSettingOf(&a.Draft.Record)
}

// LeavesDrift reports whether an object's drift stays as it is. It is repaired with the App's next change, and when a person asks.
func (a *App) LeavesDrift(isUnwatched bool) bool {
	record := &a.Draft.Record
	setting := record.Declaration.Drift
	if a.Bundle() != nil {
		setting = a.Target.App.Spec.Drift
	}
	return (setting == render.DriftReport || isUnwatched) && record.AppliedWhole() && !a.Progress.SyncAsked && !a.Source.Names(a.Name)
}

// Adopts reports whether the App may take objects over from other tools, by a bundle of its own.
func (a *App) Adopts(b *desired.Bundle) bool {
	return a.Source.Adopt || b.Spec.Adopt || a.Draft.Record.Rollout.Adopts
}

// Terms are a guest's: for one that is removed or not known, the last recorded.
func (a *App) Terms() inventory.Terms {
	if a.Target != nil {
		return a.Target.Terms
	}
	return a.Draft.Record.Terms
}

// IsHome reports whether an object is the namespace that was made for a guest.
func (a *App) IsHome(key inventory.Key) bool {
	return a.Terms().Home != "" && key == desired.NamespaceKey(a.Terms().Home)
}

// LosesHome is true for a guest that goes with its namespace.
func (a *App) LosesHome() bool { return a.Terms().Home != "" && a.Removed() }

// Lists reports whether the record of some App has an object.
func (a *App) Lists(app string, key inventory.Key) bool {
	record := a.Records.Record(app)
	return record != nil && record.Has(key)
}

// Givers returns the records of the Apps that still list objects which this one is to take.
func (a *App) Givers() []*inventory.Record { return a.GiversOf(a.Name) }

// GiversOf is Givers for any App.
func (a *App) GiversOf(taker string) (records []*inventory.Record) {
	for _, giver := range a.Desired.Moves.Givers[taker] {
		moves := func(entry inventory.Entry) bool { return a.Desired.TakerOf(giver, entry.Key) == taker }
		if record := a.Records.Record(giver); record != nil && slices.ContainsFunc(record.Entries, moves) {
			records = append(records, record)
		}
	}
	return records
}

// AwaitsSuccessor is true for the old name of a renamed App, until its record has been inherited.
func (a *App) AwaitsSuccessor() bool {
	return slices.ContainsFunc(a.Desired.Moves.Takers[a.Name], func(taker string) bool {
		isNewName := a.Desired.Moves.Renamed[taker] == a.Name
		return isNewName && a.Source.Covers(taker) && a.Draft.Record.Progress.Change > 0 && a.Records.Record(taker).Vacant()
	})
}

// IsNeighbours reports whether an object, which may be nil, belongs to another App of the source.
func (a *App) IsNeighbours(object *observed.Object) bool {
	return object != nil && a.Source.Has(object.Owner) && object.Owner.App != "" && object.Owner.App != a.Name
}

var runStates = map[inventory.Health]health.State{inventory.Healthy: health.Healthy, inventory.Degraded: health.Degraded, inventory.Unknown: health.Unknown}

// HealthOf gives an entry's health. object is nil if it is absent.
func (a *App) HealthOf(entry inventory.Entry, object *observed.Object) health.Result {
	switch {
	case entry.Run.Result != "":
		return health.Result{State: runStates[entry.Run.Result], Message: entry.Run.Message}
	case object == nil && entry.UID == "":
		return health.Result{State: health.Progressing, Message: "not created yet"}
	case object == nil:
		return health.Result{State: health.Progressing, Message: "it is missing"}
	case object.Deleting:
		return health.Result{State: health.Progressing, Message: "it is being deleted"}
	}
	result := a.Target.Judge(object)
	if result.State == health.Healthy && result.Paused && entry.Run.OfHook() {
		return health.Result{State: health.Progressing, Message: "suspended"} // what follows a hook needs it to have run
	}
	due := a.answerDue(entry, object)
	if result.State == health.Healthy && !result.Paused && time.Now().Before(due) {
		a.Next.By(due)
		return health.Result{State: health.Progressing, Message: "its controller has not answered the latest change", Patient: true}
	}
	return result
}

// Scrub masks the values of the App's Secrets, old and new.
func (a *App) Scrub(text string) string { return a.Memory.Scrub(a.Bundle(), text) }

// Safe makes text from the cluster fit to be stored and shown.
func (a *App) Safe(text string) string { return wording.Truncate(a.Scrub(text)) }

// OwnAccount is the service account that the App has in place of its source's, or "". Until
// it is rendered, which also shows that it may have that, it is the last one recorded.
func (a *App) OwnAccount() string {
	if a.Target != nil && a.Target.Rendered().Bundle != nil {
		return a.Target.App.Foreign.ServiceAccount
	}
	if record := a.Records.Record(a.Name); record != nil && record.Declaration.OwnAccount && !a.Removed() {
		return record.Declaration.ServiceAccount
	}
	return ""
}
