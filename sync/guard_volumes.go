package sync

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

// ownsVolume finds a claim or volume that garbage collection would delete
// along with the object.
func (g *guards) ownsVolume(ctx context.Context, r *removal) (string, error) {
	// An object without a namespace can own things in all of them.
	owners, err := remembered(g.volumes, r.Namespace, func() (map[types.UID]inventory.Key, error) { return g.volumeOwners(ctx, r.Namespace) })
	if volume, owns := owners[r.live.UID]; owns {
		return "it owns " + volume.String() + ", whose data would go with it", nil
	}
	return "", err
}

// volumeOwners maps everything above a claim or volume to one that it owns.
func (g *guards) volumeOwners(ctx context.Context, namespace string) (map[types.UID]inventory.Key, error) {
	kinds := []kube.Kind{kube.Claim}
	if namespace == "" {
		kinds = append(kinds, kube.Volume)
	}
	owners := map[types.UID]inventory.Key{}
	for _, kind := range kinds {
		volumes, _, err := g.client.List(ctx, kube.Query{Kind: kind, Namespace: namespace})
		if err != nil {
			return nil, err
		}
		for _, volume := range volumes {
			if err := g.climb(ctx, volume, inventory.Key{Kind: kind.Kind, Namespace: volume.Namespace, Name: volume.Name}, owners); err != nil {
				return nil, err
			}
		}
	}
	return owners, nil
}

func (g *guards) climb(ctx context.Context, object *kube.Object, volume inventory.Key, owners map[types.UID]inventory.Key) error {
	for _, reference := range object.OwnerReferences {
		if _, seen := owners[reference.UID]; seen {
			continue
		}
		owners[reference.UID] = volume
		owner, err := g.ownerOf(ctx, object, reference)
		if err == nil && owner != nil {
			err = g.climb(ctx, owner, volume, owners)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ownerOf returns nil if the owner is gone.
func (g *guards) ownerOf(ctx context.Context, object *kube.Object, reference metav1.OwnerReference) (*kube.Object, error) {
	kind, err := g.ownerKind(ctx, reference)
	if errors.Is(err, kube.ErrNoKind) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	ref := kube.Ref{Kind: kind, Name: reference.Name}
	if kind.Namespaced {
		ref.Namespace = object.Namespace
	}
	return g.client.Get(ctx, ref)
}

func (g *guards) ownerKind(ctx context.Context, reference metav1.OwnerReference) (kube.Kind, error) {
	return g.client.Kind(ctx, schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind().WithVersion(""), g.started)
}
