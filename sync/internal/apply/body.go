package apply

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// needsWhole reports whether an apply must start from the whole live object. As a rule it need not,
// and an object costs one request. The gate needs the objects that it judges, and a webhook may
// quote a Secret's live values, which must be known to be masked.
func needsWhole(s *plan.Step) bool {
	if s.Live == nil {
		return false
	}
	isPlain := s.Verb == plan.Update && !s.Adopt && !s.Live.Intricate && len(s.Object.Ignore) == 0
	if !isPlain || guard.JudgesUpdates(s.Key.GroupKind()) {
		return true
	}
	return len(s.Live.Lasting) > 0 && fields.Lacks(s.Object.Manifest.Content().Object, s.Live.Lasting)
}

// bodyFor is a step's body with what it must keep of the live object, which may be nil.
func bodyFor(s *plan.Step, owner marker.Owner, object *kube.Object) map[string]any {
	body := s.Body(owner)
	kind := s.Key.GroupKind().String()
	if object == nil {
		if s.Exists() && s.Live.NamesAccount {
			fields.StateAccount(body, kind)
		}
		return body
	}
	ownership := fields.Read(s.Key.Kind, &object.ObjectMeta)
	if ownership.NamesAccount(kind) {
		fields.StateAccount(body, kind)
	}
	lasting := ownership.Lasting()
	carries := len(s.Object.Ignore) > 0 || fields.Lacks(body, lasting)
	fields.Carry(body, object.Content().Object, lasting, s.Object.Ignore)
	// An ignore rule over the labels must not disown the object.
	for key, value := range owner.Labels() {
		_ = unstructured.SetNestedField(body, value, "metadata", "labels", key) // they are a mapping
	}
	if carries {
		(&unstructured.Unstructured{Object: body}).SetResourceVersion(object.ResourceVersion)
	}
	return body
}

// takeOverPatch moves to trimtab the fields that editors own, and on adoption
// those of other tools, whose tracking marks it removes.
func takeOverPatch(s *plan.Step, object *kube.Object) kube.MetadataPatch {
	return kube.MetadataPatch{
		ResourceVersion: object.ResourceVersion,
		Labels:          trackingMarks(s, object.Labels),
		Annotations:     trackingMarks(s, object.Annotations),
		ManagedFields:   fields.Read(s.Key.Kind, &object.ObjectMeta).TakeOver(s.Adopt),
	}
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
	patch := takeOverPatch(s, object)
	for key, value := range owner.Labels() {
		patch.Labels[key] = &value
	}
	return patch
}

// ActionOf is what the write of a step is called.
func ActionOf(s *plan.Step) event.Action {
	switch {
	case s.Verb.Repairs():
		return event.Repaired
	case s.Live == nil:
		return event.Created
	}
	return event.Configured
}
