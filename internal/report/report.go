// Package report tells the world outside how a daemon's Apps stand. Every destination
// reads the one stream of transitions, an [event.Stream], and no sync waits for any.
//
// To add a destination, write a function that subscribes to the stream, and add it to
// destinations. It then runs for each source in each cluster, for as long as this
// process is the writer there, so that no two replicas report the same thing.
//
// Two readers have a wider scope, and the daemon starts them itself: the package checks
// sums up all clusters of a source in commit statuses, and the package metrics serves the whole process.
package report

import (
	"context"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/report/statusbranch"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// destinations each start their work before they return, so that they miss no transition.
// The work ends with ctx, and wait returns when it has.
var destinations = []func(ctx context.Context, of Source, noteError func(error)) (wait func()){
	recordEvents,
	commitStatus,
}

// Source is one source in one cluster, with what its destinations need.
type Source struct {
	Stream        *event.Stream
	Place         event.Place
	Cluster       *trimsync.Cluster
	Configuration *v1alpha1.Configuration
	// Branch is nil if the source has no status branch.
	Branch *statusbranch.Branch
}

// Start starts every destination. It is a trimsync.RunOptions.Report.
func (of Source) Start(ctx context.Context, noteError func(error)) (wait func()) {
	var waits []func()
	for _, start := range destinations {
		waits = append(waits, start(ctx, of, noteError))
	}
	return func() {
		for _, wait := range waits {
			wait()
		}
	}
}

// subscribe calls receive, which must not block, with each transition of the source.
func (of Source) subscribe(receive func(event.Transition)) (stop func()) {
	return of.Stream.Subscribe(func(t event.Transition) {
		if t.Place == of.Place {
			receive(t)
		}
	})
}
