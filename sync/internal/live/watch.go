package live

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// Watch has the origin's objects of one kind. An object that is missing from it may only have lost its label.
type Watch struct {
	view *View
	kind kinds.Kind
	// namespace is set where trimtab may watch the kind only there.
	namespace string
	// listed is closed once err and objects are set.
	listed chan struct{}
	err    error
	// claims is idle unless the kind is PersistentVolumeClaim.
	claims *claims

	mu      sync.Mutex
	objects map[inventory.Key]*observed.Object
	// version is how far the watch has come.
	version string
	// ended keeps the last state of the Jobs that were deleted after their end.
	ended map[inventory.Key]*observed.Object
	// brokenSince is set while no watch runs, and trouble once that is worth telling.
	brokenSince time.Time
	trouble     string
	// unlisted is true from the end of a watch until the next list, and outageAt is when such a list last failed.
	unlisted bool
	outageAt time.Time
}

func (w *Watch) run(ctx context.Context) {
	query := kube.Query{Kind: w.kind, Namespace: w.namespace, Labels: marker.OriginLabel + "=" + w.view.origin, Full: NeedsStatus(w.kind)}
	objects, version, err := w.view.client.List(ctx, query)
	if err != nil {
		w.err = fmt.Errorf("listing %s: %w", w.kind.Resource, err)
		w.view.drop(w)
		close(w.listed)
		return
	}
	w.replace(objects, version)
	close(w.listed)
	w.view.client.Follow(ctx, query, version, w)
	if ctx.Err() == nil {
		// The kind is no longer served at this version.
		w.view.drop(w)
		w.Reset(nil, "")
	}
}

// keyOf gives a live object's identity.
func keyOf(kind kinds.Kind, object *kube.Object) inventory.Key {
	return inventory.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name}
}

// newer is false where versions cannot be compared.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// Reset implements kube.Follower.
func (w *Watch) Reset(objects []*kube.Object, version string) {
	for owner := range w.replace(objects, version) {
		w.view.changed(owner)
	}
}

func (w *Watch) replace(objects []*kube.Object, version string) (affected map[marker.Owner]bool) {
	listed := make(map[inventory.Key]*observed.Object, len(objects))
	for _, object := range objects {
		listed[keyOf(w.kind, object)] = w.view.observe(w.kind, object)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	affected = map[marker.Owner]bool{}
	for key, before := range w.objects {
		// A list that goes back in time comes from a restored cluster.
		if newer(before.Version, version) && !newer(w.version, version) {
			listed[key] = before
		} else if now := listed[key]; now == nil || now.Version != before.Version {
			affected[before.Owner] = true
		}
	}
	for key, now := range listed {
		if before := w.objects[key]; before == nil || before.Version != now.Version {
			affected[now.Owner] = true
		}
	}
	w.objects = listed
	w.unlisted = false
	w.version = version
	return affected
}

// Change implements kube.Follower.
func (w *Watch) Change(object *kube.Object, deleted bool) {
	key := keyOf(w.kind, object)
	if w.passKnown(key, object.ResourceVersion, deleted) {
		return
	}
	now := w.view.observe(w.kind, object)
	followed := w.view.audienceOf(now.Owner) != nil
	w.mu.Lock()
	w.version = now.Version
	before := w.objects[key]
	switch {
	case before != nil && newer(before.Version, now.Version):
	case deleted:
		delete(w.objects, key)
		if now.RunID != "" && now.Health.HasEnded() && followed {
			w.ended[key] = now
		}
	default:
		w.objects[key] = now
	}
	w.mu.Unlock()
	w.view.changed(now.Owner)
	if before != nil && before.Owner != now.Owner {
		w.view.changed(before.Owner)
	}
}

// passKnown moves past an event that the answer to a write has already told, and reports whether it is one.
func (w *Watch) passKnown(key inventory.Key, version string, deleted bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.objects[key]
	known := before != nil && (newer(before.Version, version) || before.Version == version && !deleted)
	if known {
		w.version = version
	}
	return known
}

// Wrote takes in the answer to a write, so that the next pass does not act on
// an older state. Whatever the watch has already passed is left to the watch.
func (w *Watch) Wrote(key inventory.Key, now *observed.Object) {
	w.mu.Lock()
	before := w.objects[key]
	passed := newer(w.version, now.Version) || w.version == now.Version
	if !passed && (before == nil || !newer(before.Version, now.Version)) {
		w.objects[key] = now
	}
	w.mu.Unlock()
	if before != nil && before.Owner != now.Owner {
		w.view.changed(before.Owner)
	}
}

// Deleted takes in the server's word that an object is gone.
func (w *Watch) Deleted(key inventory.Key, uid types.UID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if before := w.objects[key]; before != nil && before.UID == string(uid) {
		delete(w.objects, key)
	}
}

// Get returns nil for an object that the watch does not show.
func (w *Watch) Get(key inventory.Key) *observed.Object {
	w.mu.Lock()
	object := w.objects[key]
	w.mu.Unlock()
	if object == nil || object.Class == "" {
		return object
	}
	return w.claims.judge(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}, object)
}

// await is Get, but first waits for whatever else the object's health depends on.
func (w *Watch) await(ctx context.Context, key inventory.Key) *observed.Object {
	if object := w.Get(key); object == nil || object.Class == "" {
		return object
	}
	select {
	case <-w.claims.listed:
	case <-ctx.Done():
	}
	return w.Get(key)
}

func (w *Watch) ending(key inventory.Key) *observed.Object {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ended[key]
}

// ForgetEnding drops the last state of a Job that was deleted after its end.
func (w *Watch) ForgetEnding(key inventory.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.ended, key)
}

func (w *Watch) forgetEndings(owner marker.Owner, needed func(inventory.Key) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.ended, func(key inventory.Key, o *observed.Object) bool { return o.Owner == owner && !needed(key) })
}
