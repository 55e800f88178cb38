package setup

import (
	"context"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/source"
)

// sharedSource is a source that the engines of several clusters use at once. It
// is read once for all of them, so that they see the same snapshots.
type sharedSource struct {
	source source.Source

	readOnce sync.Once
	// first is what every call of Snapshot returns.
	first readResult

	watchOnce sync.Once
	stopWatch context.CancelFunc
	watching  sync.WaitGroup

	// mu is held over both of these, so that no watcher gets a result twice.
	mu sync.Mutex
	// latest is zero until the watch has a result.
	latest  readResult
	changed await.Broadcast[struct{}]
}

// readResult is a snapshot, or the reason why there is none.
type readResult struct {
	snapshot *source.Snapshot
	err      error
}

func share(s source.Source) *sharedSource {
	return &sharedSource{source: s, stopWatch: func() {}}
}

func (s *sharedSource) Location() string         { return s.source.Location() }
func (s *sharedSource) Refresh()                 { s.source.Refresh() }
func (s *sharedSource) Remotes() *source.Remotes { return s.source.Remotes() }

func (s *sharedSource) Snapshot(ctx context.Context) (*source.Snapshot, error) {
	s.readOnce.Do(func() {
		s.first.snapshot, s.first.err = s.source.Snapshot(ctx)
	})
	return s.first.snapshot, s.first.err
}

// Watch lets a slow watcher skip to the newest snapshot, so that it delays no other.
func (s *sharedSource) Watch(ctx context.Context, found func(*source.Snapshot, error)) {
	s.watchOnce.Do(s.startWatch)
	for {
		latest, outdated := s.current()
		if latest.snapshot != nil || latest.err != nil {
			found(latest.snapshot, latest.err)
		}
		select {
		case <-ctx.Done():
			return
		case <-outdated:
		}
	}
}

// startWatch starts the one watch of the source, which outlasts any watcher and ends with Close.
func (s *sharedSource) startWatch() {
	ctx, cancel := context.WithCancel(context.Background())
	s.stopWatch = cancel
	s.watching.Go(func() { s.source.Watch(ctx, s.publish) })
}

// current returns the newest result, and a channel that is closed when there is a newer one.
func (s *sharedSource) current() (readResult, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest, s.changed.Next()
}

func (s *sharedSource) publish(snapshot *source.Snapshot, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = readResult{snapshot: snapshot, err: err}
	s.changed.Send(struct{}{})
}

func (s *sharedSource) Close() error {
	s.stopWatch()
	s.watching.Wait()
	return s.source.Close()
}
