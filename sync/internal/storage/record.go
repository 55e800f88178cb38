package storage

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/restore"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Record reads and writes the record of one App. It outlasts the App's passes, and belongs to the one that runs.
type Record struct {
	App      string
	Source   *work.Source
	Store    *inventory.Store
	Cache    *cache.Cache
	Restores *restore.Detector
	Log      *eventlog.Log

	// stale says that a write has failed, so that the record must be read again.
	stale bool
	// unsaved is then the record that was to be written, which is all that knows what was done.
	unsaved *inventory.Record
	// vanishing says that the failed write was the record's deletion, which may have taken effect.
	vanishing bool
	// err is why the last write failed.
	err     error
	savedAt time.Time
}

// Stale reports whether the record must be read again before anything more is done.
func (r *Record) Stale() bool { return r.stale }

// Err says why the last write has failed, while the record is Stale.
func (r *Record) Err() error { return r.err }

// IsBehind reports whether an earlier pass has done something that could not be saved.
func (r *Record) IsBehind() bool { return r.unsaved != nil }

// SavedAt is when the record was last written.
func (r *Record) SavedAt() time.Time { return r.savedAt }

// Distrust has the next pass read the record again. If unsaved is not nil, that pass
// starts from it for as long as the stored record is merely behind it.
func (r *Record) Distrust(unsaved *inventory.Record) {
	r.stale = true
	r.unsaved = cmp.Or(unsaved, r.unsaved)
}

// AssumeLost has the first pass start from a record that says that it was lost.
func (r *Record) AssumeLost() {
	r.unsaved = &inventory.Record{Source: r.Source.Name, App: r.App, Settings: r.Source.Settings, Progress: inventory.Progress{Lost: true}}
}

// Load gives a pass its draft.
func (r *Record) Load(ctx context.Context, a *work.App) error {
	if r.stale {
		if err := r.reload(ctx); err != nil {
			return err
		}
		r.stale = false
		a.Afresh = a.Afresh || r.unsaved == nil
	}
	blank := &inventory.Record{Source: r.Source.Name, App: r.App, Settings: r.Source.Settings}
	a.Draft = work.NewDraft(*cmp.Or(r.unsaved, r.Cache.Record(r.App), blank))
	return nil
}

func (r *Record) reload(ctx context.Context) error {
	stored, err := r.Store.Record(ctx, r.Source.Name, r.App)
	if err != nil {
		return err
	}
	if r.Restores.LoseState != nil && r.knowsMoreThan(stored) {
		err := fmt.Errorf("%w: the record of the App %s is gone, or has gone back in time", state.ErrStateLost, r.App)
		r.Restores.LoseState(err)
		return err
	}
	r.vanishing = false
	current := cmp.Or(stored, &inventory.Record{})
	if r.unsaved != nil && (current.Err != nil || r.unsaved.Version() != current.Version()) {
		r.unsaved = nil
	}
	r.Cache.Found(r.App, stored)
	return nil
}

// knowsMoreThan reports whether the stored record, which may be nil, has lost what was last written.
func (r *Record) knowsMoreThan(stored *inventory.Record) bool {
	known := r.Cache.Record(r.App)
	switch {
	case known == nil:
		return false
	case stored == nil:
		return !r.vanishing
	}
	return stored.Precedes(known)
}

// Save writes the draft, if it differs from what is stored.
func (r *Record) Save(ctx context.Context, a *work.App) error {
	err := r.save(ctx, a)
	if err != nil {
		r.stale = true
		r.err = err
	}
	return err
}

// SaveApplying is Save for an App that is about to write to its objects.
func (r *Record) SaveApplying(ctx context.Context, a *work.App, notices []string) error {
	status.Set(a, inventory.Status{Phase: inventory.Applying, Health: inventory.Progressing}, notices)
	return r.Save(ctx, a)
}

func (r *Record) save(ctx context.Context, a *work.App) error {
	before := r.Cache.Record(r.App)
	draft := &a.Draft.Record
	draft.Entries = a.Draft.Sorted()
	if restore.ProtectsMore(before, draft) {
		a.Memory.Protects.Store(true)
	}
	if err := r.Restores.NoteProtection(ctx, a); err != nil {
		return err
	}
	if before != nil && r.unsaved == nil && before.Equal(draft) {
		return nil
	}
	r.Restores.Stamp(before, draft)
	if err := r.Store.Save(ctx, draft); err != nil {
		return err
	}
	saved := *draft
	r.savedAt = time.Now()
	r.unsaved = nil
	r.Cache.Wrote(r.App, &saved)
	r.Restores.Saved(before, &saved)
	r.Log.Saved(before, &saved)
	return nil
}

// progressEvery is how often a message that only counts replicas is written.
const progressEvery = 2 * time.Second

// SaveStatus is Save at the end of a pass. It puts off a write that would only
// follow a rollout's progress, if one was made just now.
func (r *Record) SaveStatus(ctx context.Context, a *work.App) error {
	if left := progressEvery - time.Since(r.savedAt); left > 0 && r.onlyCountsChanged(a) {
		a.Next.Within(left)
		return nil
	}
	return cmp.Or(ctx.Err(), r.Save(ctx, a))
}

func (r *Record) onlyCountsChanged(a *work.App) bool {
	stored := r.Cache.Record(r.App)
	is := a.Draft.Record.Status
	if stored == nil || r.unsaved != nil || is.Health != inventory.Progressing || is.Phase != inventory.Synced {
		return false
	}
	same := a.Draft.Current()
	same.Status.Message = stored.Status.Message
	same.Status.Problems = stored.Status.Problems
	return stored.Equal(same)
}

// Delete deletes the record of a removed App that owns nothing any more, and the requests about it.
func (r *Record) Delete(ctx context.Context, a *work.App, requests state.Requests) error {
	if requests.Mention(r.App) {
		if err := r.Store.State().ForgetWishes(ctx, r.Source.Name, r.App, requests); err != nil {
			return err
		}
	}
	last := &a.Draft.Record
	if err := r.Restores.NoteRemoval(ctx, a); err != nil {
		return err
	}
	if err := r.Store.Delete(ctx, last); err != nil {
		r.vanishing = true
		return err
	}
	r.unsaved = nil
	r.Restores.Deleted(last)
	r.Cache.Wrote(r.App, nil)
	if last.Stored() {
		r.Log.Tell(event.Status, event.Removed)
	}
	return nil
}
