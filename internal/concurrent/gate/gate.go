// Package gate bounds concurrency in ways that one party's stuck work cannot exhaust.
package gate

import (
	"context"
	"sync"
	"time"
)

// Gate admits a fixed number of callers at once. One that stays longer than
// the gate's patience stops counting, so that an endless render slows its own
// App and no other. Where the number must hold whatever happens, use a Limit.
type Gate struct {
	slots    chan struct{}
	patience time.Duration
}

// New returns a gate with the given number of slots.
func New(slots int, patience time.Duration) *Gate {
	return &Gate{slots: make(chan struct{}, slots), patience: patience}
}

// Enter waits for a slot. The caller must call leave when it is done.
func (g *Gate) Enter(ctx context.Context) (leave func(), err error) {
	select {
	case g.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { <-g.slots })
	timer := time.AfterFunc(g.patience, release)
	return func() { timer.Stop(); release() }, nil
}
