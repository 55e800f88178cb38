package recovery

import (
	"context"
	"errors"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Detector notices that a record has been lost.
type Detector struct {
	App    *work.App
	Client *kube.Client
	Reader *live.Reader
	Store  *inventory.Store
	Strays Strays
}

// isUnrecorded reports whether an object has this source's labels, and yet the App that they
// name does not list it. Objects are recorded before they are applied, so a record was lost.
// One that comes from an App which has not got over that counts too. object may be nil.
func isUnrecorded(a *work.App, key inventory.Key, object *observed.Object) bool {
	if object == nil || !object.Managed || object.Deleting || !a.Source.Has(object.Owner) {
		return false
	}
	if entry, listed := a.Draft.Lookup(key); listed && !entry.Undone() {
		return false
	}
	record := a.Records.Record(object.Owner.App)
	if record == nil {
		return true
	}
	entry, listed := record.Entry(key)
	unjudged := record.Progress.Lost || entry.Rewound || entry.Doubt.Unrecorded
	return !listed || entry.Undone() || unjudged && !a.Desired.Declares(record.App, key)
}

func anyUnrecorded(a *work.App, steps plan.Steps) bool {
	return steps.Any(func(s *plan.Step) bool { return isUnrecorded(a, s.Key, s.Live) })
}

// found returns the steps whose objects show a loss, but for those of another App that may still want them.
func found(a *work.App, steps plan.Steps) plan.Steps {
	return steps.Where(func(s *plan.Step) bool {
		return isUnrecorded(a, s.Key, s.Live) && (s.Live.Owner.App == a.Name || !a.Desired.MayKeep(s.Live.Owner.App, s.Key))
	})
}

// listFound gives the objects that show a loss their entries. They are in doubt until
// the recovery ends, so that one which leaves the source before that stays so.
func listFound(a *work.App, steps plan.Steps) {
	for _, s := range found(a, steps) {
		entry := s.NewEntry()
		entry.UID = s.Live.UID
		entry.Adopted = true
		entry.Sensitive = true
		if !a.Desired.IsHosted() {
			entry.Doubt = work.UnrecordedDoubt
		}
		a.Draft.Set(entry)
	}
}

// Notice starts the recovery of an App whose objects show that a record was lost, and
// reports whether they do. Of the guests, only a claimed instance must stay as it is.
func (d Detector) Notice(ctx context.Context, steps plan.Steps) (bool, error) {
	a := d.App
	progress := &a.Draft.Record.Progress
	terms := a.Terms()
	// A preview or an ad-hoc App is held to nothing, but must find what it no longer declares.
	if (terms.Confined || a.Source.Name == work.AdHoc) && anyUnrecorded(a, steps) {
		progress.Searching = true
		d.Strays.search(ctx)
	}
	isClaimedInstance := terms.Home != "" && terms.Owner != "" && !terms.Confined
	// A record that has been made from a trace has yet to learn what is in the cluster.
	isNoticed := progress.Lost && (progress.LostAt != "" || progress.Change > 0)
	if isNoticed || a.Desired.IsHosted() && !isClaimedInstance {
		return false, nil
	}
	lost, err := d.showsLoss(ctx, steps)
	if !lost {
		return false, err
	}
	progress.Lost = true
	progress.LostAt = a.Desired.Revision
	progress.Searching = !a.Desired.IsHosted()
	listFound(a, steps)
	d.Strays.search(ctx)
	return true, nil
}

func (d Detector) showsLoss(ctx context.Context, steps plan.Steps) (bool, error) {
	a := d.App
	for _, s := range found(a, steps) {
		// The watch may lag behind a deletion.
		object, err := d.Client.Get(ctx, live.RefOf(s))
		if err != nil || isUnrecorded(a, s.Key, d.Reader.Observe(s.Kind, object)) {
			return err == nil, err
		}
	}
	if d.revivesUndone(steps) || steps.Any(d.returnsUnjudged) {
		return true, nil
	}
	progress := a.Draft.Record.Progress
	if progress.Change > 0 {
		return false, nil
	}
	// What cannot be read may be what would show it, and a run cannot be taken back.
	isAbsentRun := func(s *plan.Step) bool { return s.Live == nil && s.Object.IsRun() }
	if unread := steps.Where(func(s *plan.Step) bool { return s.Fault.Is(fault.Transient) }); unread != nil && steps.Any(isAbsentRun) {
		return false, errors.New(unread[0].Fault.Text)
	}
	// An App of nothing but runs can have left no object to tell by.
	traceless := len(steps) > 0 && len(steps.Where(isAbsentRun)) == len(steps)
	if !traceless || progress.LostAt != "" || len(a.Desired.Moves.Givers[a.Name]) > 0 {
		return false, nil
	}
	if d.othersShowLoss(ctx) {
		return true, nil
	}
	return d.Store.HadRecord(ctx, a.Source.Name, a.Name)
}

// returnsUnjudged reports whether the App declares an object again that was never compared with the source after a loss.
func (d Detector) returnsUnjudged(s *plan.Step) bool {
	return s.Exists() && d.App.Draft.Entry(s.Key).Doubt.Unrecorded
}

// revivesUndone reports whether the App would create what it, or one whose objects it takes, may have had before a loss.
func (d Detector) revivesUndone(steps plan.Steps) bool {
	exists := steps.Any((*plan.Step).Exists)
	givers := d.App.Givers()
	return steps.Any(func(s *plan.Step) bool {
		// A hook goes with a change, and is not judged by itself where the App is there.
		if s.Exists() || exists && s.Object.IsHook() {
			return false
		}
		isDoubtful := func(entry inventory.Entry) bool {
			isOtherJob := s.Object.IsJob() && !s.Object.IsRunHook() && entry.Run.ID != s.Object.SpecDigest
			return entry.Undone() || entry.Rewound && isOtherJob
		}
		if entry, listed := d.App.Draft.Lookup(s.Key); listed {
			return isDoubtful(entry)
		}
		return slices.ContainsFunc(givers, func(giver *inventory.Record) bool {
			entry, _ := giver.Entry(s.Key)
			return isDoubtful(entry)
		})
	})
}

// othersShowLoss reports whether another App of the source has lost its record just now.
func (d Detector) othersShowLoss(ctx context.Context) bool {
	a := d.App
	for name, t := range a.Desired.Apps {
		if record := a.Records.Record(name); t.Bundle == nil || record != nil && len(record.Entries) > 0 {
			continue
		}
		if anyUnrecorded(a, d.Reader.Resolve(ctx, t.Bundle)) {
			return true
		}
	}
	return slices.ContainsFunc(a.Records.Records(), func(r *inventory.Record) bool {
		return r.Progress.LostAt != "" && r.Progress.LostAt == a.Desired.Revision
	})
}
