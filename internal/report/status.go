package report

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/sync/event"
)

const (
	// A commit is made when the source has been at rest for quiet, or at the latest delay after the first change.
	quiet = time.Second
	delay = 10 * time.Second
	// lastChance is what a commit gets when the daemon is stopping.
	lastChance = 4 * time.Second
)

var commitRetries = await.Backoff(2*time.Second, 5*time.Minute)

// commitStatus commits the source's state to its status branch once changes have come to rest, and again later if that fails.
func commitStatus(ctx context.Context, of Source) (wait func()) {
	if of.Branch == nil {
		of.noteCommit(nil) // an earlier daemon may have had one
		return func() {}
	}
	changed := await.NewSignal()
	stop := of.subscribe(func(t event.Transition) {
		if t.Cause != event.CauseReport && t.Cause != event.CauseRender {
			changed.Send()
		}
	})
	var running sync.WaitGroup
	running.Go(func() {
		defer stop()
		commitChanges(ctx, of, changed)
	})
	return running.Wait
}

func commitChanges(ctx context.Context, of Source, changed await.Signal) {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	var first time.Time // of the changes not yet committed
	var failures int
	for {
		select {
		case <-ctx.Done():
			if !first.IsZero() && failures == 0 && !errors.Is(context.Cause(ctx), lease.ErrLost) {
				last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
				_ = commitOnce(last, of) // the next start commits it
				cancel()
			}
			return
		case <-changed:
			first = cmp.Or(first, time.Now())
			timer.Reset(min(quiet, delay-time.Since(first)))
		case <-timer.C:
			err := commitOnce(ctx, of)
			if ctx.Err() != nil {
				continue
			}
			of.noteCommit(err)
			first = time.Time{}
			if err == nil {
				failures = 0
				continue
			}
			failures++
			timer.Reset(await.Pause(commitRetries, failures))
		}
	}
}

func commitOnce(ctx context.Context, of Source) error {
	now := of.Stream.State(of.Place)
	if now.Revision == "" {
		return nil // its branch is not known yet, and must not be written to
	}
	return of.Branch.Report(ctx, now)
}
