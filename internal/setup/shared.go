package setup

import (
	"context"
	"sync"

	"github.com/trimtab-dev/trimtab/source"
)

// shared is a source that the engines of several clusters use at once. It is
// read once for all of them, so that they see the same snapshots.
type shared struct {
	source.Source
	once     sync.Once
	snapshot *source.Snapshot
	err      error

	start   sync.Once
	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	last *sighting
}

// sighting is one result of the watch, in a chain of them.
type sighting struct {
	snapshot *source.Snapshot
	err      error
	// outdated is closed when there is a newer one.
	outdated chan struct{}
}

func share(s source.Source) *shared {
	return &shared{Source: s, stop: func() {}, last: &sighting{outdated: make(chan struct{})}}
}

func (s *shared) Snapshot(ctx context.Context) (*source.Snapshot, error) {
	s.once.Do(func() { s.snapshot, s.err = s.Source.Snapshot(ctx) })
	return s.snapshot, s.err
}

// Watch lets a slow watcher skip to the newest snapshot, so that it delays no other.
func (s *shared) Watch(ctx context.Context, found func(*source.Snapshot, error)) {
	s.start.Do(func() {
		var watching context.Context
		watching, s.stop = context.WithCancel(context.Background())
		s.running.Go(func() { s.Source.Watch(watching, s.publish) })
	})
	for {
		s.mu.Lock()
		last := s.last
		s.mu.Unlock()
		if last.snapshot != nil || last.err != nil {
			found(last.snapshot, last.err)
		}
		select {
		case <-ctx.Done():
			return
		case <-last.outdated:
		}
	}
}

func (s *shared) publish(snapshot *source.Snapshot, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.last.outdated)
	s.last = &sighting{snapshot, err, make(chan struct{})}
}

func (s *shared) Close() error {
	s.stop()
	s.running.Wait()
	return s.Source.Close()
}
