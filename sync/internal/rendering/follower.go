package rendering

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/source"
)

// firstSnapshotPatience is how long drift goes unrepaired if the source hangs at the start.
const firstSnapshotPatience = 10 * time.Second

// Renders that have failed are tried again after these pauses.
var renderRetries = await.Backoff(2*time.Second, time.Minute)

// Follower has a Loop render whenever a source, or anything else that its renders read, has changed.
type Follower struct {
	Source source.Source
	Loop   *Loop
	// Ready must succeed before a snapshot is taken.
	Ready func(context.Context) error
	// Note is told what each look at the source has come to.
	Note func(Reading)
}

// Reading is what one look at a source has come to.
type Reading struct {
	// Snapshot is nil if there is none.
	Snapshot *source.Snapshot
	// ReadErr says why the source cannot be read.
	ReadErr error
	// ListErr says why the snapshot's Apps cannot be listed.
	ListErr error
}

// Run returns the cause for which ctx has ended.
func (f Follower) Run(ctx context.Context) error {
	changed := f.Loop.Renderer.Resolver.Changed
	remotes := f.Source.Remotes().Follow(changed.Send)
	defer remotes.Stop()
	var watching sync.WaitGroup
	defer watching.Wait()
	readings := make(chan Reading)
	watching.Go(func() {
		f.Source.Watch(ctx, func(snapshot *source.Snapshot, err error) {
			select {
			case readings <- Reading{Snapshot: snapshot, ReadErr: err}:
			case <-ctx.Done():
			}
		})
	})
	var last Reading
	// listed is false while the Apps of the last snapshot are not known.
	var listed bool
	retries := renderRetries
	for timer := time.NewTimer(firstSnapshotPatience); ; timer.Reset(retries.Step()) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case last = <-readings:
			retries = renderRetries
		case <-changed:
			retries = renderRetries
		case <-timer.C:
			if wanted := f.Loop.Cache.Desired(); wanted.Known && len(wanted.Unknown) == 0 && (listed || last.Snapshot == nil) {
				continue
			}
		}
		remotes.Forget(f.Loop.unusedSince())
		listed = f.take(ctx, last)
	}
}

// take reports whether the Apps of a reading could be listed.
func (f Follower) take(ctx context.Context, r Reading) (listed bool) {
	if r.Snapshot != nil {
		if err := f.Ready(ctx); err != nil {
			r = Reading{ReadErr: err}
		}
	}
	if r.Snapshot != nil {
		r.ListErr = f.Loop.Take(ctx, r.Snapshot)
	}
	listed = r.Snapshot != nil && r.ReadErr == nil && r.ListErr == nil
	if !listed {
		f.Loop.fail()
	}
	// A file of a directory that has changed again is no fault: a newer snapshot is on its way.
	overtaken := errors.Is(r.ListErr, source.ErrStale) && !errors.Is(r.ListErr, source.ErrLost)
	if !overtaken && (r.Snapshot != nil || r.ReadErr != nil) {
		f.Note(r)
	}
	return listed
}
