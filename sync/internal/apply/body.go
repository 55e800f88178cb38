package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// needsWhole reports whether an apply must start from the whole live object. As a rule it need not,
// and an object costs one request. The gate needs the objects that it judges, and a webhook may
// quote a Secret's live values, which must be known to be masked.
func needsWhole(s *plan.Step) bool {
	if s.Live == nil {
		return false
	}
	o := s.Object
	isPlain := s.Verb == plan.Update && !s.Adopt && !s.Live.Intricate && o.Manner == marker.Override && len(o.Ignore)+len(o.Managers) == 0
	mayNotGoBack := s.Key.GroupKind() == kinds.Claim.GroupKind || s.Key.GroupKind() == kinds.CRD.GroupKind && s.Stored
	if !isPlain || mayNotGoBack || guard.JudgesUpdates(s.Key.GroupKind()) || !slices.Equal(s.Live.APIVersions, []string{s.APIVersion()}) {
		return true
	}
	manifest := o.Manifest.Content().Object
	kind := s.Key.GroupKind().String()
	return fields.RestsOnLive(kind, manifest, s.Live.Lasting) || fields.MayGoStale(kind, manifest)
}

// updateOf is the apply of a step to its live object.
func updateOf(s *plan.Step, owner marker.Owner, object *kube.Object) fields.Update {
	return fields.NewUpdate(s.Body(owner), object.Content().Object, &object.ObjectMeta, s.Terms())
}

// bodyFor is a step's body with what it must keep of the live object, which may be nil.
func bodyFor(s *plan.Step, owner marker.Owner, object *kube.Object) map[string]any {
	if object == nil {
		body := s.Body(owner)
		if s.Exists() && s.Live.NamesAccount {
			fields.StateAccount(body, s.Key.GroupKind().String())
		}
		return body
	}
	update := updateOf(s, owner, object)
	body := update.Body()
	// An ignore rule over the labels must not disown the object.
	for key, value := range owner.Labels() {
		_ = unstructured.SetNestedField(body, value, "metadata", "labels", key) // they are a mapping
	}
	if update.Carries {
		(&unstructured.Unstructured{Object: body}).SetResourceVersion(object.ResourceVersion)
	}
	return body
}

// send applies a step's body. A schema may refuse a null that kubectl would have left out, such as
// the list that an empty range of a template leaves. So a body with nulls gets a second try without.
func send(ctx context.Context, to kube.Writer, s *plan.Step, body map[string]any) (*kube.Object, error) {
	result, err := to.Apply(ctx, live.RefOf(s), body)
	if err == nil || s.DropsNulls || !fault.RefusedBySchema(err) || !fields.DropNulls(body) {
		return result, err
	}
	s.DropsNulls = true
	return to.Apply(ctx, live.RefOf(s), body)
}

// takeOverPatch moves to trimtab the fields that its apply may remove, and on
// adoption removes the tracking marks of other tools.
func takeOverPatch(s *plan.Step, owner marker.Owner, object *kube.Object) kube.MetadataPatch {
	return kube.MetadataPatch{
		ResourceVersion: object.ResourceVersion,
		Labels:          trackingMarks(s, object.Labels),
		Annotations:     trackingMarks(s, object.Annotations),
		ManagedFields:   updateOf(s, owner, object).TakeOver(),
	}
}

func isIdle(patch kube.MetadataPatch) bool {
	return patch.ManagedFields == nil && len(patch.Labels)+len(patch.Annotations) == 0
}

// trackingMarks returns the patch that removes those which an adoption must.
func trackingMarks(s *plan.Step, marks map[string]string) map[string]*string {
	removed := map[string]*string{}
	for key := range marks {
		if s.Adopt && marker.IsTracking(key) {
			removed[key] = nil
		}
	}
	return removed
}

func relabelPatch(s *plan.Step, owner marker.Owner, object *kube.Object) kube.MetadataPatch {
	patch := takeOverPatch(s, owner, object)
	for key, value := range owner.Labels() {
		patch.Labels[key] = &value
	}
	return patch
}

// ActionOf is what the write of a step is called.
func ActionOf(s *plan.Step) event.Action {
	switch {
	case s.RepairsDrift():
		return event.Repaired
	case s.Live == nil:
		return event.Created
	}
	return event.Configured
}
