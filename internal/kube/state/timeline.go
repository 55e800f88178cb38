package state

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
)

// timeline is a kube.Monitor that checks that what it sees follows from what it
// has seen. After the first loss it takes in nothing more.
type timeline struct {
	lose func(error)
	// needed reports whether an object's disappearance is a loss.
	needed func(*kube.Object) bool

	// These belong to the goroutine that follows.
	objects map[string]*kube.Object
	// position is the version up to which every change has been seen.
	position string
	lost     bool

	mu sync.Mutex
	// behind is true while changes may go unseen, and caughtUp tells when that ends.
	behind   bool
	caughtUp await.Broadcast[struct{}]
}

func newTimeline(lose func(error), needed func(*kube.Object) bool) *timeline {
	return &timeline{lose: lose, needed: needed}
}

// after is false where versions cannot be compared.
func after(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

func (t *timeline) Reset(objects []*kube.Object, version string) {
	if t.lost {
		return
	}
	listed := make(map[string]*kube.Object, len(objects))
	for _, object := range objects {
		listed[object.Name] = object
	}
	if err := t.contradiction(listed, version); err != nil {
		t.end(err)
		return
	}
	t.objects = listed
	t.position = version
	t.mu.Lock()
	defer t.mu.Unlock()
	t.behind = false
	t.caughtUp.Send(struct{}{})
}

// contradiction says why a list cannot have come about by later writes alone, or returns nil.
func (t *timeline) contradiction(listed map[string]*kube.Object, version string) error {
	restored := after(t.position, version)
	for name, object := range listed {
		known := t.objects[name]
		unseen := known == nil || known.ResourceVersion != object.ResourceVersion
		early := object.ResourceVersion == t.position || after(t.position, object.ResourceVersion)
		restored = restored || unseen && early
	}
	if restored {
		return fmt.Errorf("%w: the cluster has gone back in time, as after a restore of etcd", ErrStateLost)
	}
	for name, known := range t.objects {
		object := listed[name]
		if (object == nil || object.UID != known.UID) && t.needed(known) {
			return goneError(known)
		}
	}
	return nil
}

func goneError(object *kube.Object) error {
	return fmt.Errorf("%w: the ConfigMap %s/%s is gone", ErrStateLost, object.Namespace, object.Name)
}

func (t *timeline) Change(object *kube.Object, deleted bool) {
	switch {
	case t.lost:
		return
	case !deleted:
		t.objects[object.Name] = object
	case t.needed(object):
		t.end(goneError(object))
	default:
		delete(t.objects, object.Name)
	}
	t.position = object.ResourceVersion
}

func (t *timeline) end(err error) {
	t.lost = true
	t.lose(err)
}

func (t *timeline) Watching() {}

// Interrupted holds nothing back where only lists are allowed, since it would never be current.
func (t *timeline) Interrupted(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !kube.Unwatchable(err) {
		t.behind = true
	}
}

// awaitCurrent returns once no change can have gone unseen.
func (t *timeline) awaitCurrent(ctx context.Context) error {
	t.mu.Lock()
	behind := t.behind
	caughtUp := t.caughtUp.Next()
	t.mu.Unlock()
	if behind {
		select {
		case <-caughtUp:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
