package guard

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// item is an object of the cluster.
type item struct {
	key    inventory.Key
	object *kube.Object
}

func itemOf(kind kinds.Kind, object *kube.Object) item {
	return item{inventory.Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name}, object}
}

func (i item) isClaim() bool { return i.key.Kind == "PersistentVolumeClaim" }

type listing struct {
	items []item
	err   error
}

func (g *Gate) fetch(ctx context.Context, q kube.Query) listing {
	objects, _, err := g.Cluster.List(ctx, q)
	items := make([]item, len(objects))
	for i, object := range objects {
		items[i] = itemOf(q.Kind, object)
	}
	return listing{items, err}
}

// list asks the server only the first time.
func (g *Gate) list(ctx context.Context, q kube.Query) ([]item, error) {
	if g.lists == nil {
		g.lists = map[kube.Query]listing{}
	}
	found, known := g.lists[q]
	if !known {
		found = g.fetch(ctx, q)
		g.lists[q] = found
	}
	return found.items, found.err
}

// goes reports whether an object is on its way out, whatever becomes of the step at hand.
func (g *Gate) goes(i item) bool {
	if g.doomed[i.object.UID] {
		return true
	}
	if i.isClaim() {
		return false
	}
	return i.object.DeletionTimestamp != nil || g.Intent.Leaves != nil && marker.Keep(i.object) == "" && g.Intent.Leaves(marker.OwnerOf(i.object), i.key)
}

// ownerOf returns an item with no Object if the owner is gone.
func (g *Gate) ownerOf(ctx context.Context, i item, reference metav1.OwnerReference) (item, error) {
	kind, err := g.ownerKind(ctx, reference)
	if errors.Is(err, kinds.ErrNoKind) {
		return item{}, nil
	}
	if err != nil {
		return item{}, err
	}
	ref := kube.Ref{Kind: kind, Name: reference.Name}
	if kind.Namespaced {
		ref.Namespace = i.object.Namespace
	}
	owner, err := g.Cluster.Get(ctx, ref)
	if owner == nil {
		return item{}, err
	}
	return itemOf(kind, owner), nil
}

func (g *Gate) ownerKind(ctx context.Context, reference metav1.OwnerReference) (kinds.Kind, error) {
	return g.Cluster.Kind(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind().WithVersion(""), g.Since)
}
