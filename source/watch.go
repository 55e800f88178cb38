package source

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// debounce gathers the several events of one save.
	debounce = 30 * time.Millisecond
	// maxDebounce keeps a file that never rests from holding back the others.
	maxDebounce = 500 * time.Millisecond
)

// watcher follows a directory. Events only say where to look: what counts is
// the digests of a scan, and only a whole scan settles a snapshot.
type watcher struct {
	directory *directory
	changes   changeFilter
	notify    *fsnotify.Watcher // nil where only polling works
	warned    bool
	dropped   bool // watches were removed, which only a whole scan puts back

	hinted    map[string]bool
	firstHint time.Time
	changed   time.Time // when a scan last found a difference
}

func (d *directory) Watch(ctx context.Context, found func(*Snapshot, error)) {
	w := &watcher{directory: d, changes: changeFilter{found: found}, hinted: map[string]bool{}}
	var events <-chan fsnotify.Event
	var overflows <-chan error
	var err error
	w.notify, err = fsnotify.NewWatcher()
	if err != nil {
		w.warn(err)
	} else {
		defer w.notify.Close()
		events = w.notify.Events
		overflows = w.notify.Errors
	}

	hints := time.NewTimer(0)
	poll := time.NewTimer(0)
	hints.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			w.hint(event.Name)
			if event.Has(fsnotify.Rename) {
				w.drop(event.Name)
			}
			hints.Reset(min(debounce, maxDebounce-time.Since(w.firstHint)))
		case <-d.refresh:
			poll.Reset(0)
		case <-overflows:
			poll.Reset(debounce)
		case <-hints.C:
			poll.Reset(min(w.look(ctx, !w.dropped), w.directory.quiet))
		case <-poll.C:
			poll.Reset(w.look(ctx, false))
		}
	}
}

func (w *watcher) hint(name string) {
	if len(w.hinted) == 0 {
		w.firstHint = time.Now()
	}
	w.hinted["."] = true
	name, err := filepath.Rel(w.directory.root, name)
	for ; err == nil && !w.hinted[name]; name = path.Dir(name) {
		w.hinted[name] = true
	}
}

// look scans, reports, and returns how soon a whole scan is due.
func (w *watcher) look(ctx context.Context, partial bool) time.Duration {
	before := w.directory.last
	snapshot, err := w.directory.read(&scan{hinted: w.hinted, partial: partial, enter: w.add})
	clear(w.hinted)
	w.dropped = false
	if err != nil {
		// A directory that is gone sends no event when it comes back.
		w.directory.last = &node{}
		w.changes.report(ctx, nil, err)
		return min(w.directory.options.Interval, time.Second)
	}

	if snapshot.root.content != before.content || !snapshot.settled {
		w.changed = time.Now()
	}
	left := w.directory.quiet - time.Since(w.changed)
	snapshot.settled = left <= 0 && (!partial || w.changes.last.settled)
	w.changes.report(ctx, snapshot, nil)
	if snapshot.settled {
		return w.directory.options.Interval
	}
	return min(w.directory.options.Interval, left)
}

// add watches a folder. fsnotify is not recursive, and drops the watch of a
// folder that is renamed, so each scan adds every folder that it enters.
func (w *watcher) add(dir string) {
	if w.notify == nil {
		return
	}
	if err := w.notify.Add(dir); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		w.warn(err)
	}
}

// drop removes the watches under a renamed folder, which would go on reporting
// their old paths.
func (w *watcher) drop(renamed string) {
	for _, dir := range w.notify.WatchList() {
		if dir == renamed || strings.HasPrefix(dir, renamed+"/") {
			_ = w.notify.Remove(dir) // fails only if it is gone already
			w.dropped = true
		}
	}
}

func (w *watcher) warn(err error) {
	if !w.warned {
		w.warned = true
		slog.Warn("file events are not available; changes are found by polling", "directory", w.directory.path, "interval", w.directory.options.Interval, "error", err)
	}
}
