package live

import (
	"context"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// claims tells an unbound claim that nothing uses yet from one that a pod waits for.
// It watches nothing until it is asked about such a claim.
type claims struct {
	view *View
	// namespace is that of the claims' own watch.
	namespace string

	started sync.Once
	// listed is closed once the classes and the pods have been asked for.
	listed chan struct{}

	mu sync.Mutex
	// lazyClasses has the StorageClasses that bind on first use, and pendingPods the claims of each pod that has yet to start.
	lazyClasses, pendingPods index
	// asking are those to tell of the next change.
	asking map[marker.Owner]bool
}

// index keeps some names for each object of a watch, and nothing of an object that has none.
type index map[types.NamespacedName][]string

func newClaims(view *View, namespace string) *claims {
	return &claims{view: view, namespace: namespace, listed: make(chan struct{}), lazyClasses: index{}, pendingPods: index{}, asking: map[marker.Owner]bool{}}
}

// judge returns a claim with the health that its class and its pods give it. It never waits.
func (c *claims) judge(name types.NamespacedName, claim *observed.Object) *observed.Object {
	c.started.Do(func() { c.view.running.Go(func() { c.follow(c.view.ctx) }) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking[claim.Owner] = true
	if c.lazyClasses[types.NamespacedName{Name: claim.Class}] == nil {
		return claim
	}
	var waiting []string
	for pod, mounted := range c.pendingPods {
		if pod.Namespace == name.Namespace && slices.Contains(mounted, name.Name) {
			waiting = append(waiting, pod.Name)
		}
	}
	judged := *claim
	judged.Health = health.OfUnplacedClaim(waiting)
	return &judged
}

// follow lists the pods first, so that no claim is called unused before they are known.
func (c *claims) follow(ctx context.Context) {
	defer close(c.listed)
	pods := kube.Query{Kind: kinds.Pod, Namespace: c.namespace, Fields: "status.phase=Pending", Full: true}
	c.watch(ctx, pods, indexer{c, c.pendingPods, health.ClaimsOf})
	c.watch(ctx, kube.Query{Kind: kinds.StorageClass, Full: true}, indexer{c, c.lazyClasses, func(class *unstructured.Unstructured) []string {
		if !health.BindsOnFirstUse(class) {
			return nil
		}
		return []string{class.GetName()}
	}})
}

func (c *claims) watch(ctx context.Context, query kube.Query, follower indexer) {
	objects, version, err := c.view.client.List(ctx, query)
	if apierrors.IsForbidden(err) { // for any other error, Follow tries again
		return
	}
	follower.Reset(objects, version)
	c.view.running.Go(func() { c.view.client.Follow(ctx, query, version, follower) })
}

// indexer keeps an index of claims up to date.
type indexer struct {
	claims  *claims
	index   index
	namesOf func(*unstructured.Unstructured) []string
}

// Reset implements kube.Follower.
func (in indexer) Reset(objects []*kube.Object, _ string) {
	listed := index{}
	for _, object := range objects {
		if names := in.namesOf(object.Content()); names != nil {
			listed[nameOf(object)] = names
		}
	}
	in.update(func() bool {
		clear(in.index)
		maps.Copy(in.index, listed)
		return true
	})
}

// Change implements kube.Follower.
func (in indexer) Change(object *kube.Object, deleted bool) {
	var names []string
	if !deleted {
		names = in.namesOf(object.Content())
	}
	in.update(func() bool {
		before := in.index[nameOf(object)]
		delete(in.index, nameOf(object))
		if names != nil {
			in.index[nameOf(object)] = names
		}
		return !slices.Equal(before, names)
	})
}

// update has those who have asked look again, if change reports that it has made one.
func (in indexer) update(change func() bool) {
	var owners []marker.Owner
	in.claims.mu.Lock()
	if changed := change(); changed {
		owners = slices.Collect(maps.Keys(in.claims.asking))
		clear(in.claims.asking)
	}
	in.claims.mu.Unlock()
	for _, owner := range owners {
		in.claims.view.changed(owner)
	}
}

func nameOf(object *kube.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
}
