package adhoc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// keeper has a Host follow the records of the ad-hoc Apps, which commands write.
type keeper struct {
	cluster  *trimsync.Cluster
	options  trimsync.RunOptions
	progress func(event.Event)
	// host is nil until there is a key.
	host *trimsync.Host
	key  []byte
	// heeded are the requests that the host was last given.
	heeded state.Requests

	changed await.Signal
	mu      sync.Mutex
	// news holds the records that have changed, and nil for one that is gone.
	news     map[string]*inventory.Record
	requests state.Requests
}

// Keep repairs the drift of ad-hoc Apps, follows their health, and tears down those
// that expire, until ctx ends. Of options it uses the ID, which must be set, and the Stream.
func Keep(ctx context.Context, cluster *trimsync.Cluster, progress func(event.Event), options trimsync.RunOptions) {
	k := &keeper{cluster: cluster, options: options, progress: progress, changed: await.NewSignal(), news: map[string]*inventory.Record{}}
	var watching sync.WaitGroup
	defer watching.Wait()
	defer k.closeHost()
	watching.Go(func() { cluster.Inventory().WatchRecords(ctx, trimsync.AdHoc, k.noteRecord) })
	// A daemon that has no ad-hoc App renews no Lease for them, and watches no requests.
	showPresence := sync.OnceFunc(func() {
		watching.Go(func() { attend(ctx, cluster, options.Identity()) })
	})
	watchRequests := sync.OnceFunc(func() {
		watching.Go(func() { cluster.Inventory().State().WatchRequests(ctx, trimsync.AdHoc, k.noteRequests) })
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.changed:
		}
		showPresence()
		if err := k.catchUp(ctx); err != nil && await.Sleep(ctx, 2*time.Second) {
			k.changed.Send()
		}
		if k.host != nil {
			watchRequests()
		}
	}
}

func (k *keeper) noteRecord(record *inventory.Record, deleted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.news[record.App] = record
	if deleted {
		k.news[record.App] = nil
	}
	k.changed.Send()
}

func (k *keeper) noteRequests(requests state.Requests) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests = requests
	k.changed.Send()
}

func (k *keeper) closeHost() (last map[string]*inventory.Record) {
	if k.host == nil {
		return nil
	}
	return k.host.Close()
}

// takeKey starts afresh whenever the key is new, as it is once the state namespace has been made anew.
func (k *keeper) takeKey(ctx context.Context) error {
	client := k.cluster.Inventory().State()
	key, err := client.Key(ctx)
	if key == nil {
		return cmp.Or(err, errors.New("there is no key yet"))
	}
	if bytes.Equal(key, k.key) {
		return nil
	}
	// No repair may come before a suspension is known.
	requests, err := client.Requests(ctx, trimsync.AdHoc)
	if err != nil {
		return err
	}
	last := k.closeHost()
	k.host = k.cluster.HostShared(ctx, key, k.progress, k.options)
	k.key = key
	k.heeded = requests
	k.mu.Lock()
	defer k.mu.Unlock()
	k.requests = requests
	for app, record := range last {
		if _, changed := k.news[app]; !changed {
			k.news[app] = record
		}
	}
	return nil
}

func (k *keeper) pending() (map[string]*inventory.Record, state.Requests) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.news), k.requests
}

func (k *keeper) catchUp(ctx context.Context) error {
	// The App of a deleted record is let go of even while there is no key.
	news, _ := k.pending()
	recorded := slices.ContainsFunc(slices.Collect(maps.Values(news)), func(r *inventory.Record) bool { return r != nil })
	if recorded {
		if err := k.takeKey(ctx); err != nil {
			return err
		}
	}
	news, requests := k.pending()
	if k.host == nil {
		return nil
	}
	if err := k.heed(ctx, requests); err != nil {
		return err
	}
	for app, record := range news {
		if record != nil && !recorded {
			continue // it has only just come, and has signalled another round
		}
		if err := k.follow(ctx, app, record); err != nil {
			return err
		}
		k.mu.Lock()
		if k.news[app] == record {
			delete(k.news, app)
		}
		k.mu.Unlock()
	}
	return nil
}

// heed puts back the suspensions that the requests have lost, before the host goes by them.
func (k *keeper) heed(ctx context.Context, requests state.Requests) error {
	client := k.cluster.Inventory().State()
	undone, err := client.Undone(ctx, trimsync.AdHoc, k.heeded, requests)
	if err != nil {
		return err
	}
	if err := client.PutBack(ctx, trimsync.AdHoc, undone); err != nil {
		return err
	}
	k.heeded = requests.With(undone)
	k.host.SetRequests(k.heeded)
	return nil
}

func (k *keeper) follow(ctx context.Context, app string, record *inventory.Record) error {
	// The watch does not read the entries that have outgrown a record.
	if record != nil && record.Err != nil {
		whole, err := k.cluster.Inventory().Record(ctx, trimsync.AdHoc, app)
		if err != nil {
			return err
		}
		record = whole
	}
	if record == nil {
		if last, _ := k.host.Stop(app); last != nil { // a command has torn it down
			k.progress(event.Event{App: app, Action: event.Status, Detail: event.Removed})
		}
	} else if err := k.host.Follow(record); err != nil {
		k.progress(event.Event{App: app, Action: event.Failure, Detail: err.Error()})
	}
	return nil
}
