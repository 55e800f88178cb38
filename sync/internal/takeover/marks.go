package takeover

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

// Heir is who gets the objects of an App back.
type Heir struct {
	in dialect.Name
	by render.ObjectName
	// tracking and destination, which is a namespace, are those of an Application.
	tracking    tracking
	destination string
}

// HeirOf looks for an App's among the objects that were stopped. If that is gone, it goes by the record alone.
func HeirOf(record *inventory.Record, stopped []Target) Heir {
	h := Heir{in: dialect.Name(record.Settings.Dialect), by: render.ObjectName(record.Declaration.By)}
	target, exists := lookUp(stopped, h.by)
	if i := slices.IndexFunc(stopped, func(t Target) bool { return t.isRoot }); i >= 0 && h.by.Name == "" {
		target, exists = stopped[i], true
	}
	if exists {
		h.by = target.Name()
		h.tracking = target.tracking
		h.destination, _, _ = unstructured.NestedString(target.object.Content().Object, "spec", "destination", "namespace")
	}
	return h
}

// ownership is how a tool says that an object is its own.
type ownership struct {
	labels, annotations map[string]*string
	manager             string
}

// ownershipOf names no manager if no tool would have had the object.
func (h Heir) ownershipOf(entry inventory.Entry) ownership {
	o := ownership{labels: map[string]*string{}, annotations: map[string]*string{}}
	switch {
	case h.in == dialect.ArgoCD:
		o.manager = "argocd-controller"
		h.track(entry.Key, o)
		return o
	case h.by.Kind == kindRelease:
		o.manager = "helm-controller"
		o.labels[marker.FluxReleaseLabel] = &h.by.Name
		o.labels[marker.FluxReleaseNamespaceLabel] = &h.by.Namespace
	case h.in == dialect.Flux:
		o.manager = "kustomize-controller"
		o.labels[marker.FluxNameLabel] = new(cmp.Or(h.by.Name, bootstrap.Name))
		o.labels[marker.FluxNamespaceLabel] = new(cmp.Or(h.by.Namespace, bootstrap.Namespace))
		return o
	}
	if release := render.ParseRelease(entry.Release); release.Name != "" {
		o.manager = cmp.Or(o.manager, "helm")
		o.labels["app.kubernetes.io/managed-by"] = new("Helm")
		o.annotations["meta.helm.sh/release-name"] = &release.Name
		o.annotations["meta.helm.sh/release-namespace"] = &release.Namespace
	}
	return o
}

// track adds the marks of an Application.
func (h Heir) track(key inventory.Key, to ownership) {
	switch instance := cmp.Or(h.tracking.Instance, h.by.Name); {
	case instance == "":
	case h.tracking.Label != "":
		to.labels[h.tracking.Label] = &instance
	default:
		to.annotations[marker.ArgoTrackingAnnotation] = new(fmt.Sprintf("%s:%s/%s:%s/%s", instance, key.Group, key.Kind, cmp.Or(key.Namespace, h.destination), key.Name))
	}
	if h.tracking.Installation != "" {
		to.annotations[marker.ArgoInstallationAnnotation] = &h.tracking.Installation
	}
}

// lastApplied returns the annotation without which a client-side apply removes no field, or "" if there is no room for it.
func lastApplied(object *kube.Object, owner marker.Owner) string {
	const room = 128 << 10 // half of that for all annotations
	applied := fields.Applied(object.Content(), object.ManagedFields)
	for label := range owner.Labels() {
		unstructured.RemoveNestedField(applied.Object, "metadata", "labels", label)
	}
	unstructured.RemoveNestedField(applied.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	encoded, err := json.Marshal(applied.Object)
	if err != nil || len(encoded) > room {
		return ""
	}
	return string(encoded)
}

// isAdoptedBy is also true where a crash has come between the removal of the other tool's marks and the apply that sets trimtab's.
func isAdoptedBy(object *kube.Object, owner marker.Owner) bool {
	marked := marker.OwnerOf(object)
	return marked == owner || marked == marker.Owner{} && fields.Read("", &object.ObjectMeta).Managed()
}

// GiveBack marks a recorded object as its earlier tool would, and makes that the owner of the fields that trimtab has applied.
// writer, if set, is the field manager that has written the release which the object is of.
func (h Heir) GiveBack(ctx context.Context, client *kube.Client, owner marker.Owner, entry inventory.Entry, writer string) error {
	kind, err := client.Kind(ctx, entry.GroupKind().WithVersion(""), time.Time{})
	o := h.ownershipOf(entry)
	if errors.Is(err, kinds.ErrNoKind) || o.manager == "" {
		return nil
	}
	if err != nil {
		return err
	}
	ref := kube.Ref{Kind: kind, Namespace: entry.Namespace, Name: entry.Name}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, ref)
		if object == nil || !isAdoptedBy(object, owner) {
			return err
		}
		if h.tracking.ClientSide && fields.Read("", &object.ObjectMeta).Managed() {
			if text := lastApplied(object, owner); text != "" {
				o.annotations[corev1.LastAppliedConfigAnnotation] = &text
			}
		}
		patch := kube.MetadataPatch{ResourceVersion: object.ResourceVersion, Labels: o.labels, Annotations: o.annotations}
		if object, err = client.Write().PatchMetadata(ctx, ref, patch); err != nil {
			return err
		}
		entries, err := fields.HandOver(object.ManagedFields, cmp.Or(writer, o.manager))
		if err == nil && !slices.Equal(entries, object.ManagedFields) {
			_, err = client.Write().PatchMetadata(ctx, ref, kube.MetadataPatch{ResourceVersion: object.ResourceVersion, ManagedFields: entries})
		}
		return err
	})
}
