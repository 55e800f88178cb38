package restore

import (
	"cmp"
	"context"
	"slices"
	gosync "sync"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Milestones marks the steps of an engine that a restore of etcd must not undo unseen, and has them copied.
type Milestones struct {
	state  *state.Client
	source string
	era    inventory.Era
	// traces may be nil.
	traces inventory.Traces
	// ofGuests is true if the Apps come from no source. Their milestones have no copies, so their era needs no place.
	ofGuests bool
	// heeded is true once the records have all that the traces show.
	heeded atomic.Bool

	// mu is held over a write, so that an earlier one never lands last.
	mu gosync.Mutex
	// removal is the latest of any removed App, and protection the source's own.
	removal, protection inventory.Milestone
}

// OpenMilestones returns those of a source. traces may be nil. ofGuests says that its Apps come from no source.
func OpenMilestones(ctx context.Context, client *state.Client, source *work.Source, traces inventory.Traces, ofGuests bool) (m *Milestones, err error) {
	m = &Milestones{state: client, source: source.Name, ofGuests: ofGuests}
	m.era.Key = source.Builder.Digester.Of("era")[:8]
	if ofGuests {
		return m, nil
	}
	m.traces = traces
	m.era.Place, err = client.Place(ctx)
	if err != nil {
		return nil, err
	}
	m.era.Began, err = client.KeyCreated(ctx)
	return m, err
}

// resume goes on from those that earlier writers have noted.
func (m *Milestones) resume(requests state.Requests) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.removal = m.removal.OrLater(inventory.Milestone(requests.LastRemoval()))
	m.protection = m.protection.OrLater(inventory.Milestone(requests.LastProtection()))
}

// passesMilestone reports whether a record differs in its runs or its restraint from the one before
// it, which may be nil. So does one that replaces a lost record, whose milestone it stands for.
func passesMilestone(before, after *inventory.Record) bool {
	if progress := after.Progress; progress.Milestone == "" && (progress.Lost || progress.LostAt != "") {
		return true
	}
	if before == nil {
		before = &inventory.Record{}
	}
	was, is := before.Rollout, after.Rollout
	if is.Pin.To != was.Pin.To || !is.Suspension.Time.Equal(was.Suspension.Time) {
		return true
	}
	return slices.ContainsFunc(after.Entries, func(entry inventory.Entry) bool {
		if entry.Run.ID == "" {
			return false
		}
		earlier, _ := before.Entry(entry.Key)
		// One that is held counts as having run, so its approval starts it under the same ID.
		released := earlier.Hold.Code == inventory.HoldMayHaveRun && entry.Hold.Code == ""
		return earlier.Run.ID != entry.Run.ID || released
	})
}

// next returns the one that a record passes.
func (m *Milestones) next(record *inventory.Record) inventory.Milestone {
	m.mu.Lock()
	defer m.mu.Unlock()
	return record.Progress.Milestone.OrLater(m.removal).Next(m.era, m.now(), record.Restraint())
}

// now does not overtake a copy that is yet to show a restore.
func (m *Milestones) now() time.Time {
	if m.traces != nil && !m.heeded.Load() {
		return time.Time{}
	}
	return time.Now()
}

// keepTrace brings an App's copy up to date with its record. Either record may be nil.
func (m *Milestones) keepTrace(app string, before, after *inventory.Record) {
	none := &inventory.Record{App: app}
	was := cmp.Or(before, none)
	is := cmp.Or(after, none)
	if m.traces == nil || was.Progress.Milestone == "" && is.Progress.Milestone == "" {
		return
	}
	sameKey := func(a, b inventory.Entry) bool { return a.Key == b.Key }
	if was.Progress.Milestone != is.Progress.Milestone || !slices.EqualFunc(was.Entries, is.Entries, sameKey) {
		m.traces.Keep(is.Trace())
	}
}

// noteRemoval is for an App whose record is about to go. Without it,
// copies of the App's last milestone would look like a sign of a restore.
func (m *Milestones) noteRemoval(ctx context.Context, last inventory.Milestone) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.source == work.AdHoc || !last.After(m.removal) {
		return nil
	}
	if err := m.state.NoteRemoval(ctx, m.source, string(last)); err != nil {
		return err
	}
	m.removal = last
	return nil
}

// noteProtection has the source pass a milestone, at a time or else as soon after another one as can be.
func (m *Milestones) noteProtection(ctx context.Context, after inventory.Milestone, at time.Time) error {
	if m.ofGuests {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	next := m.protection.OrLater(after).Next(m.era, at, inventory.Restraint{})
	if err := m.state.NoteProtection(ctx, m.source, string(next)); err != nil {
		return err
	}
	m.protection = next
	if m.traces != nil {
		m.traces.Keep(inventory.Trace{App: inventory.WholeSource, Milestone: next})
	}
	return nil
}

func (m *Milestones) noted() (removal, protection inventory.Milestone) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.removal, m.protection
}

// SourceTrace has no milestone if the source has passed none.
func (m *Milestones) SourceTrace() inventory.Trace {
	_, protection := m.noted()
	return inventory.Trace{App: inventory.WholeSource, Milestone: protection}
}

// afterProtection returns the first that could follow the source's own.
func (m *Milestones) afterProtection() inventory.Milestone {
	_, protection := m.noted()
	return protection.Next(m.era, time.Time{}, inventory.Restraint{})
}

// concerns reports whether a trace is of this cluster. A source's own outlasts the loss of the state namespace.
func (m *Milestones) concerns(trace inventory.Trace) bool {
	return m.era.Concerns(trace.Milestone) || trace.App == inventory.WholeSource && m.era.SharesPlace(trace.Milestone)
}
