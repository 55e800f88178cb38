package live

import (
	"bytes"
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// Views hands out the view of one origin's objects in one cluster.
type Views struct {
	Client *kube.Client
	Origin string
	// Rules come before the built-in rules of health.
	Rules health.Rules

	mu sync.Mutex
	// current is for the next source to share, and nil if that needs a new one.
	current *View
}

// View has one watch for each kind of an origin's objects in a cluster, for all its sources.
type View struct {
	client *kube.Client
	origin string
	key    desired.Digester
	rules  health.Rules

	ctx     context.Context // ends when the last source has left
	stop    context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	audiences map[string]*audience
	watches   map[scope]*Watch
	// confined holds the kinds that trimtab may not list in all namespaces.
	confined map[schema.GroupKind]bool
}

// audience is those who follow the objects of one source. It is told the names of their Apps.
type audience struct {
	changes await.Broadcast[string]
	size    int
}

type scope struct {
	kind      schema.GroupKind
	namespace string
}

// Join returns the cluster's view, and calls changed with each App of a source that has an object
// change, until leave is called. A view's fingerprints are keyed, so a new key starts a new one.
func (vs *Views) Join(key desired.Digester, source string, changed func(app string)) (v *View, leave func()) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.current == nil || !bytes.Equal(vs.current.key, key) {
		vs.current = vs.newView(key)
	}
	v = vs.current
	unsubscribe := v.enter(source).changes.Subscribe(changed)
	return v, func() {
		unsubscribe()
		vs.mu.Lock()
		defer vs.mu.Unlock()
		if wasLast := v.exit(source); !wasLast {
			return
		}
		if vs.current == v {
			vs.current = nil
		}
		v.stop()
		v.running.Wait()
	}
}

// Retire keeps a view, which may hold a history that the cluster has lost, from those who join later.
func (vs *Views) Retire(v *View) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.current == v {
		vs.current = nil
	}
}

func (vs *Views) newView(key desired.Digester) *View {
	ctx, stop := context.WithCancel(context.Background())
	return &View{
		client:    vs.Client,
		origin:    vs.Origin,
		rules:     vs.Rules,
		key:       key,
		ctx:       ctx,
		stop:      stop,
		audiences: map[string]*audience{},
		watches:   map[scope]*Watch{},
		confined:  map[schema.GroupKind]bool{},
	}
}

func (v *View) enter(source string) *audience {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.audiences[source] == nil {
		v.audiences[source] = &audience{}
	}
	v.audiences[source].size++
	return v.audiences[source]
}

func (v *View) exit(source string) (wasLast bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.audiences[source].size--
	if v.audiences[source].size == 0 {
		delete(v.audiences, source)
	}
	return len(v.audiences) == 0
}

// audienceOf returns nil if nobody follows an owner's source.
func (v *View) audienceOf(owner marker.Owner) *audience {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.audiences[owner.Source]
}

// changed is told the owner, old and new, of each object that changes.
func (v *View) changed(owner marker.Owner) {
	if told := v.audienceOf(owner); told != nil {
		told.changes.Send(owner.App)
	}
}

// watchOf returns the watch of a kind that covers a namespace, and starts it on first use.
func (v *View) watchOf(ctx context.Context, kind kinds.Kind, namespace string) (*Watch, error) {
	w := v.start(kind, namespace)
	select {
	case <-w.listed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !apierrors.IsForbidden(w.err) || !kind.Namespaced || w.namespace != "" || namespace == "" {
		return w, w.err
	}
	v.mu.Lock()
	v.confined[kind.GroupKind] = true
	v.mu.Unlock()
	return v.watchOf(ctx, kind, namespace)
}

func (v *View) start(kind kinds.Kind, namespace string) *Watch {
	v.mu.Lock()
	defer v.mu.Unlock()
	at := scope{kind: kind.GroupKind}
	if v.confined[at.kind] {
		at.namespace = namespace
	}
	if v.watches[at] == nil {
		w := &Watch{view: v, kind: kind, namespace: at.namespace, listed: make(chan struct{}), ended: map[inventory.Key]*observed.Object{}}
		w.claims = newClaims(v, at.namespace)
		v.watches[at] = w
		v.running.Go(func() { w.run(v.ctx) })
	}
	return v.watches[at]
}

func (v *View) drop(w *Watch) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if at := (scope{w.kind.GroupKind, w.namespace}); v.watches[at] == w {
		delete(v.watches, at)
	}
}
