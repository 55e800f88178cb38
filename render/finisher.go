package render

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// finisher does to each object what the other tool would once it is rendered.
type finisher struct {
	recipe *recipe.Recipe
	// veiled is true if the declaration has secret values, which any object may then have too.
	veiled bool
	drafts *drafts
}

func (f finisher) finish(context.Context) error {
	all := f.drafts.redo()
	if f.recipe.Tool == recipe.ArgoCD && f.recipe.Parts != nil {
		all = lastOfEach(all, f.drafts.namespace)
	}
	for _, d := range all {
		u := d.content()
		if f.leavesOut(&u) {
			continue
		}
		if f.recipe.Tool == recipe.ArgoCD {
			marker.HookAsInArgoCD(&u)
		}
		if f.recipe.Common != nil {
			setMetadata(&u, *f.recipe.Common)
		}
		if options := f.recipe.SyncOptions; options != nil {
			marker.AddSyncOptions(&u, options)
		}
		d.origin.exposed = d.origin.exposed || f.veiled
		if err := f.drafts.add(d, u); err != nil {
			return err
		}
	}
	return f.addNamespace()
}

// lastOfEach keeps, of several objects with one name, the one that Argo CD would.
func lastOfEach(all []draft, namespace string) (kept []draft) {
	seen := map[identity]bool{}
	for _, d := range slices.Backward(all) {
		id := identity{d.object.GroupKind().String(), cmp.Or(d.object.Namespace, namespace), d.object.Name}
		if u := d.content(); marker.IsHelmHook(&u) || !seen[id] {
			seen[id] = seen[id] || !marker.IsHelmHook(&u)
			kept = append(kept, d)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (f finisher) leavesOut(u *unstructured.Unstructured) bool {
	if !marker.IsHelmTest(u) {
		return !marker.SkipHelmHooks(u, f.recipe.SkipHooks)
	}
	picks := slices.ContainsFunc(f.recipe.Tests, func(t recipe.TestFilter) bool { return !t.Exclude })
	named := func(exclude bool) bool {
		return slices.Contains(f.recipe.Tests, recipe.TestFilter{Name: u.GetName(), Exclude: exclude})
	}
	return named(true) || picks && !named(false)
}

func setMetadata(u *unstructured.Unstructured, common recipe.Metadata) {
	overlay := func(own, more map[string]string, set func(map[string]string)) {
		if len(more) > 0 {
			all := map[string]string{}
			maps.Copy(all, own)
			maps.Copy(all, more)
			set(all)
		}
	}
	overlay(u.GetLabels(), common.Labels, u.SetLabels)
	overlay(u.GetAnnotations(), common.Annotations, u.SetAnnotations)
}

// addNamespace declares the App's namespace, if its declaration has marks for that and no manifest has it. Argo CD never deletes it.
func (f finisher) addNamespace() error {
	isDeclared := func(d draft) bool {
		return d.object.GroupKind().String() == "Namespace" && d.object.Name == f.drafts.namespace
	}
	if f.recipe.Namespace == nil || slices.ContainsFunc(f.drafts.all, isDeclared) {
		return nil
	}
	u := unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	u.SetName(f.drafts.namespace)
	setMetadata(&u, *f.recipe.Namespace)
	annotate(&u, marker.PruneAnnotation, marker.KeepValue)
	return f.drafts.add(draft{origin: origin{position: "managedNamespaceMetadata", exposed: f.veiled}}, u)
}
