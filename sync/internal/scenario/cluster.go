package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// KindOf looks a kind up in a cluster that serves every group but unserved.example.
func KindOf(gvk schema.GroupVersionKind) (kinds.Kind, error) {
	if gvk.Group == "unserved.example" {
		return kinds.Kind{}, fmt.Errorf("%s: %w", gvk.Kind, kinds.ErrNoKind)
	}
	clusterWide := []string{"Namespace", "PersistentVolume", "ClusterRole", "CustomResourceDefinition", "ValidatingWebhookConfiguration"}
	return kinds.Kind{
		GroupKind:  gvk.GroupKind(),
		Version:    gvk.Version,
		Resource:   strings.ToLower(gvk.Kind) + "s",
		Namespaced: !slices.Contains(clusterWide, gvk.Kind),
		HasStatus:  gvk.Group == "apps",
		Stored:     true,
	}, nil
}

// Observe returns what a watch would show of an object, or nil.
func (w *World) Observe(key inventory.Key) *observed.Object {
	changed, described := w.Case.Cluster[key.String()]
	applied := w.live[key]
	if !w.current || !described {
		return applied
	}
	if changed.Gone || applied == nil && changed.Owner == "" {
		return nil
	}
	o := *cmp.Or(applied, &observed.Object{UID: "somebody else's"})
	if changed.Edited {
		o.Fingerprint = "edited"
	}
	o.Deleting = changed.Deleting
	o.Tool = changed.Tool
	o.Working = changed.Working
	o.RunID = cmp.Or(changed.Run, o.RunID)
	o.Paused = marker.Paused(&metav1.ObjectMeta{Annotations: changed.Annotations})
	switch source, app, ofOther := strings.Cut(changed.Owner, "/"); {
	case changed.Owner == "nobody":
		o.Owner = marker.Owner{}
	case ofOther:
		o.Owner = marker.Owner{Origin: w.Source.Origin, Source: source, App: app}
	case changed.Owner != "":
		o.Owner = w.Source.Owner(changed.Owner)
	}
	return w.withHealth(key, o)
}

// healthByName has what a case may say of an object's health.
var healthByName = map[string]health.Result{
	"Progressing": {State: health.Progressing},
	"Patient":     {State: health.Progressing, Patient: true},
	"Silent":      {State: health.Progressing, Silence: health.MayNeverReport},
	"Overdue":     {State: health.Progressing, Silence: health.ReportDue},
	"Failing":     {State: health.Failing},
	"Degraded":    {State: health.Degraded},
}

func (w *World) withHealth(key inventory.Key, o observed.Object) *observed.Object {
	name, message, _ := strings.Cut(w.Case.Cluster[key.String()].Health, ": ")
	if result, known := healthByName[name]; known && w.current {
		result.Message = message
		o.Health = result
	}
	return &o
}

// Metadata returns what a request would read of an object, or nil.
func (w *World) Metadata(key inventory.Key) metav1.Object {
	o := w.Observe(key)
	if o == nil {
		return nil
	}
	meta := &metav1.ObjectMeta{Name: key.Name, Labels: o.Owner.Labels(), Annotations: w.Case.Cluster[key.String()].Annotations}
	if o.Deleting {
		meta.DeletionTimestamp = new(metav1.Now())
	}
	return meta
}
