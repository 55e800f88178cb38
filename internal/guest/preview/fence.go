package preview

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/guest/enclose"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// confinement is the operator's terms for the preview in a namespace.
func (d *desk) confinement(home string) *enclose.Confinement {
	terms := d.Source.Previews
	return &enclose.Confinement{
		ServiceAccount: d.StateNamespace + "/preview." + home, PodSecurity: terms.PodSecurity, Quota: terms.Quota, Kinds: terms.Kinds,
		IngressFrom: terms.IngressFrom, Egress: terms.Egress, MemoryLimit: *terms.MemoryLimit, PriorityClasses: terms.PriorityClasses, Tolerations: terms.Tolerations,
	}
}

// unfenced reports whether a preview runs with no network policy among its objects.
func unfenced(record *inventory.Record) bool {
	return record.Terms.Confined && len(record.Entries) > 0 && !record.Has(enclose.PolicyKey(record.Terms.Home))
}

// keepStopgaps confines each unfenced preview from outside its output, which
// needs neither the forge nor a render, restarts no pod and runs no hook.
func (d *desk) keepStopgaps(ctx context.Context) (err error) {
	if d.Source.Previews == nil {
		return nil
	}
	before := d.stopgaps
	d.stopgaps = map[string]bool{}
	for _, r := range d.running() {
		if !r.Record.Terms.Confined || r.Leaving || len(r.Record.Entries) == 0 {
			continue
		}
		home := r.Record.Terms.Home
		wanted := unfenced(r.Record)
		var failure error
		switch has, known := before[home]; {
		case known && has == wanted:
		case wanted:
			failure = d.applyStopgap(ctx, r.Record)
		default:
			failure = d.removeStopgap(ctx, home)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("confining the preview %s: %w", home, failure))
			continue
		}
		d.stopgaps[home] = wanted
	}
	return err
}

func (d *desk) applyStopgap(ctx context.Context, record *inventory.Record) error {
	var objects []render.Object
	var unread error
	if len(record.Outputs) > 0 {
		var stored inventory.Output
		stored, unread = d.home.Inventory().Output(ctx, record.Outputs[0])
		for _, m := range stored.Manifests {
			objects = append(objects, render.Object{JSON: m.Object})
		}
	}
	client := d.home.Client()
	for _, o := range d.confinement(record.Terms.Home).Stopgap(record.Terms.Home, objects) {
		// Without the pods' requests, a memory limit might be one that the server refuses them.
		if o.Name == enclose.StopgapName && unread != nil {
			return unread
		}
		kind, err := client.Kind(ctx, o.GroupVersionKind, time.Time{})
		if err != nil {
			return err
		}
		_, err = client.Write().Apply(ctx, kube.Ref{Kind: kind, Namespace: o.Namespace, Name: o.Name}, o.Content().Object)
		if err != nil {
			return err
		}
	}
	return nil
}

// removeStopgap leaves the policy, which the preview takes over.
func (d *desk) removeStopgap(ctx context.Context, home string) error {
	client := d.home.Client()
	kind, err := client.Kind(ctx, corev1.SchemeGroupVersion.WithKind("LimitRange"), time.Time{})
	if err != nil {
		return err
	}
	ref := kube.Ref{Kind: kind, Namespace: home, Name: enclose.StopgapName}
	found, err := client.Get(ctx, ref)
	if found == nil {
		return err
	}
	_, err = client.Delete(ctx, ref, found)
	return err
}
