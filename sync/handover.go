package sync

import (
	"context"
	gosync "sync"

	"github.com/trimtab-dev/trimtab/inventory"
)

// inTurn keeps a slow pass from writing after a suspension, or over what an App has written that took
// the object meanwhile. Either its write ends before the taker's begins, or it learns of the taker.
// A deletion needs no turn, since it names the version that was read.
func (p *pass) inTurn(ctx context.Context, view *kindView, key inventory.Key, write func() error) error {
	end, err := p.writes.begin(ctx, key)
	if err != nil {
		return err
	}
	defer end()
	if p.suspendedMeanwhile(p.app) || p.hasLost(key, view.get(key)) {
		return errChanged
	}
	return write()
}

// hasLost reports whether, by the newest world, an object is another App's or has begun to leave. live may be nil.
func (p *pass) hasLost(key inventory.Key, live *observed) bool {
	current := p.currentWorld()
	if !p.isNeighbours(live) {
		leaves := func(w *world) bool { return w.removed(p.app) || w.takerOf(p.app, key) != "" }
		return leaves(current) && !leaves(p.world)
	}
	isWanted := current.mayKeep(p.app, key) || current.withheld[key] == p.app
	return !isWanted || current.mayKeep(live.owner.App, key) || p.suspendedMeanwhile(live.owner.App)
}

// isNeighbours reports whether an object, which may be nil, belongs to another App of the source.
func (p *pass) isNeighbours(live *observed) bool {
	return live != nil && p.isOfSource(live.owner) && live.owner.App != "" && live.owner.App != p.app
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
