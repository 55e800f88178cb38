// Package takeover stops another tool from managing a source's objects, and lets it go on again.
//
// What undoes each change is stored on the changed object, in the same write. So a takeover
// that is cut short can be run again or undone, and needs no record of its own.
package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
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
	// IsRoot and Tracking are as in Target. They say which marks its objects get back.
	IsRoot   bool     `json:"isRoot,omitempty"`
	Tracking tracking `json:"tracking,omitzero"`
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
			annotation(marker.ArgoSkipAnnotation, "true"),
			withoutFinalizers(object, ".argocd.argoproj.io"),
		}
	case kindSet:
		untouched := []any{"/spec/syncPolicy", "/metadata/annotations", "/metadata/labels", "/metadata/finalizers"}
		return []edit{
			spec(true, "syncPolicy", "preserveResourcesOnDeletion"),
			spec("create-only", "syncPolicy", "applicationsSync"),
			spec([]any{map[string]any{"jsonPointers": untouched}}, "ignoreApplicationDifferences"),
			spec(nil, "template", "metadata", "finalizers"),
			// One that it still creates is stopped from the start.
			spec("true", "template", "metadata", "annotations", marker.ArgoSkipAnnotation),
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

// undoing returns the edit that undoes another. It also removes the mappings of the spec that the other has to add.
func undoing(e edit, object *unstructured.Unstructured) edit {
	for end := 2; e.Path[0] == "spec" && end < len(e.Path); end++ {
		if _, exists, _ := unstructured.NestedFieldNoCopy(object.Object, e.Path[:end]...); !exists {
			return edit{Path: e.Path[:end]}
		}
	}
	before, _, _ := unstructured.NestedFieldCopy(object.Object, e.Path...)
	return edit{e.Path, before}
}

// covers reports whether an edit sets the field of another, or one that holds that.
func (e edit) covers(other edit) bool {
	return slices.Equal(e.Path, other.Path[:min(len(e.Path), len(other.Path))])
}

// holdsIn reports whether an object is as the edit would leave it.
func (e edit) holdsIn(object *unstructured.Unstructured) bool {
	now, _, _ := unstructured.NestedFieldNoCopy(object.Object, e.Path...)
	return reflect.DeepEqual(now, e.Value)
}

// undoes reports whether a takeover has made an edit.
func (m memento) undoes(e edit) bool {
	return slices.ContainsFunc(m.Undo, func(undo edit) bool { return undo.covers(e) })
}

// Stop stops one object of the other tool, and gives it the labels of a takeover.
func Stop(ctx context.Context, client *kube.Client, by labels.Set, target Target) error {
	return change(ctx, client, target.Ref, func(object *kube.Object) (edits []edit, err error) {
		m, err := mementoOf(object)
		m.Depth = target.Depth
		m.IsRoot = target.isRoot
		m.Tracking = cmp.Or(m.Tracking, target.tracking)
		content := object.Content()
		for _, e := range stopping(content) {
			if e.holdsIn(content) {
				continue
			}
			edits = append(edits, e)
			if !m.undoes(e) {
				m.Undo = append(m.Undo, undoing(e, content))
			}
		}
		if edits == nil && by.AsSelector().Matches(labels.Set(object.Labels)) {
			return nil, err
		}
		for key, value := range by {
			edits = append(edits, label(key, value))
		}
		encoded, _ := json.Marshal(m) // it was decoded from JSON
		return append(edits, annotation(marker.TakeoverAnnotation, string(encoded))), err
	})
}

func label(key string, value any) edit { return edit{[]string{"metadata", "labels", key}, value} }

// Resume puts back what Stop has changed. That makes trimtab the manager of those fields, which
// would keep them after they have left the manifest, so a second write removes all of its traces.
func Resume(ctx context.Context, client *kube.Client, target Target) error {
	err := change(ctx, client, target.Ref, func(object *kube.Object) ([]edit, error) {
		m, err := mementoOf(object)
		return m.Undo, err
	})
	if err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, target.Ref)
		if object == nil {
			return err
		}
		_, err = client.Write().PatchMetadata(ctx, target.Ref, kube.MetadataPatch{
			ResourceVersion: object.ResourceVersion,
			Labels:          map[string]*string{marker.TakeoverLabel: nil, marker.TakeoverOriginLabel: nil},
			Annotations:     map[string]*string{marker.TakeoverAnnotation: nil},
			ManagedFields:   slices.DeleteFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == marker.FieldManager }),
		})
		return err
	})
}

// EndsWorkWhenStopped reports whether the tool ends a sync that it has begun. Argo CD never would, for an Application that it is told to skip.
func (t Target) EndsWorkWhenStopped() bool { return t.Ref.Kind.Kind != kindApplication }

// IsAtWork reports whether the other tool is in a sync of an object.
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

// suspension is the edit that tells the tool to leave the object alone.
func (t Target) suspension() edit {
	if t.Ref.Kind.Kind == kindApplication {
		return annotation(marker.ArgoSkipAnnotation, "true")
	}
	return spec(true, "suspend")
}

// WasSuspended reports whether somebody other than a takeover has made that.
func (t Target) WasSuspended() bool {
	m, _ := mementoOf(t.object) // to stop it reports that
	return t.suspension().holdsIn(t.object.Content()) && !m.undoes(t.suspension())
}

// deploys reports whether the tool syncs the object by itself.
func (t Target) deploys() bool {
	content := t.object.Content()
	automated, _, _ := unstructured.NestedMap(content.Object, "spec", "syncPolicy", "automated")
	isManual := t.Ref.Kind.Kind == kindApplication && (automated == nil || automated["enabled"] == false)
	return !isManual && !t.suspension().holdsIn(content)
}
