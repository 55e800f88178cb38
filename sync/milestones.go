package sync

import (
	"context"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/inventory"
)

// milestonePatience bounds the wait for the milestones, which no outage of their store may prolong.
const milestonePatience = 10 * time.Second

// era is the same for as long as the state namespace keeps its key.
func (key digester) era() string { return key.of("era")[:8] }

// passesMilestone reports whether a record has a run, a rollback or a suspension that the one before it, which may be nil, lacks.
func passesMilestone(before, after *inventory.Record) bool {
	if before == nil {
		before = &inventory.Record{}
	}
	was, is := before.Rollout, after.Rollout
	if is.Pin.To != "" && is.Pin.To != was.Pin.To || !is.Suspension.Time.IsZero() && !is.Suspension.Time.Equal(was.Suspension.Time) {
		return true
	}
	return slices.ContainsFunc(after.Entries, func(entry inventory.Entry) bool {
		if entry.Run.ID == "" {
			return false
		}
		earlier, _ := before.Entry(entry.Key)
		return earlier.Run.ID != entry.Run.ID
	})
}

// noteRemoval leaves a trace of an App whose record is about to go. Without
// it, copies of the App's last milestone would look like a sign of a restore.
func (p *pass) noteRemoval(ctx context.Context) error {
	last := p.draft.Progress.Milestone
	if last == "" || p.name == AdHoc {
		return nil
	}
	return p.cluster.state.NoteRemoval(ctx, p.name, string(last.Next(p.key.era())))
}

// readMilestones finds the Apps of which the world outside the cluster knows more than their records.
func (d *daemon) readMilestones(ctx context.Context, read func(context.Context) (map[string]inventory.Milestone, error)) {
	records := d.sortedRecords()
	if read == nil || len(records) == 0 {
		return
	}
	patient, cancel := context.WithTimeout(ctx, milestonePatience)
	defer cancel()
	milestones, err := read(patient)
	for err != nil && await.Sleep(patient, time.Second) {
		milestones, err = read(patient)
	}
	if err != nil && ctx.Err() == nil {
		d.emit(Event{Action: Notice, Detail: "it is not known whether the cluster has been restored, and syncing goes on: " + err.Error()})
	}
	for app, milestone := range milestones {
		hasPassed := func(record *inventory.Record) bool { return !d.isBehind(record.Progress.Milestone, milestone) }
		// An App with no record may have one under an earlier name.
		record := d.record(app)
		if record != nil && !hasPassed(record) || record == nil && !slices.ContainsFunc(records, hasPassed) {
			d.noteRewound(app, milestone)
		}
	}
}

// noteRewound takes note that the cluster lacks an App's milestone, unless a later removal may be why.
func (e *engine) noteRewound(app string, milestone inventory.Milestone) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.isBehind(inventory.Milestone(e.requests.LastRemoval()), milestone) {
		e.rewound.Set(app, milestone)
	}
}

// isBehind reports whether what the cluster has stored comes before a milestone of this state namespace.
func (e *engine) isBehind(stored, milestone inventory.Milestone) bool {
	return milestone.Era() == e.key.era() && (stored.Era() != milestone.Era() || milestone.After(stored))
}

// noticeRestore has an App that a restore has taken back past a milestone go on as one
// that has lost its record. So does one that takes its objects.
func (p *pass) noticeRestore() {
	for _, app := range append([]string{p.app}, p.world.moves.givers[p.app]...) {
		milestone, record := p.rewound.Get(app), p.record(app)
		if milestone == "" {
			continue
		}
		if record != nil && !p.isBehind(record.Progress.Milestone, milestone) {
			p.rewound.Delete(app)
			continue
		}
		p.draft.Progress.Lost = true
		if p.isBehind(p.draft.Progress.Milestone, milestone) {
			p.draft.Progress.Milestone = milestone
		}
	}
}
