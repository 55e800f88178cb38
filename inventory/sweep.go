package inventory

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
)

func (s stored) refersTo(name string) bool {
	return slices.Contains(s.parts, name) ||
		slices.ContainsFunc(s.outputs, func(o OutputRef) bool { return slices.Contains(o.Parts, name) })
}

// discard deletes the pieces that a record no longer refers to. What it fails
// to delete is left for Sweep.
func (s *Store) discard(ctx context.Context, before, after stored) {
	for _, name := range before.parts {
		if !after.refersTo(name) {
			_ = s.state.ConfigMaps.Delete(ctx, name, metav1.DeleteOptions{})
		}
	}
	for _, output := range before.outputs {
		for _, name := range output.Parts {
			if !after.refersTo(name) {
				_ = s.state.Secrets.Delete(ctx, name, metav1.DeleteOptions{})
			}
		}
	}
}

// Sweep deletes the pieces that a crash left without a record, given all the
// records of the source, or of one App of it. It spares those made after cutoff,
// whose record may still be on its way. It also spares the outputs of Apps that have no
// record, which show that one was lost, and returns those Apps.
func (s *Store) Sweep(ctx context.Context, source, app string, records []*Record, cutoff time.Time) (unrecorded []string, err error) {
	byApp := map[string]*Record{}
	for _, record := range records {
		byApp[record.App] = record
	}
	for _, resource := range []string{"configmaps", "secrets"} {
		client := s.state.Metadata.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(s.state.Namespace)
		list, err := client.List(ctx, s.state.Selector(source, app, "part", "output"))
		if err != nil {
			return nil, err
		}
		for _, piece := range list.Items {
			owner := piece.Labels[state.AppLabel]
			record := byApp[owner]
			if record == nil && resource == "secrets" {
				unrecorded = append(unrecorded, owner)
				continue
			}
			if piece.CreationTimestamp.After(cutoff) || record != nil && (record.Err != nil || record.stored.refersTo(piece.Name)) {
				continue
			}
			if err := client.Delete(ctx, piece.Name, metav1.DeleteOptions{}); err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(unrecorded)
	return slices.Compact(unrecorded), nil
}

// DiscardOutputs deletes those of an App that has no record, and has left nothing else behind.
func (s *Store) DiscardOutputs(ctx context.Context, source, app string) error {
	return s.state.Secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, s.state.Selector(source, app, "output"))
}

// HadRecord reports whether an output of an App is stored. If the App has no
// record, that shows that it has lost one.
func (s *Store) HadRecord(ctx context.Context, source, app string) (bool, error) {
	client := s.state.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(s.state.Namespace)
	list, err := client.List(ctx, s.state.Selector(source, app, "output"))
	return err == nil && len(list.Items) > 0, err
}
