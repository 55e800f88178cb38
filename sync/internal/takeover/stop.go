// Package takeover stops another tool from managing a source's objects, and lets it go on again.
//
// What undoes each change is stored on the changed object, in the same write. So a takeover
// that is cut short can be run again or undone, and needs no record of its own.
package takeover

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// edit sets a field, or with nil removes it.
type edit struct {
	Path  []string `json:"path"`
	Value any      `json:"value"`
}

// memento is what a stopped object has in its marker.TakeoverAnnotation.
type memento struct {
	// Depth orders it among the others. Parents have the lower.
	Depth int    `json:"depth"`
	Undo  []edit `json:"undo"`
}

func mementoOf(object *kube.Object) (m memento, err error) {
	if text := object.Annotations[marker.TakeoverAnnotation]; text != "" && json.Unmarshal([]byte(text), &m) != nil {
		err = fmt.Errorf("its annotation %s is damaged, so it is not known how it was", marker.TakeoverAnnotation)
	}
	return m, err
}

func annotation(key string, value any) edit {
	return edit{[]string{"metadata", "annotations", key}, value}
}

func spec(value any, path ...string) edit { return edit{append([]string{"spec"}, path...), value} }

// withoutFinalizers removes those whose names have some text.
func withoutFinalizers(object *unstructured.Unstructured, text string) edit {
	var kept []any
	for _, finalizer := range object.GetFinalizers() {
		if !strings.Contains(finalizer, text) {
			kept = append(kept, finalizer)
		}
	}
	if kept == nil {
		return edit{Path: []string{"metadata", "finalizers"}}
	}
	return edit{[]string{"metadata", "finalizers"}, kept}
}

// stopping returns the edits after which an object's controller does nothing for it, not even when it is deleted.
func stopping(object *unstructured.Unstructured) []edit {
	switch object.GetKind() {
	case kindApplication:
		return []edit{
			spec(nil, "syncPolicy", "automated"),
			annotation("argocd.argoproj.io/skip-reconcile", "true"),
			withoutFinalizers(object, ".argocd.argoproj.io"),
		}
	case kindSet:
		untouched := []any{"/spec/syncPolicy", "/metadata/annotations", "/metadata/labels", "/metadata/finalizers"}
		return []edit{
			spec(true, "syncPolicy", "preserveResourcesOnDeletion"),
			spec("create-only", "syncPolicy", "applicationsSync"),
			spec([]any{map[string]any{"jsonPointers": untouched}}, "ignoreApplicationDifferences"),
			spec(nil, "template", "metadata", "finalizers"),
		}
	}
	edits := []edit{
		spec(true, "suspend"),
		// These keep a parent that goes on, and the Flux Operator, from undoing that.
		annotation("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
		annotation("fluxcd.controlplane.io/reconcile", "disabled"),
		withoutFinalizers(object, "finalizers.fluxcd.io"),
	}
	if object.GetKind() == kindKustomization {
		edits = append(edits, spec(false, "prune"))
	}
	if _, hasPolicy, _ := unstructured.NestedString(object.Object, "spec", "deletionPolicy"); hasPolicy {
		edits = append(edits, spec("Orphan", "deletionPolicy"))
	}
	return edits
}

// patchOf returns a merge patch that holds only if the object is still as it was read.
func patchOf(object *kube.Object, edits []edit) map[string]any {
	patch := map[string]any{"metadata": map[string]any{"resourceVersion": object.ResourceVersion}}
	for _, e := range edits {
		_ = unstructured.SetNestedField(patch, e.Value, e.Path...) // no path leads through another's value
	}
	return patch
}

// change reads an object and patches it, again if somebody else has been quicker. It does nothing to one that is gone.
func change(ctx context.Context, client *kube.Client, ref kube.Ref, editsFor func(*kube.Object) ([]edit, error)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, ref)
		if object == nil {
			return err
		}
		edits, err := editsFor(object)
		if err == nil && edits != nil {
			_, err = client.Write().Patch(ctx, ref, patchOf(object, edits))
		}
		return err
	})
}

// Stop stops one object of the other tool, in the name of a source.
func Stop(ctx context.Context, client *kube.Client, source string, target Target) error {
	return change(ctx, client, target.Ref, func(object *kube.Object) (edits []edit, err error) {
		m, err := mementoOf(object)
		m.Depth = target.Depth
		content := object.Content()
		for _, e := range stopping(content) {
			before, _, _ := unstructured.NestedFieldCopy(content.Object, e.Path...)
			if reflect.DeepEqual(before, e.Value) {
				continue
			}
			edits = append(edits, e)
			if !slices.ContainsFunc(m.Undo, func(earlier edit) bool { return slices.Equal(earlier.Path, e.Path) }) {
				m.Undo = append(m.Undo, edit{e.Path, before})
			}
		}
		if edits == nil && object.Labels[marker.TakeoverLabel] == source {
			return nil, err
		}
		encoded, _ := json.Marshal(m) // it was decoded from JSON
		return append(edits, annotation(marker.TakeoverAnnotation, string(encoded)), takeoverLabel(source)), err
	})
}

func takeoverLabel(value any) edit {
	return edit{[]string{"metadata", "labels", marker.TakeoverLabel}, value}
}

// Resume puts back what Stop has changed.
func Resume(ctx context.Context, client *kube.Client, target Target) error {
	return change(ctx, client, target.Ref, func(object *kube.Object) ([]edit, error) {
		m, err := mementoOf(object)
		return append(m.Undo, annotation(marker.TakeoverAnnotation, nil), takeoverLabel(nil)), err
	})
}

// IsAtWork reports whether the other tool is still in a sync of an object that it began before it was stopped.
func IsAtWork(ctx context.Context, client *kube.Client, target Target) (bool, error) {
	object, err := client.Get(ctx, target.Ref)
	if object == nil {
		return false, err
	}
	content := object.Content().Object
	conditions, _, _ := unstructured.NestedSlice(content, "status", "conditions")
	isRunning := func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == "Reconciling" && fields["status"] == "True" && fields["reason"] == "Progressing"
	}
	return content["operation"] != nil || slices.ContainsFunc(conditions, isRunning), nil
}
