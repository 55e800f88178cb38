package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// clusterTimeout is how long one of several clusters may keep a person from seeing the others.
const clusterTimeout = 5 * time.Second

// contents is what one cluster holds.
type contents struct {
	name     string
	cluster  *trimsync.Cluster
	records  []*inventory.Record
	sources  []inventory.Source
	requests map[string]state.Requests
	daemons  contact.Daemons
	pools    []*pool.Handle
	err      error
	// connection is from the notes of all clusters.
	connection contact.Connection
}

// read connects unless it is given a cluster.
func read(ctx context.Context, s setup.Setup, spec v1alpha1.Cluster, cluster *trimsync.Cluster) contents {
	in := contents{name: spec.Name, cluster: cluster}
	if cluster == nil {
		reaching := ctx
		if len(s.Destinations(nil)) > 1 {
			var cancel context.CancelFunc
			reaching, cancel = context.WithTimeout(ctx, clusterTimeout)
			defer cancel()
		}
		in.cluster, in.err = s.Reach(reaching, spec)
		if in.err != nil {
			return in
		}
	}
	store := in.cluster.Inventory()
	in.name = in.cluster.Name()
	in.records, in.err = store.Records(ctx, "", "")
	if in.err == nil {
		in.sources, in.err = store.Sources(ctx, "")
	}
	if in.err == nil {
		in.requests, in.err = store.State().AllRequests(ctx)
	}
	if in.err == nil {
		in.daemons, in.err = contact.Read(ctx, store.State(), in.cluster.Leases())
	}
	if in.err == nil {
		in.pools, in.err = pool.All(ctx, store, in.name)
	}
	return in
}

// Read reads the inventories. It fails only if none can be read.
func Read(ctx context.Context, s setup.Setup) (*Catalog, error) {
	all := make([]contents, len(s.Destinations(nil)))
	var reading sync.WaitGroup
	for i, spec := range s.Destinations(nil) {
		reading.Go(func() { all[i] = read(ctx, s, spec, nil) })
	}
	reading.Wait()
	return assemble(all)
}

// Watch calls found with what Read would return, at first and after each transition, until ctx ends. It
// adds to the stream the changes that it sees in the clusters, since other processes write there too.
func Watch(ctx context.Context, s setup.Setup, stream *event.Stream, found func(*Catalog, error)) {
	var mu sync.Mutex
	var running sync.WaitGroup
	defer running.Wait()
	all := make([]contents, len(s.Destinations(nil)))
	unread := len(all)
	for i, spec := range s.Destinations(nil) {
		running.Go(func() {
			first := sync.OnceFunc(func() { unread-- })
			follow(ctx, s, stream, spec, func(in contents) {
				mu.Lock()
				defer mu.Unlock()
				all[i] = in
				first()
				if unread == 0 && ctx.Err() == nil {
					found(assemble(slices.Clone(all)))
				}
			})
		})
	}
}

func follow(ctx context.Context, s setup.Setup, stream *event.Stream, spec v1alpha1.Cluster, found func(contents)) {
	var watching sync.WaitGroup
	defer watching.Wait()
	var cluster *trimsync.Cluster
	var renewals contact.Renewals
	changed := await.NewSignal()
	watchLeases := sync.OnceFunc(func() {
		watching.Go(func() { renewals.Watch(ctx, cluster.Leases(), changed.Send) })
	})
	for {
		began := time.Now()
		in := read(ctx, s, spec, cluster)
		// Changes come in bursts, and reading a thousand records must not slow their writer.
		pause := min(max(100*time.Millisecond, 4*time.Since(began)), clusterTimeout)
		if cluster == nil && in.cluster != nil {
			cluster = in.cluster
			watching.Go(func() { followTransitions(ctx, stream, in.cluster, changed) })
		}
		if in.err == nil && in.daemons.Err == nil {
			watchLeases()
		}
		found(in)
		if in.err != nil && await.Sleep(ctx, clusterTimeout) {
			continue
		}
		if !awaitChange(ctx, changed, func() time.Time { return renewals.Due(in.daemons) }) {
			return
		}
		await.Sleep(ctx, pause)
	}
}

// followTransitions signals each transition in a cluster, until ctx ends.
func followTransitions(ctx context.Context, stream *event.Stream, cluster *trimsync.Cluster, changed await.Signal) {
	stop := stream.Subscribe(func(t event.Transition) {
		// What a source's own transition changes shows in the cluster only once it is stored.
		if t.Place.Cluster == cluster.Name() && (t.App != "" || t.Cause == event.CauseStored) {
			changed.Send()
		}
	})
	defer stop()
	cluster.Inventory().Watch(ctx, func() {
		stream.Publish(event.Transition{Place: event.Place{Cluster: cluster.Name()}, Cause: event.CauseStored})
	})
}

// awaitChange returns true after a change, or once due has come: a daemon that dies writes nothing.
func awaitChange(ctx context.Context, changed await.Signal, due func() time.Time) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-changed:
			return true
		case <-time.After(time.Until(due())):
			if !time.Now().Before(due()) {
				return true
			}
		}
	}
}
