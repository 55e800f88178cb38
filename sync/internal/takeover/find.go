package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

const (
	kindKustomization = "Kustomization"
	kindRelease       = "HelmRelease"
	kindApplication   = "Application"
	kindSet           = "ApplicationSet"
)

// deployers are the kinds that have a tool deploy.
var deployers = []schema.GroupKind{
	{Group: "kustomize.toolkit.fluxcd.io", Kind: kindKustomization},
	{Group: "helm.toolkit.fluxcd.io", Kind: kindRelease},
	{Group: "argoproj.io", Kind: kindApplication},
	{Group: "argoproj.io", Kind: kindSet},
}

// bootstrap is the Kustomization that flux bootstrap makes.
var bootstrap = render.ObjectName{Kind: kindKustomization, Namespace: "flux-system", Name: "flux-system"}

// Target is an object of the other tool in the cluster.
type Target struct {
	Ref kube.Ref
	// Depth is lower for one that applies another.
	Depth int

	// isRoot is true if it deploys the source's own path, and is not in the source.
	isRoot   bool
	tracking tracking
	object   *kube.Object
}

// Name is how people are told of it.
func (t Target) Name() render.ObjectName {
	return render.ObjectName{Group: t.Ref.Kind.Group, Kind: t.Ref.Kind.Kind, Namespace: t.Ref.Namespace, Name: t.Ref.Name}
}

// appliedBy names the object that has made this one. It has no name if there is none.
func (t Target) appliedBy() render.ObjectName {
	for _, owner := range t.object.OwnerReferences {
		if owner.Kind == kindSet {
			return render.ObjectName{Kind: kindSet, Namespace: t.Ref.Namespace, Name: owner.Name}
		}
	}
	by := claimOn(t.object).By
	by.Namespace = cmp.Or(by.Namespace, t.Ref.Namespace)
	return by
}

// list returns the deployers in the cluster that have some labels. A kind that is not served has none.
func list(ctx context.Context, client *kube.Client, selector string) (all []Target, err error) {
	for _, of := range deployers {
		kind, err := client.Kind(ctx, of.WithVersion(""), time.Now().Add(-time.Minute))
		if errors.Is(err, kinds.ErrNoKind) {
			continue
		}
		var objects []*kube.Object
		if err == nil {
			objects, _, err = client.List(ctx, kube.Query{Kind: kind, Labels: selector, Full: true})
		}
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", of.Kind, err)
		}
		for _, object := range objects {
			ref := kube.Ref{Kind: kind, Namespace: object.Namespace, Name: object.Name}
			all = append(all, Target{Ref: ref, object: object})
		}
	}
	return all, nil
}

// Stopped returns those that have the labels of a takeover, children first.
func Stopped(ctx context.Context, client *kube.Client, by labels.Set) ([]Target, error) {
	targets, err := list(ctx, client, by.String())
	for i, t := range targets {
		m, _ := mementoOf(t.object) // to resume it reports that
		targets[i].Depth = m.Depth
		targets[i].isRoot = m.IsRoot
		targets[i].tracking = m.Tracking
	}
	slices.SortStableFunc(targets, func(a, b Target) int { return b.Depth - a.Depth })
	return targets, err
}

// Source is what is known of one that is to be taken over.
type Source struct {
	Dialect   dialect.Name
	Path      string
	Declarers []dialect.Declarer
	// Claims are those on its live objects.
	Claims []Claim
}

// Found is what a cluster has of the other tool's objects for a source.
type Found struct {
	// Targets stand for its declarations, or have the tool deploy its own path. Parents come first.
	Targets []Target
	// Absent are the declarations that the cluster lacks, and Leftovers those that only the cluster still has.
	Absent, Leftovers []render.ObjectName
}

