package takeover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Claim is what the marks on a live object say of who deploys it.
type Claim struct {
	Object inventory.Key
	By     render.ObjectName
	// IsOfRoot is true for an object of the source's own path, which no object in the source declares.
	IsOfRoot bool

	tracking tracking
}

// IsArgos reports whether the claim is an Application's, which may be in another cluster.
func (c Claim) IsArgos() bool { return c.By.Kind == kindApplication }

// tracking is how an Application marks its objects, which depends on how Argo CD is set up.
type tracking struct {
	// Instance is the Application's name in those marks.
	Instance string `json:"instance,omitempty"`
	// Label has that name, if no annotation does.
	Label        string `json:"label,omitempty"`
	Installation string `json:"installation,omitempty"`
	ClientSide   bool   `json:"clientSide,omitempty"`
}

// ReadClaims returns those on some objects. Each key has a namespace, whether or not its kind does.
func ReadClaims(ctx context.Context, client *kube.Client, keys []inventory.Key, concurrency int) ([]Claim, error) {
	claims, failures := parallel.Map(concurrency, keys, func(key inventory.Key) (Claim, error) {
		kind, err := client.Kind(ctx, key.GroupKind().WithVersion(""), time.Time{})
		if errors.Is(err, kinds.ErrNoKind) {
			return Claim{}, nil
		}
		if !kind.Namespaced {
			key.Namespace = ""
		}
		var object *kube.Object
		if err == nil {
			object, err = client.Get(ctx, kube.Ref{Kind: kind, Namespace: key.Namespace, Name: key.Name})
		}
		if err != nil {
			return Claim{}, fmt.Errorf("reading who deploys %s: %w", key, err)
		}
		if object == nil {
			return Claim{}, nil
		}
		claim := claimOn(object)
		claim.Object = key
		return claim, nil
	})
	return slices.DeleteFunc(claims, func(c Claim) bool { return c.By.Name == "" }), cmp.Or(failures...)
}

// claimOn leaves By without a name if nobody claims the object.
func claimOn(object *kube.Object) Claim {
	labels, annotations := object.Labels, object.Annotations
	if name := labels[marker.FluxNameLabel]; name != "" {
		return Claim{By: render.ObjectName{Kind: kindKustomization, Namespace: labels[marker.FluxNamespaceLabel], Name: name}}
	}
	if name := labels[marker.FluxReleaseLabel]; name != "" {
		return Claim{By: render.ObjectName{Kind: kindRelease, Namespace: labels[marker.FluxReleaseNamespaceLabel], Name: name}}
	}
	t := tracking{Installation: annotations[marker.ArgoInstallationAnnotation], ClientSide: annotations[corev1.LastAppliedConfigAnnotation] != ""}
	t.Instance, _, _ = strings.Cut(annotations[marker.ArgoTrackingAnnotation], ":")
	isArgos := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd-") }
	switch {
	case t.Instance != "":
	case labels[marker.ArgoInstanceLabel] != "":
		t.Label = marker.ArgoInstanceLabel
	case slices.ContainsFunc(object.ManagedFields, isArgos): // most charts set that label too
		t.Label = marker.InstanceLabel
	}
	t.Instance = cmp.Or(t.Instance, labels[t.Label])
	by := render.ObjectName{Kind: kindApplication, Name: t.Instance}
	if namespace, name, isQualified := strings.Cut(t.Instance, "_"); isQualified {
		by.Namespace, by.Name = namespace, name
	}
	return Claim{By: by, tracking: t}
}
