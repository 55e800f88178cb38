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
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// stopgaps confines each unfenced preview from outside its output, which
// needs neither the forge nor a render, restarts no pod and runs no hook.
type stopgaps struct {
	cluster  *trimsync.Cluster
	policy   policy
	registry *registry

	// present says, of each namespace that has been seen to, whether it has a stopgap.
	present map[string]bool
}

// unfenced reports whether a preview runs with no network policy among its objects.
func unfenced(record *inventory.Record) bool {
	return record.Terms.Confined && len(record.Entries) > 0 && !record.Has(enclose.PolicyKey(record.Terms.Home))
}

func (s *stopgaps) reconcile(ctx context.Context) (err error) {
	if s.policy.terms == nil {
		return nil
	}
	before := s.present
	s.present = map[string]bool{}
	for _, preview := range s.registry.all() {
		if !preview.record.Terms.Confined || preview.leaving || len(preview.record.Entries) == 0 {
			continue
		}
		home := preview.record.Terms.Home
		wanted := unfenced(preview.record)
		var failure error
		has, known := before[home]
		switch {
		case known && has == wanted:
		case wanted:
			failure = s.apply(ctx, preview.record)
		default:
			failure = s.remove(ctx, home)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("confining the preview %s: %w", home, failure))
			continue
		}
		s.present[home] = wanted
	}
	return err
}

func (s *stopgaps) apply(ctx context.Context, record *inventory.Record) error {
	var objects []render.Object
	var unread error
	if len(record.Outputs) > 0 {
		var stored inventory.Output
		stored, unread = s.cluster.Inventory().Output(ctx, record.Outputs[0])
		for _, m := range stored.Manifests {
			objects = append(objects, render.Object{JSON: m.Object})
		}
	}
	client := s.cluster.Client()
	for _, o := range s.policy.confinement(record.Terms.Home).Stopgap(record.Terms.Home, objects) {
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

// remove leaves the policy, which the preview takes over.
func (s *stopgaps) remove(ctx context.Context, home string) error {
	client := s.cluster.Client()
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
