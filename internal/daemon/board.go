package daemon

import (
	"maps"
	"slices"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// place is one source in one cluster.
type place struct{ source, cluster string }

// board holds the last state of each place that this process has been the writer of.
type board struct {
	// changed is signalled when a place is new, or a link's state has changed.
	changed await.Signal
	// forgotten is told of each place that is dropped.
	forgotten func(place)

	mu     sync.Mutex
	states map[place]trimsync.State
	// subscribers are by source.
	subscribers map[string]func()
}

func (b *board) post(at place, state trimsync.State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, known := b.states[at]; !known {
		b.changed.Send()
	}
	b.states[at] = state
	if b.subscribers[at.source] != nil {
		b.subscribers[at.source]()
	}
}

// subscribe has changed called, which must not block, after each post of a source.
func (b *board) subscribe(source string, changed func()) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers[source] = changed
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.subscribers, source)
	}
}

func (b *board) forget(at place) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.states, at)
	b.forgotten(at)
}

func (b *board) all() map[place]trimsync.State {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.states)
}

func (b *board) has(source string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(b.all())), func(at place) bool { return at.source == source })
}
