package live

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/sync/internal/cause"
)

// Events watches those of each namespace in which some App of an engine has a probe. The API
// server reads all of a namespace's Events for any list of them, so the probes share one.
type Events struct {
	Client *kube.Client
	// Start runs a watch until the engine ends.
	Start func(func(context.Context))

	mu    sync.Mutex
	feeds map[string]*feed
}

// feed has the Events of one namespace. It stays empty for an account that may not list them.
type feed struct {
	// users and stop belong to the lock of Events.
	users int
	stop  func()
	// listed is closed after the first attempt to list.
	listed chan struct{}
	// changes is told the subject of each Event, and the zero value after a list.
	changes await.Broadcast[cause.Subject]

	mu        sync.Mutex
	bySubject map[cause.Subject]map[string]cause.Event
}

// join returns a namespace's feed once that has been listed, and keeps it up to date until leave is called.
func (es *Events) join(ctx context.Context, namespace string) (f *feed, leave func()) {
	es.mu.Lock()
	if es.feeds[namespace] == nil {
		es.open(ctx, namespace)
	}
	f = es.feeds[namespace]
	f.users++
	es.mu.Unlock()
	select {
	case <-f.listed:
	case <-ctx.Done():
	}
	return f, func() {
		es.mu.Lock()
		defer es.mu.Unlock()
		f.users--
		if f.users == 0 {
			f.stop()
			delete(es.feeds, namespace)
		}
	}
}

func (es *Events) open(ctx context.Context, namespace string) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the pass
	f := &feed{stop: stop, listed: make(chan struct{})}
	if es.feeds == nil {
		es.feeds = map[string]*feed{}
	}
	es.feeds[namespace] = f
	es.Start(func(ctx context.Context) {
		defer context.AfterFunc(ctx, stop)()
		query := kube.Query{Kind: kinds.Event, Namespace: namespace, Full: true}
		objects, version, err := es.Client.List(following, query)
		f.Reset(objects, version)
		close(f.listed)
		if !apierrors.IsForbidden(err) { // for any other error, Follow tries again
			es.Client.Follow(following, query, version, f)
		}
	})
}

// Reset implements kube.Follower.
func (f *feed) Reset(objects []*kube.Object, _ string) {
	f.mu.Lock()
	f.bySubject = map[cause.Subject]map[string]cause.Event{}
	for _, object := range objects {
		f.note(object, false)
	}
	f.mu.Unlock()
	f.changes.Send(cause.Subject{})
}

// Change implements kube.Follower.
func (f *feed) Change(object *kube.Object, deleted bool) {
	f.mu.Lock()
	subject, matters := f.note(object, deleted)
	f.mu.Unlock()
	if matters {
		f.changes.Send(subject)
	}
}

func (f *feed) note(object *kube.Object, deleted bool) (_ cause.Subject, matters bool) {
	var whole corev1.Event
	if object.Into(&whole) != nil {
		return cause.Subject{}, false
	}
	event, matters := cause.EventOf(&whole)
	events := f.bySubject[event.Subject]
	switch {
	case !matters:
	case deleted:
		delete(events, object.Name)
		if len(events) == 0 {
			delete(f.bySubject, event.Subject)
		}
	case events == nil:
		f.bySubject[event.Subject] = map[string]cause.Event{object.Name: event}
	default:
		events[object.Name] = event
	}
	return event.Subject, matters
}

func (f *feed) about(subject cause.Subject) []cause.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.bySubject[subject]))
}
