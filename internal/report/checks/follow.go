package checks

import (
	"context"
	"log/slog"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/event"
)

var postRetries = await.Backoff(time.Second, time.Minute)

// Follower keeps the commit statuses of one source up to date with the stream of transitions.
type Follower struct {
	Stream *event.Stream
	Source string
	// Clusters names those that the source goes to.
	Clusters []string
	// Tip returns the newest snapshot of the source, or nil.
	Tip func() *source.Snapshot
	// Changed must be signalled when that has changed.
	Changed await.Signal
}

// Fleet returns how the source stands in each of its clusters.
func (f Follower) Fleet() Fleet {
	fleet := Fleet{}
	for _, cluster := range f.Clusters {
		fleet[cluster] = f.Stream.State(event.Place{Source: f.Source, Cluster: cluster})
	}
	return fleet
}

// Run posts to a branch until ctx ends.
func (f Follower) Run(ctx context.Context, branch *Branch) {
	defer f.Stream.Signal(f.Source, f.Changed.Send)()
	var failures int
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.Changed:
		}
		// A sync that is over by then costs one status, not two.
		pause := max(await.Pause(postRetries, failures), 500*time.Millisecond)
		if !await.Sleep(ctx, pause) || f.Tip() == nil || !f.Stream.Has(f.Source) {
			continue
		}
		err := branch.Update(ctx, f.Tip().Revision(), f.Fleet())
		if err == nil || ctx.Err() != nil {
			failures = 0
			continue
		}
		if failures == 0 {
			slog.Warn("commit statuses cannot be posted, and syncing goes on", "source", f.Source, "error", err)
		}
		failures++
		f.Changed.Send()
	}
}
