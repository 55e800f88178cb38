package live

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Onlooker watches the metadata of objects that trimtab does not own, and that a View therefore does not see.
type Onlooker struct {
	Client *kube.Client
	Start  func(func(context.Context))
	// Changed is told of each object that has, and with the zero Key that any may have.
	Changed func(inventory.Key)

	mu       sync.Mutex
	followed map[kube.Query]bool
}

// Follow makes sure that the objects of a kind in a namespace are watched, and reports whether they can be.
func (o *Onlooker) Follow(ctx context.Context, kind kinds.Kind, namespace string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	everywhere, here := kube.Query{Kind: kind}, kube.Query{Kind: kind, Namespace: namespace}
	if o.followed[everywhere] || o.followed[here] {
		return true
	}
	query := everywhere
	_, version, err := o.Client.List(ctx, query)
	if apierrors.IsForbidden(err) {
		query = here
		_, version, err = o.Client.List(ctx, query)
	}
	if err != nil {
		return false
	}
	if o.followed == nil {
		o.followed = map[kube.Query]bool{}
	}
	o.followed[query] = true
	o.Start(func(ctx context.Context) {
		o.Client.Follow(ctx, query, version, onlooking{kind, o.Changed})
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.followed, query)
	})
	return true
}

// onlooking is the kube.Follower of one kind.
type onlooking struct {
	kind    kinds.Kind
	changed func(inventory.Key)
}

func (o onlooking) Reset([]*kube.Object, string) { o.changed(inventory.Key{}) }

func (o onlooking) Change(object *kube.Object, _ bool) {
	o.changed(inventory.Key{Group: o.kind.Group, Kind: o.kind.Kind, Namespace: object.Namespace, Name: object.Name})
}