// Find fails if an object that is no target would go on deploying the source's objects.
func Find(ctx context.Context, client *kube.Client, source Source) (Found, error) {
	if !source.Dialect.IsForeign() && len(source.Claims) == 0 {
		return Found{}, nil
	}
	all, err := list(ctx, client, "")
	if err != nil {
		return Found{}, err
	}
	var absent []render.ObjectName
	f := finder{all: all, ownPath: path.Clean(source.Path)}
	for _, d := range source.Declarers {
		if !f.take(d.Object, d.Depth) {
			absent = append(absent, d.Object)
		}
	}
	if source.Dialect == dialect.Flux {
		f.takeRoot(bootstrap, 0)
	}
	for _, claim := range source.Claims {
		if claim.IsOfRoot {
			f.takeRoot(claim.By, 0)
		}
	}
	for i := 0; i < len(f.found); i++ {
		if err := f.takeParentOf(f.found[i]); err != nil {
			return Found{}, err
		}
	}
	for _, claim := range source.Claims {
		if err := f.heed(claim); err != nil {
			return Found{}, err
		}
	}
	slices.SortStableFunc(f.found, func(a, b Target) int { return a.Depth - b.Depth })
	return Found{Targets: f.found, Absent: absent, Leftovers: f.leftovers()}, nil
}

type finder struct {
	all, found []Target
	ownPath    string
}

// lookUp takes an object of Argo CD's in whichever namespace has the only one of its name, as its manifest often names none.
func lookUp(among []Target, name render.ObjectName) (Target, bool) {
	var namesakes []Target
	for _, t := range among {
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

// index is -1 for one that has not been found.
func (f *finder) index(t Target) int {
	return slices.IndexFunc(f.found, func(other Target) bool { return other.Ref == t.Ref })
}

// take reports whether the object exists.
func (f *finder) take(name render.ObjectName, depth int) bool {
	t, exists := lookUp(f.all, name)
	if exists && f.index(t) < 0 {
		t.Depth = depth
		f.found = append(f.found, t)
	}
	return exists
}

// takeRoot takes an object only if it deploys the source's own path.
func (f *finder) takeRoot(name render.ObjectName, depth int) {
	t, exists := lookUp(f.all, name)
	if exists && f.index(t) < 0 && f.deploysOwnPath(t) {
		t.Depth = depth
		t.isRoot = true
		f.found = append(f.found, t)
	}
}

// takeParentOf adds what has applied an object and is not in the source, as the first Application often is not.
func (f *finder) takeParentOf(child Target) error {
	claim := claimOn(child.object)
	claim.By = child.appliedBy()
	if claim.By.Kind == kindSet {
		f.take(claim.By, child.Depth-1)
		return nil
	}
	f.takeRoot(claim.By, min(0, child.Depth-1))
	// Flux leaves alone a child that is stopped.
	if parent, isRival := f.rival(claim); isRival && claim.IsArgos() {
		return fmt.Errorf("the %s is not in the source, and would start the %s again; give its path as --path, or turn off its automated sync", parent.Name(), child.Name())
	}
	return nil
}

// heed fails if whoever claims an object would undo its adoption.
func (f *finder) heed(claim Claim) error {
	rival, isRival := f.rival(claim)
	if !isRival {
		return nil
	}
	remedy := "suspend it"
	if claim.IsArgos() {
		remedy = "turn off its automated sync"
	}
	return fmt.Errorf("the %s deploys %s, and is not in the source, so it would not be stopped; give the --dialect and --path that have it, or %s", rival.Name(), claim.Object, remedy)
}

// rival returns whoever has a claim, and whether that would go on deploying. Of one that is to be stopped, it notes the tracking.
func (f *finder) rival(claim Claim) (Target, bool) {
	t, exists := lookUp(f.all, claim.By)
	if !exists {
		return t, false
	}
	if i := f.index(t); i >= 0 {
		f.found[i].tracking = cmp.Or(f.found[i].tracking, claim.tracking)
		return t, false
	}
	return t, t.deploys()
}

// leftovers returns what the found objects have applied, and the source no longer has.
func (f *finder) leftovers() (names []render.ObjectName) {
	for _, t := range f.all {
		if parent, exists := lookUp(f.all, t.appliedBy()); exists && f.index(parent) >= 0 && f.index(t) < 0 {
			names = append(names, t.Name())
		}
	}
	return names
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
