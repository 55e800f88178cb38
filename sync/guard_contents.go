package sync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// item is a listed object.
type item struct {
	key inventory.Key
	*kube.Object
}

func (g *guards) list(ctx context.Context, q kube.Query) ([]item, error) {
	objects, _, err := g.client.List(ctx, q)
	items := make([]item, len(objects))
	for i, object := range objects {
		items[i] = item{inventory.Key{Group: q.Kind.Group, Kind: q.Kind.Kind, Namespace: object.Namespace, Name: object.Name}, object}
	}
	return items, err
}

// goes reports whether an object is on its way out whatever becomes of its container.
func (g *guards) goes(i item) bool {
	if g.doomed[i.UID] || i.DeletionTimestamp != nil && i.key.Kind != "PersistentVolumeClaim" {
		return true
	}
	// In a real sync, another App's deletions come first and then lift the hold.
	owner := marker.OwnerOf(i)
	return g.dry && owner == g.owner(owner.App) && owner.App != g.app && g.covers(owner.App) && !g.world.obscure(owner.App) &&
		len(g.world.declared[i.key]) == 0 && marker.Keep(i) == "" && i.key.Kind != "PersistentVolumeClaim"
}

func isContainer(r *removal) bool {
	return kindOf(r.Key) == kube.CRD.GroupKind || kindOf(r.Key) == kube.Namespace.GroupKind
}

// ofContents names what would be lost inside a CRD or Namespace.
func (g *guards) ofContents(ctx context.Context, r *removal) string {
	switch kindOf(r.Key) {
	case kube.CRD.GroupKind:
		return g.unverified(r)(g.hasInstances(ctx, r))
	case kube.Namespace.GroupKind:
		return g.unverified(r)(g.isInhabited(ctx, r))
	}
	return ""
}

// stays reports whether an object keeps its container. No setting of one App
// gives up what has a keep marker, or is another App's.
func (g *guards) stays(i item) bool {
	return !g.goes(i) && (!g.lifted || marker.Keep(i) != "" || marker.OwnerOf(i) != marker.Owner{})
}

// hasInstances finds the instances that would be deleted with a CRD.
func (g *guards) hasInstances(ctx context.Context, r *removal) (string, error) {
	content := r.live.Content().Object
	group, _, _ := unstructured.NestedString(content, "spec", "group")
	name, _, _ := unstructured.NestedString(content, "spec", "names", "kind")
	for key := range g.world.declared {
		if key.Group == group && key.Kind == name {
			return "the source still declares instances of it", nil
		}
	}
	kind, err := g.client.Kind(ctx, schema.GroupVersionKind{Group: group, Kind: name}, g.started)
	if err != nil {
		return "", err
	}
	instances, err := g.list(ctx, kube.Query{Kind: kind})
	var staying []string
	for _, instance := range instances {
		if g.stays(instance) {
			staying = append(staying, instance.key.String())
		}
	}
	if staying == nil {
		return "", err
	}
	return "its instances would go with it: " + firstFew(staying), nil
}

// isInhabited finds what a Namespace holds that would not otherwise be deleted.
func (g *guards) isInhabited(ctx context.Context, r *removal) (string, error) {
	items, err := g.contents(ctx, r.Name)
	if err != nil {
		return "", err
	}
	var blockers []string
	for _, i := range items {
		if g.stays(i) && !isFurniture(i, items) && (i.key.Kind == "PersistentVolumeClaim" || marker.Keep(i) != "" || !g.followsOwner(ctx, i)) {
			blockers = append(blockers, i.key.Kind+"/"+i.Name)
		}
	}
	if blockers != nil {
		return "it still holds " + firstFew(blockers), nil
	}
	for key := range g.world.declared {
		if key.Namespace != r.Name {
			continue
		}
		if kind, err := g.client.Kind(ctx, kindOf(key).WithVersion(""), g.started); err != nil || kind.Namespaced {
			return "the source still declares objects in it", nil
		}
	}
	return "", nil
}

// contents lists everything in a namespace.
func (g *guards) contents(ctx context.Context, namespace string) ([]item, error) {
	kinds, failed, err := g.client.Kinds(ctx, g.started)
	if err != nil {
		return nil, err
	}
	for _, api := range failed {
		// Metrics are not stored, and an API that goes first takes its objects along.
		if !g.lifted && !strings.HasSuffix(api.Group, "metrics.k8s.io") && !slices.ContainsFunc(g.removals, func(r *removal) bool {
			return r.Kind == "APIService" && r.Name == api.Version+"."+api.Group && r.fate == fateDelete
		}) {
			return nil, fmt.Errorf("the API %s does not answer", api)
		}
	}
	type listing struct {
		kind  kube.Kind
		items []item
		err   error
	}
	var listings []*listing
	for _, kind := range kinds {
		if kind.Namespaced && kind.Stored && kind.Kind != "Event" {
			listings = append(listings, &listing{kind: kind})
		}
	}
	each(g.cluster.options.Concurrency, listings, func(l *listing) { l.items, l.err = g.list(ctx, kube.Query{Kind: l.kind, Namespace: namespace}) })
	var items []item
	for _, l := range listings {
		if l.err != nil {
			return nil, l.err
		}
		items = append(items, l.items...)
	}
	return items, nil
}

// isFurniture is true for what Kubernetes itself puts in a namespace.
func isFurniture(i item, all []item) bool {
	// Endpoints get the labels of their Service.
	if marker.OwnerOf(i) != (marker.Owner{}) && i.key.Kind != "Endpoints" {
		return false
	}
	switch i.key.Kind {
	case "ServiceAccount":
		return i.Name == "default"
	case "ConfigMap":
		return i.Name == "kube-root-ca.crt"
	case "Endpoints":
		return slices.ContainsFunc(all, func(other item) bool { return other.key.Kind == "Service" && other.Name == i.Name })
	}
	return false
}

// followsOwner reports whether an object stands or falls with owners that are
// judged themselves: those in the namespace, and those that go.
func (g *guards) followsOwner(ctx context.Context, i item) bool {
	return len(i.OwnerReferences) > 0 && !slices.ContainsFunc(i.OwnerReferences, func(reference metav1.OwnerReference) bool {
		kind, err := g.ownerKind(ctx, reference)
		return !g.doomed[reference.UID] && (err != nil || !kind.Namespaced)
	})
}
