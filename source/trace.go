package source

import (
	"context"
	"sync"
)

// Trace notes how Remotes has answered the calls that were made with one context.
type Trace struct {
	mu     sync.Mutex
	used   bool
	outage error
}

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
	if t.outage == nil {
		t.outage = outage
	}
}
