package gate

import (
	"context"
	"slices"
	"sync"
)

// sharePerFreeSlot is how many slots one party may hold for each that is still
// free. So it gets three quarters of what the others leave.
const sharePerFreeSlot = 3

// Limit admits a fixed number of callers at once, however long they stay. No
// party gets all the slots, so one whose work is stuck leaves room for the others.
type Limit struct {
	mu      sync.Mutex
	free    int
	held    map[string]int
	waiting []*waiter
}

type waiter struct {
	party    string
	admitted chan struct{}
}

// NewLimit returns a limit with the given number of slots.
func NewLimit(slots int) *Limit {
	return &Limit{free: slots, held: map[string]int{}}
}

// Enter waits for a slot. The caller must call leave when it is done, and may call it again.
func (l *Limit) Enter(ctx context.Context, party string) (leave func(), err error) {
	w := &waiter{party: party, admitted: make(chan struct{})}
	l.mu.Lock()
	l.waiting = append(l.waiting, w)
	l.admit()
	l.mu.Unlock()

	leave = sync.OnceFunc(func() { l.leave(w) })
	select {
	case <-w.admitted:
		return leave, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

// leave gives up a slot, or a place in the queue.
func (l *Limit) leave(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-w.admitted:
	default:
		l.waiting = slices.DeleteFunc(l.waiting, func(other *waiter) bool { return other == w })
		return
	}
	l.free++
	l.held[w.party]--
	if l.held[w.party] == 0 {
		delete(l.held, w.party)
	}
	l.admit()
}

// admit lets in whoever may enter, in the order of their coming. The caller holds l.mu.
func (l *Limit) admit() {
	for l.free > 0 {
		i := slices.IndexFunc(l.waiting, func(w *waiter) bool { return l.held[w.party] < sharePerFreeSlot*l.free })
		if i < 0 {
			return
		}
		w := l.waiting[i]
		l.waiting = slices.Delete(l.waiting, i, i+1)
		l.free--
		l.held[w.party]++
		close(w.admitted)
	}
}
