package source

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Trace notes how Remotes has answered the calls that were made with one context.
type Trace struct {
	// Impatient, if set before the calls, has them fail with ErrSlow once the first
	// fetch of a remote has taken ten seconds. That goes on, and Followers hear of its end.
	Impatient bool

	mu     sync.Mutex
	used   bool
	outage error
}

// ErrSlow is the outage of an impatient call.
var ErrSlow = errors.New("its server has not answered yet")

type traceKey struct{}

// WithTrace returns a context for such calls.
func WithTrace(ctx context.Context) (context.Context, *Trace) {
	trace := &Trace{}
	return context.WithValue(ctx, traceKey{}, trace), trace
}

// Used reports whether any remote was asked for.
func (t *Trace) Used() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.used
}

// Outage is set if a remote's server has been away since the source was opened,
// so that the answer was an error, or a copy on disk that may be out of date.
func (t *Trace) Outage() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.outage
}

func noteUse(ctx context.Context, outage error) {
	t, traced := ctx.Value(traceKey{}).(*Trace)
	if !traced {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = true
	if t.outage == nil || errors.Is(outage, ErrSlow) {
		t.outage = outage
	}
}

// giveUpTimer fires when a call should give up on a fetch that began at a time. It is nil if it never should.
func giveUpTimer(ctx context.Context, began time.Time) <-chan time.Time {
	t, traced := ctx.Value(traceKey{}).(*Trace)
	if !traced || !t.Impatient {
		return nil
	}
	return time.After(time.Until(began.Add(copyTimeout)))
}
