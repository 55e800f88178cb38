package catalog

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

// linger keeps a Feed's watch going from one page to the next.
const linger = 30 * time.Second

// Feed shares one watch among its followers. With none it sends no request.
type Feed struct {
	// Watch is as the function of that name.
	Watch func(context.Context, func(*Catalog, error))

	mu        sync.Mutex
	followers int
	// stop is nil while there is no watch, and ending is set while it lingers.
	stop   context.CancelFunc
	ending *time.Timer
	view   View
	// changed is sent to when view has.
	changed await.Broadcast[struct{}]
}

// View is how things stand. Followers share it, and must not change it.
type View struct {
	// Catalog is the last that could be read, or an empty one.
	Catalog *Catalog
	// Err says why no cluster can be read now.
	Err error
}

// Follow yields the present View, then each new one, and the same one again
// after a pause with no change. It ends with ctx.
func (f *Feed) Follow(ctx context.Context, pause time.Duration) iter.Seq[View] {
	return func(yield func(View) bool) {
		leave := f.join()
		defer leave()
		for {
			view, changed := f.current()
			if view.Catalog != nil && !yield(view) {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-changed:
			case <-time.After(pause):
			}
		}
	}
}

// current returns the present View, and a channel that is closed when there is a newer one.
func (f *Feed) current() (View, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.view, f.changed.Next()
}

func (f *Feed) join() (leave func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followers++
	if f.stop == nil {
		ctx, stop := context.WithCancel(context.Background())
		f.stop = stop
		go f.Watch(ctx, func(catalog *Catalog, err error) { f.publish(ctx, View{catalog, err}) })
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.followers--
		if f.ending == nil {
			f.ending = time.AfterFunc(linger, f.endIfUnused)
		}
		f.ending.Reset(linger)
	}
}

func (f *Feed) endIfUnused() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.followers == 0 && f.stop != nil {
		f.stop()
		f.stop = nil
		f.view = View{}
	}
}

func (f *Feed) publish(ctx context.Context, view View) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	if view.Catalog == nil {
		view.Catalog = cmp.Or(f.view.Catalog, &Catalog{})
	}
	f.view = view
	f.changed.Send(struct{}{})
}
