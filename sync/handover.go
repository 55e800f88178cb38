package sync

import (
	"context"
	gosync "sync"

	"github.com/trimtab-dev/trimtab/inventory"
)

// writeInTurn keeps a slow pass from undoing what an App has written that took the object
// meanwhile. Either its write ends before the taker's begins, or it learns of the taker.
func (p *pass) writeInTurn(ctx context.Context, s *step) error {
	end, err := p.writes.begin(ctx, s.key)
	if err != nil {
		return err
	}
	defer end()
	if p.currentWorld().takerOf(p.app, s.key) != "" && p.world.takerOf(p.app, s.key) == "" {
		return errChanged
	}
	return p.write(ctx, s)
}

// writes lets one App at a time write an object.
type writes struct {
	mu gosync.Mutex
	// ends has, for each object that is being written, a channel that is closed afterwards.
	ends map[inventory.Key]chan struct{}
}

func (w *writes) begin(ctx context.Context, key inventory.Key) (end func(), err error) {
	for other := w.take(key); other != nil; other = w.take(key) {
		select {
		case <-other:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		close(w.ends[key])
		delete(w.ends, key)
	}, nil
}

// take returns nil if the turn was free, and otherwise what to wait for.
func (w *writes) take(key inventory.Key) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if other := w.ends[key]; other != nil {
		return other
	}
	if w.ends == nil {
		w.ends = map[inventory.Key]chan struct{}{}
	}
	w.ends[key] = make(chan struct{})
	return nil
}
