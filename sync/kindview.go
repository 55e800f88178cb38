package sync

import (
	"context"
	"fmt"
	"maps"
	gosync "sync"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// kindView is the origin's objects of one kind, as a watch sees them. An object
// that is missing from it may only have lost its label.
type kindView struct {
	view *view
	kind kinds.Kind
	// namespace is set where trimtab may watch the kind only there.
	namespace string
	// listed is closed once err and objects are set.
	listed chan struct{}
	err    error

	mu      gosync.Mutex
	objects map[inventory.Key]*observed
	// version is how far the watch has come.
	version string
	// ended keeps the last state of the Jobs that were deleted after their end.
	ended map[inventory.Key]*observed
	// brokenSince is set while no watch runs, and trouble once that is worth telling.
	brokenSince time.Time
	trouble     string
}

func (k *kindView) watch(ctx context.Context) {
	query := kube.Query{Kind: k.kind, Namespace: k.namespace, Labels: marker.OriginLabel + "=" + k.view.origin, Full: needsStatus(k.kind)}
	objects, version, err := k.view.client.List(ctx, query)
	if err != nil {
		k.err = fmt.Errorf("listing %s: %w", k.kind.Resource, err)
		k.drop()
		close(k.listed)
		return
	}
	k.reset(objects, version)
	close(k.listed)
	k.view.client.Follow(ctx, query, version, k)
	if ctx.Err() == nil {
		// The kind is no longer served at this version.
		k.drop()
		k.Reset(nil, "")
	}
}

func (k *kindView) key(object *kube.Object) inventory.Key {
	return inventory.Key{Group: k.kind.Group, Kind: k.kind.Kind, Namespace: object.Namespace, Name: object.Name}
}

// newer is false where versions cannot be compared.
func newer(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order > 0
}

// Reset implements kube.Follower.
func (k *kindView) Reset(objects []*kube.Object, version string) {
	for owner := range k.reset(objects, version) {
		k.view.changed(owner)
	}
}

func (k *kindView) reset(objects []*kube.Object, version string) (affected map[marker.Owner]bool) {
	listed := make(map[inventory.Key]*observed, len(objects))
	for _, object := range objects {
		listed[k.key(object)] = k.view.key.observe(k.kind, object)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	affected = map[marker.Owner]bool{}
	for key, before := range k.objects {
		// A list that goes back in time comes from a restored cluster.
		if newer(before.version, version) && !newer(k.version, version) {
			listed[key] = before
		} else if now := listed[key]; now == nil || now.version != before.version {
			affected[before.owner] = true
		}
	}
	for key, now := range listed {
		if before := k.objects[key]; before == nil || before.version != now.version {
			affected[now.owner] = true
		}
	}
	k.objects = listed
	k.version = version
	return affected
}

// Change implements kube.Follower.
func (k *kindView) Change(object *kube.Object, deleted bool) {
	key := k.key(object)
	k.mu.Lock()
	before := k.objects[key]
	known := before != nil && (newer(before.version, object.ResourceVersion) || before.version == object.ResourceVersion && !deleted)
	if known {
		k.version = object.ResourceVersion
	}
	k.mu.Unlock()
	if known {
		return
	}

	now := k.view.key.observe(k.kind, object)
	followed := len(k.view.enginesOf(now.owner)) > 0
	k.mu.Lock()
	k.version = now.version
	before = k.objects[key]
	switch {
	case before != nil && newer(before.version, now.version):
	case deleted:
		delete(k.objects, key)
		if now.runID != "" && now.health.State != health.Progressing && followed {
			k.ended[key] = now
		}
	default:
		k.objects[key] = now
	}
	k.mu.Unlock()
	k.notify(before, now.owner)
}

func (k *kindView) notify(before *observed, owner marker.Owner) {
	k.view.changed(owner)
	if before != nil && before.owner != owner {
		k.view.changed(before.owner)
	}
}

// wrote takes in the answer to a write, so that the next pass does not act on
// an older state. Whatever the watch has already passed is left to the watch.
func (k *kindView) wrote(key inventory.Key, now *observed) {
	k.mu.Lock()
	before := k.objects[key]
	if !newer(k.version, now.version) && k.version != now.version && (before == nil || !newer(before.version, now.version)) {
		k.objects[key] = now
	}
	k.mu.Unlock()
	if before != nil && before.owner != now.owner {
		k.view.changed(before.owner)
	}
}

// deleted takes in the server's word that an object is gone.
func (k *kindView) deleted(key inventory.Key, uid string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if before := k.objects[key]; before != nil && before.uid == uid {
		delete(k.objects, key)
	}
}

func (k *kindView) get(key inventory.Key) *observed {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.objects[key]
}

// ending returns the last state of a Job that was deleted after its end.
func (k *kindView) ending(key inventory.Key) *observed {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.ended[key]
}

func (k *kindView) forgetEnding(key inventory.Key) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.ended, key)
}

// forgetEndings drops an App's endings that no longer need to be recorded.
func (k *kindView) forgetEndings(owner marker.Owner, needed func(inventory.Key) bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.ended, func(key inventory.Key, o *observed) bool { return o.owner == owner && !needed(key) })
}
