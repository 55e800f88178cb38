package guard

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

// ofContents names what would be lost inside a CRD or Namespace.
func (g *Gate) ofContents(ctx context.Context, s *Step) Reason {
	var text string
	var err error
	switch s.Kind.GroupKind {
	case kinds.CRD.GroupKind:
		text, err = g.hasInstances(ctx, s)
	case kinds.Namespace.GroupKind:
		text, err = g.isInhabited(ctx, s.Entry.Name)
	}
	return checked(Reason{Code: inventory.HoldNotEmpty, Text: text}, err)
}

// stays reports whether an object keeps its container. No setting of one App
// gives up what has a keep marker, or is another App's.
func (g *Gate) stays(i item) bool {
	return !g.goes(i) && (!g.Intent.AcceptsLoss || marker.Keep(i.object) != "" || marker.OwnerOf(i.object) != marker.Owner{})
}

// hasInstances finds the instances that would be deleted with a CRD.
func (g *Gate) hasInstances(ctx context.Context, s *Step) (string, error) {
	content := s.Live.Content().Object
	group, _, _ := unstructured.NestedString(content, "spec", "group")
	name, _, _ := unstructured.NestedString(content, "spec", "names", "kind")
	for key := range g.Intent.Declared {
		if key.Group == group && key.Kind == name {
			return "the source still declares instances of it", nil
		}
	}
	kind, err := g.Cluster.Kind(ctx, schema.GroupVersionKind{Group: group, Kind: name}, g.Since)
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
	return "its instances would go with it: " + wording.FirstFew(staying), nil
}

// isInhabited finds what a Namespace holds that would not otherwise be deleted.
func (g *Gate) isInhabited(ctx context.Context, namespace string) (string, error) {
	items, err := g.contents(ctx, namespace)
	if apierrors.IsNotFound(err) {
		// A CRD may have gone. The client has then dropped what discovery had said.
		items, err = g.contents(ctx, namespace)
	}
	if err != nil {
		return "", err
	}
	var blockers []string
	for _, i := range items {
		if g.stays(i) && !isFurniture(i, items) && (i.isClaim() || marker.Keep(i.object) != "" || !g.followsOwner(ctx, i)) {
			blockers = append(blockers, i.key.Kind+"/"+i.object.Name)
		}
	}
	if blockers != nil {
		return "it still holds " + wording.FirstFew(blockers), nil
	}
	for key := range g.Intent.Declared {
		if key.Namespace != namespace {
			continue
		}
		kind, err := g.Cluster.Kind(ctx, schema.GroupVersionKind{Group: key.Group, Kind: key.Kind}, g.Since)
		if err != nil || kind.Namespaced {
			return "the source still declares objects in it", nil
		}
	}
	return "", nil
}

// contents lists everything in a namespace.
func (g *Gate) contents(ctx context.Context, namespace string) ([]item, error) {
	served, failed, err := g.Cluster.Kinds(ctx, g.Since)
	if err != nil {
		return nil, err
	}
	for _, api := range failed {
		// Metrics are not stored, and an API that goes first takes its objects along.
		if !g.Intent.AcceptsLoss && !strings.HasSuffix(api.Group, "metrics.k8s.io") && !slices.Contains(g.doomedAPIs, api.Version+"."+api.Group) {
			return nil, fmt.Errorf("the API %s does not answer", api)
		}
	}
	listings := make([]listing, len(served))
	var group errgroup.Group
	group.SetLimit(g.Concurrency)
	for i, kind := range served {
		if kind.Namespaced && kind.Stored && kind.Kind != "Event" {
			group.Go(func() error {
				listings[i] = g.fetch(ctx, kube.Query{Kind: kind, Namespace: namespace})
				return nil
			})
		}
	}
	_ = group.Wait() // the first error in the order of the kinds makes a reason that stays the same
	var items []item
	for _, l := range listings {
		if l.err != nil {
			return nil, l.err
		}
		items = append(items, l.items...)
	}
	return items, nil
}

// isFurniture is true for what Kubernetes itself puts in a namespace, and for what a chart's test has run.
func isFurniture(i item, all []item) bool {
	// Endpoints get the labels of their Service.
	if marker.OwnerOf(i.object) != (marker.Owner{}) && i.key.Kind != "Endpoints" {
		return false
	}
	switch i.key.Kind {
	case "Job", "Pod":
		return marker.IsHelmTest(i.object) && marker.Keep(i.object) == ""
	case "ServiceAccount":
		return i.object.Name == "default"
	case "ConfigMap":
		return i.object.Name == "kube-root-ca.crt"
	case "Endpoints":
		return slices.ContainsFunc(all, func(other item) bool { return other.key.Kind == "Service" && other.object.Name == i.object.Name })
	}
	return false
}

// followsOwner reports whether an object stands or falls with owners that are
// judged themselves: those in the namespace, and those that go.
func (g *Gate) followsOwner(ctx context.Context, i item) bool {
	return len(i.object.OwnerReferences) > 0 && !slices.ContainsFunc(i.object.OwnerReferences, func(reference metav1.OwnerReference) bool {
		kind, err := g.ownerKind(ctx, reference)
		return !g.doomed[reference.UID] && (err != nil || !kind.Namespaced)
	})
}
