package sync

import (
	"context"
	"errors"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/sync/event"
)

const (
	// A report goes out when records have been at rest for reportQuiet, or at
	// the latest reportDelay after the first change.
	reportQuiet = time.Second
	reportDelay = 10 * time.Second
	// lastReportTime is what a report gets when the daemon is stopping.
	lastReportTime = 4 * time.Second
)

// reportChanges hands the state to d.report whenever it changes.
func (d *daemon) reportChanges(ctx context.Context) {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	var first time.Time // of the changes not yet reported
	for retry := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			if !first.IsZero() && retry == 0 && !errors.Is(context.Cause(ctx), lease.ErrLost) {
				last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastReportTime)
				_ = d.reportOnce(last) // the next start reports it
				cancel()
			}
			return
		case <-d.recorded:
			if first.IsZero() {
				first = time.Now()
			}
			timer.Reset(min(reportQuiet, reportDelay-time.Since(first)))
		case <-timer.C:
			err := d.reportOnce(ctx)
			if ctx.Err() != nil {
				continue
			}
			d.noteReport(err)
			first = (time.Time{})
			if err == nil {
				retry = 0
			} else {
				retry = min(max(2*retry, 2*time.Second), 5*time.Minute)
				timer.Reset(retry)
			}
		}
	}
}

func (d *daemon) reportOnce(ctx context.Context) error {
	state := d.current()
	if state.Revision == "" {
		return nil // its branch is not known yet, and must not be written to
	}
	return d.report(ctx, state)
}

func (d *daemon) current() State {
	caughtUp := d.caughtUp() // before the records, which are then no older
	state := State{Records: d.sortedRecords(), Milestone: d.milestones.sourceTrace().Milestone}
	d.state.Lock()
	defer d.state.Unlock()
	state.Error = d.declarationError
	state.ReportError = d.status.ReportError
	if d.status.Error != state.Error {
		state.ReadError = d.status.Error
	}
	if d.snapshot != nil {
		state.Branch = d.snapshot.Branch()
		state.Revision = d.snapshot.Revision()
		state.Current = caughtUp == state.Revision
	}
	return state
}

func (d *daemon) observeChanges(ctx context.Context) {
	for {
		d.observe(d.current())
		await.Sleep(ctx, 50*time.Millisecond) // a first sync changes a thousand records
		select {
		case <-ctx.Done():
			return
		case <-d.observed:
		}
	}
}

// noteReport warns once for each spell of failures.
func (d *daemon) noteReport(err error) {
	d.note(func() {
		if err != nil && d.status.ReportError == "" {
			d.emit(event.Event{Action: event.Notice, Detail: "status cannot be committed, and syncing goes on (status.auth gives it a credential of its own, and --status-branch \"\" turns it off): " + err.Error()})
		}
		d.status.ReportError = textOf(err)
	})
}
