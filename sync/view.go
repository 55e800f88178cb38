package sync

import (
	"bytes"
	"context"
	"slices"
	gosync "sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// view has one watch for each kind of an origin's objects in a cluster, for all its sources.
type view struct {
	client *kube.Client
	origin string
	key    digester

	ctx     context.Context // ends when the last engine has left
	stop    context.CancelFunc
	running gosync.WaitGroup

	mu      gosync.Mutex
	engines []*engine
	kinds   map[scope]*kindView
	// confined holds the kinds that trimtab may not list in all namespaces.
	confined map[schema.GroupKind]bool
}

type scope struct {
	kind      schema.GroupKind
	namespace string
}

// join gives an engine the cluster's view, until leave is called. A view's
// fingerprints are keyed, so an engine with a new key starts a new one.
func (c *Cluster) join(e *engine) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == nil || !bytes.Equal(c.view.key, e.key) {
		c.view = &view{client: c.client, origin: c.options.Origin, key: e.key, kinds: map[scope]*kindView{}, confined: map[schema.GroupKind]bool{}}
		c.view.ctx, c.view.stop = context.WithCancel(context.Background())
	}
	c.engines[e] = true
	v := c.view
	v.mu.Lock()
	defer v.mu.Unlock()
	e.view, v.engines = v, append(v.engines, e)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.engines, e)
		v.mu.Lock()
		v.engines = filter(v.engines, func(other *engine) bool { return other != e })
		last := len(v.engines) == 0
		v.mu.Unlock()
		if !last {
			return
		}
		if c.view == v {
			c.view = nil
		}
		v.stop()
		v.running.Wait()
	}
}

// retire keeps a view, which may hold a history that the cluster has lost, from the engines that start later.
func (c *Cluster) retire(v *view) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.view == v {
		c.view = nil
	}
}

func (v *view) enginesOf(owner marker.Owner) []*engine {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(v.engines), func(e *engine) bool { return e.name != owner.Source })
}

// changed is told the owner, old and new, of each object that changes.
func (v *view) changed(owner marker.Owner) {
	for _, e := range v.enginesOf(owner) {
		e.objectChanged(owner)
	}
}

// of returns the view of a kind that covers a namespace, and starts its watch on first use.
func (v *view) of(ctx context.Context, kind kinds.Kind, namespace string) (*kindView, error) {
	v.mu.Lock()
	at := scope{kind: kind.GroupKind}
	if v.confined[at.kind] {
		at.namespace = namespace
	}
	k := v.kinds[at]
	if k == nil {
		k = &kindView{view: v, kind: kind, namespace: at.namespace, listed: make(chan struct{}), ended: map[inventory.Key]*observed{}}
		v.kinds[at] = k
		v.running.Go(func() { k.watch(v.ctx) })
	}
	v.mu.Unlock()
	select {
	case <-k.listed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !apierrors.IsForbidden(k.err) || !kind.Namespaced || at.namespace != "" || namespace == "" {
		return k, k.err
	}
	v.mu.Lock()
	v.confined[at.kind] = true
	v.mu.Unlock()
	return v.of(ctx, kind, namespace)
}

func (k *kindView) drop() {
	k.view.mu.Lock()
	defer k.view.mu.Unlock()
	at := scope{k.kind.GroupKind, k.namespace}
	if k.view.kinds[at] == k {
		delete(k.view.kinds, at)
	}
}
