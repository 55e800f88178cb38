package sync

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// observed is the little that is kept of a live object. It holds no annotation
// but trimtab's own, since one can be a copy of a Secret. It never changes.
type observed struct {
	uid, version, fingerprint string
	appliedAt                 int64

	owner marker.Owner
	// tool names another deployment tool that claims the object.
	tool string
	// paused is the mark that says to leave it alone.
	paused     string
	runID      string
	deleting   bool
	finalizers []string
	// intricate is true if an apply must start from the whole live object.
	intricate bool
	lasting   []string
	// managed is true if trimtab has applied it, and namesAccount if it or an editor has set its service account.
	managed, namesAccount bool
	// drain is set while it is drained.
	drain inventory.Drain

	health health.Result
	// pods selects an ailing workload's pods, once its controller may have made any.
	pods string
	// custom is a custom resource, for an App's own health rule.
	custom *unstructured.Unstructured
}

// needsStatus reports whether metadata is not enough to judge a kind's health.
func needsStatus(kind kinds.Kind) bool {
	return !kinds.BuiltIn(kind.Group) || health.NeedsStatus(kind.GroupKind)
}

// observe takes a whole object if its kind needsStatus, and else metadata will do.
func (key digester) observe(kind kinds.Kind, object *kube.Object) *observed {
	if object == nil {
		return nil
	}
	ownership := fields.Read(kind.Kind, &object.ObjectMeta)
	o := &observed{
		uid: string(object.UID), version: object.ResourceVersion, fingerprint: ownership.Fingerprint(key),
		owner: marker.OwnerOf(object), tool: marker.Tool(object, ownership.Tools), paused: marker.Paused(object),
		runID: object.Annotations[marker.RunAnnotation], deleting: object.DeletionTimestamp != nil, finalizers: object.Finalizers,
		intricate: ownership.Edited() || fields.WasKapps(&object.ObjectMeta), lasting: ownership.Lasting(),
		managed: ownership.Managed(), namesAccount: ownership.NamesAccount(kind.String()), drain: drainOf(object),
		appliedAt: ownership.AppliedAt(),
	}
	if !needsStatus(kind) {
		return o
	}
	content := object.Content()
	content.SetManagedFields(nil)
	status, _ := content.Object["status"].(map[string]any)
	o.health = health.Of(content, kind.HasStatus)
	if !kinds.BuiltIn(kind.Group) {
		o.custom = content
	} else if o.health.State != health.Healthy && len(status) > 0 && makesPods(kind) {
		o.pods = podSelector(content)
	}
	return o
}

func makesPods(kind kinds.Kind) bool { return kind.Group == "apps" || kind.Group == "batch" }

func podSelector(workload *unstructured.Unstructured) string {
	var selector metav1.LabelSelector
	raw, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	if raw == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(raw, &selector) != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}
