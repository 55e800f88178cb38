package apply

import (
	"context"
	"sync"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
)

// Fence keeps a slow pass from writing after a suspension, or over what an App has written that took
// the object meanwhile. Either its write ends before the taker's begins, or it learns of the taker.
// A deletion needs no turn, since it names the version that was read.
type Fence struct {
	Turns *Turns
	News  cache.News
}

func (f Fence) inTurn(ctx context.Context, watch *live.Watch, key inventory.Key, write func() error) error {
	end, err := f.Turns.begin(ctx, key)
	if err != nil {
		return err
	}
	defer end()
	if f.News.Suspended(f.News.App.Name) || f.News.MovedAway(key, watch.Get(key)) {
		return errChanged
	}
	return write()
}

// Turns lets one App of a source at a time write an object. Its zero value is ready for use.
type Turns struct {
	mu sync.Mutex
	// ends has, for each object that is being written, a channel that is closed afterwards.
	ends map[inventory.Key]chan struct{}
}

func (t *Turns) begin(ctx context.Context, key inventory.Key) (end func(), err error) {
	for other := t.take(key); other != nil; other = t.take(key) {
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		close(t.ends[key])
		delete(t.ends, key)
	}, nil
}

// take returns nil if the turn was free, and otherwise what to wait for.
func (t *Turns) take(key inventory.Key) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if other := t.ends[key]; other != nil {
		return other
	}
	if t.ends == nil {
		t.ends = map[inventory.Key]chan struct{}{}
	}
	t.ends[key] = make(chan struct{})
	return nil
}
