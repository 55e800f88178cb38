package realnode

import (
	"context"
	"io"
	"net"
	"sync"
)

// relays pass connections from one network to another. The zero value is ready for use.
type relays struct {
	mu      sync.Mutex
	stops   []context.CancelFunc
	running sync.WaitGroup
}

// serve joins each connection of a listener to one with an address, until close.
func (r *relays) serve(listener net.Listener, network, address string) {
	ctx, cancel := context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stops = append(r.stops, func() {
		listener.Close()
		cancel()
	})
	r.running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() {
				defer caller.Close()
				if callee, err := net.Dial(network, address); err == nil {
					join(ctx, caller, callee)
				}
			})
		}
	})
}

func (r *relays) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, stop := range r.stops {
		stop()
	}
	r.running.Wait()
}

// join copies both ways until both have ended or ctx does, and closes the connections.
func join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil {
			closeBoth()
			return
		}
		_ = to.(interface{ CloseWrite() error }).CloseWrite() // fails only if it has ended already
	}
	var other sync.WaitGroup
	other.Go(func() { pass(a, b) })
	pass(b, a)
	other.Wait()
}
