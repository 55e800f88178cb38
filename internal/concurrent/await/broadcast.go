package await

import "sync"

// Broadcast tells any number of receivers of each value that is sent. Its zero value is ready for use.
type Broadcast[T any] struct {
	mu          sync.Mutex
	subscribers map[*func(T)]bool
	// next is nil while nobody waits for it.
	next chan struct{}
}

// Send calls every subscriber, and then wakes whoever waits on Next. Sends take turns.
func (b *Broadcast[T]) Send(value T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for receive := range b.subscribers {
		(*receive)(value)
	}
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// Subscribe has receive called with each value, until stop returns. It must neither block nor use the Broadcast.
func (b *Broadcast[T]) Subscribe(receive func(T)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.subscribers == nil {
		b.subscribers = map[*func(T)]bool{}
	}
	b.subscribers[&receive] = true
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.subscribers, &receive)
	}
}

// Next returns a channel that the next Send closes. To miss no change, call it before reading what may change.
func (b *Broadcast[T]) Next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}
