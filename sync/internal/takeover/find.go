package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

const (
	kindKustomization = "Kustomization"
	kindApplication   = "Application"
	kindSet           = "ApplicationSet"
)

// deployers are the kinds that have a tool deploy.
var deployers = []schema.GroupKind{
	{Group: "kustomize.toolkit.fluxcd.io", Kind: kindKustomization},
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
	{Group: "argoproj.io", Kind: kindApplication},
	{Group: "argoproj.io", Kind: kindSet},
}

// Target is an object of the other tool in the cluster.
type Target struct {
	Ref kube.Ref
	// Depth is lower for one that applies another.
	Depth int
	// Stopped is true if a takeover has been at it.
	Stopped bool

	object *kube.Object
}

// Name is how people are told of it.
func (t Target) Name() render.ObjectName {
	return render.ObjectName{Group: t.Ref.Kind.Group, Kind: t.Ref.Kind.Kind, Namespace: t.Ref.Namespace, Name: t.Ref.Name}
}

// list returns the deployers in the cluster that have some labels. A kind that is not served has none.
func list(ctx context.Context, client *kube.Client, labels string) (all []Target, err error) {
	for _, of := range deployers {
		kind, err := client.Kind(ctx, of.WithVersion(""), time.Now().Add(-time.Minute))
		if errors.Is(err, kinds.ErrNoKind) {
			continue
		}
		var objects []*kube.Object
		if err == nil {
			objects, _, err = client.List(ctx, kube.Query{Kind: kind, Labels: labels, Full: true})
		}
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", of.Kind, err)
		}
		for _, object := range objects {
			ref := kube.Ref{Kind: kind, Namespace: object.Namespace, Name: object.Name}
			all = append(all, Target{Ref: ref, Stopped: object.Labels[marker.TakeoverLabel] != "", object: object})
		}
	}
	return all, nil
}

// Stopped returns those that a takeover of a source has stopped, children first.
func Stopped(ctx context.Context, client *kube.Client, source string) ([]Target, error) {
	targets, err := list(ctx, client, marker.TakeoverLabel+"="+source)
	for i, t := range targets {
		m, _ := mementoOf(t.object) // to resume it reports that
		targets[i].Depth = m.Depth
	}
	slices.SortStableFunc(targets, func(a, b Target) int { return b.Depth - a.Depth })
	return targets, err
}

// Find returns the objects that stand for some declarations in the cluster, with what has
// the tool deploy the source's own path, parents first. It also returns those that are absent.
func Find(ctx context.Context, client *kube.Client, declarers []dialect.Declarer, ownPath string) (found []Target, absent []render.ObjectName, err error) {
	all, err := list(ctx, client, "")
	if err != nil {
		return nil, nil, err
	}
	f := finder{all: all, ownPath: path.Clean(ownPath)}
	for _, d := range declarers {
		if !f.take(d.Object, d.Depth) {
			absent = append(absent, d.Object)
		}
	}
	if bootstrap, exists := f.lookUp(render.ObjectName{Kind: kindKustomization, Namespace: "flux-system", Name: "flux-system"}); exists && f.deploysOwnPath(bootstrap) {
		f.take(bootstrap.Name(), 0)
	}
	for i := 0; i < len(f.found); i++ {
		if err := f.takeParentOf(f.found[i]); err != nil {
			return nil, nil, err
		}
	}
	slices.SortStableFunc(f.found, func(a, b Target) int { return a.Depth - b.Depth })
	return f.found, absent, nil
}

type finder struct {
	all, found []Target
	ownPath    string
}

// lookUp takes an object of Argo CD's in whichever namespace has the only one of its name, as its manifest often names none.
func (f *finder) lookUp(name render.ObjectName) (Target, bool) {
	var namesakes []Target
	for _, t := range f.all {
		switch {
		case t.Ref.Kind.Kind != name.Kind || t.Ref.Name != name.Name:
		case t.Ref.Namespace == name.Namespace:
			return t, true
		case name.Kind == kindApplication || name.Kind == kindSet:
			namesakes = append(namesakes, t)
		}
	}
	if len(namesakes) != 1 {
		return Target{}, false
	}
	return namesakes[0], true
}

func (f *finder) has(t Target) bool {
	return slices.ContainsFunc(f.found, func(other Target) bool { return other.Ref == t.Ref })
}

// take reports whether the object exists.
func (f *finder) take(name render.ObjectName, depth int) bool {
	t, exists := f.lookUp(name)
	if exists && !f.has(t) {
		t.Depth = depth
		f.found = append(f.found, t)
	}
	return exists
}

// takeParentOf adds what has applied an object and is not in the source, as the first Application often is not.
func (f *finder) takeParentOf(child Target) error {
	for _, owner := range child.object.OwnerReferences {
		if owner.Kind == kindSet {
			f.take(render.ObjectName{Kind: kindSet, Namespace: child.Ref.Namespace, Name: owner.Name}, child.Depth-1)
			return nil
		}
	}
	parent, exists := f.lookUp(parentOf(child))
	if !exists || f.has(parent) {
		return nil
	}
	if f.deploysOwnPath(parent) {
		f.take(parent.Name(), min(0, child.Depth-1))
		return nil
	}
	if automated, _, _ := unstructured.NestedMap(parent.object.Content().Object, "spec", "syncPolicy", "automated"); automated != nil && automated["enabled"] != false {
		return fmt.Errorf("the %s is not in the source, and would start the %s again; give its path as --path, or turn off its automated sync", parent.Name(), child.Name())
	}
	return nil
}

func parentOf(child Target) render.ObjectName {
	labels := child.object.Labels
	if child.Ref.Kind.Kind != kindApplication && child.Ref.Kind.Kind != kindSet {
		return render.ObjectName{Kind: kindKustomization, Namespace: labels[marker.FluxNamespaceLabel], Name: labels[marker.FluxNameLabel]}
	}
	tracked, _, _ := strings.Cut(child.object.Annotations[marker.ArgoTrackingAnnotation], ":")
	name := cmp.Or(tracked, labels["argocd.argoproj.io/instance"], labels[marker.InstanceLabel])
	namespace := child.Ref.Namespace
	if elsewhere, own, isQualified := strings.Cut(name, "_"); isQualified {
		namespace, name = elsewhere, own
	}
	return render.ObjectName{Kind: kindApplication, Namespace: namespace, Name: name}
}

func (f *finder) deploysOwnPath(t Target) bool {
	spec, _, _ := unstructured.NestedMap(t.object.Content().Object, "spec")
	holders, _ := spec["sources"].([]any)
	if t.Ref.Kind.Kind == kindKustomization {
		holders = []any{spec}
	}
	return slices.ContainsFunc(append(holders, spec["source"]), func(holder any) bool {
		fields, isGiven := holder.(map[string]any)
		folder, _ := fields["path"].(string)
		return isGiven && fields["chart"] == nil && path.Join(".", folder) == f.ownPath
	})
}
