package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
)

// ownership is how a tool says that an object is its own.
type ownership struct {
	labels, annotations map[string]*string
	manager             string
}

// ownershipOf returns that of the tool which had a recorded object. It is zero if none did.
func ownershipOf(record *inventory.Record, entry inventory.Entry) (o ownership) {
	by := record.Declaration.By
	o = ownership{labels: map[string]*string{}, annotations: map[string]*string{}}
	release := render.ParseRelease(entry.Release)
	switch in := dialect.Name(record.Settings.Dialect); {
	case in == dialect.ArgoCD:
		o.manager = "argocd-controller"
		if by.Name != "" {
			o.annotations[marker.ArgoTrackingAnnotation] = new(fmt.Sprintf("%s:%s/%s:%s/%s", by.Name, entry.Group, entry.Kind, entry.Namespace, entry.Name))
		}
		return o
	case by.Kind == "HelmRelease":
		o.manager = "helm-controller"
		o.labels["helm.toolkit.fluxcd.io/name"] = &by.Name
		o.labels["helm.toolkit.fluxcd.io/namespace"] = &by.Namespace
	case in == dialect.Flux:
		o.manager = "kustomize-controller"
		o.labels[marker.FluxNameLabel] = new(cmp.Or(by.Name, "flux-system"))
		o.labels[marker.FluxNamespaceLabel] = new(cmp.Or(by.Namespace, "flux-system"))
		return o
	}
	if release.Name != "" {
		o.manager = cmp.Or(o.manager, "helm")
		o.labels["app.kubernetes.io/managed-by"] = new("Helm")
		o.annotations["meta.helm.sh/release-name"] = &release.Name
		o.annotations["meta.helm.sh/release-namespace"] = &release.Namespace
	}
	return o
}

// GiveBack marks a recorded object as its earlier tool would, and makes that the owner of the fields that trimtab has applied.
// writer, if set, is the field manager that has written the release which the object is of.
func GiveBack(ctx context.Context, client *kube.Client, owner marker.Owner, record *inventory.Record, entry inventory.Entry, writer string) error {
	kind, err := client.Kind(ctx, entry.GroupKind().WithVersion(""), time.Time{})
	o := ownershipOf(record, entry)
	if errors.Is(err, kinds.ErrNoKind) || o.manager == "" {
		return nil
	}
	if err != nil {
		return err
	}
	ref := kube.Ref{Kind: kind, Namespace: entry.Namespace, Name: entry.Name}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object, err := client.Get(ctx, ref)
		if object == nil || marker.OwnerOf(object) != owner {
			return err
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
