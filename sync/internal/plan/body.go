package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// Body returns what is sent to apply a step.
func (s *Step) Body(owner marker.Owner) map[string]any {
	u := s.Object.Manifest.Content()
	// An exported manifest carries what the server set.
	for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(u.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	if s.Kind.HasStatus {
		delete(u.Object, "status")
	}
	if s.Served {
		u.SetAPIVersion(s.APIVersion())
	}
	if s.DropsNulls {
		fields.DropNulls(u.Object)
	}
	fields.Forgo(s.Key.GroupKind().String(), u.Object, s.Forgone)
	u.SetNamespace(s.Key.Namespace)
	u.SetLabels(merged(u.GetLabels(), owner.Labels()))
	if s.RunID != "" {
		u.SetAnnotations(merged(u.GetAnnotations(), map[string]string{marker.RunAnnotation: s.RunID}))
	}
	if s.Stamp != "" {
		u.SetAnnotations(merged(u.GetAnnotations(), map[string]string{marker.RevisionAnnotation: s.Stamp}))
	}
	_ = desired.FoldStringData(u.Object) // it was checked when the bundle was made
	dropControllersFields(s.Key.GroupKind(), u.Object)
	return u.Object
}

// APIVersion is the one in which the step is applied. It is not that of a stored manifest whose own is no longer served.
func (s *Step) APIVersion() string { return s.Kind.WithVersion(s.Kind.Version).GroupVersion().String() }

// Terms say which fields the step takes from others.
func (s *Step) Terms() fields.Terms {
	o := s.Object
	terms := fields.Terms{Adopt: s.Adopt, Manner: o.Manner, Ignore: o.Ignore, Managers: o.Managers, Change: s.Verb == Update, Earlier: s.Stored}
	if o.Manner == marker.Recreate {
		terms.Manner = marker.Replace // where it is not recreated after all
	}
	return terms
}

// Recreates reports whether the manifest asks for its object to be deleted and created again, even for a change that
// could be made in place. That does not go for what holds other things, nor for an object that is not yet the App's.
func (s *Step) Recreates(me marker.Owner) bool {
	return s.Object.Manner == marker.Recreate && s.Verb == Update && s.Live.Owner == me && !s.HoldsData()
}

// HoldsData reports whether a volume or other objects would go with the step's object.
func (s *Step) HoldsData() bool {
	return slices.Contains([]schema.GroupKind{kinds.Claim.GroupKind, kinds.Volume.GroupKind, kinds.Namespace.GroupKind, kinds.CRD.GroupKind}, s.Key.GroupKind())
}

func merged(theirs, ours map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, theirs)
	maps.Copy(all, ours)
	return all
}

// dropControllersFields leaves out the placeholders of what a controller fills in.
func dropControllersFields(kind schema.GroupKind, content map[string]any) {
	switch kind.String() {
	case "ClusterRole.rbac.authorization.k8s.io":
		if content["aggregationRule"] != nil {
			delete(content, "rules")
		}
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		webhooks, _ := content["webhooks"].([]any)
		for _, webhook := range webhooks {
			dropPlaceholderCA(webhook, "clientConfig")
		}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		dropPlaceholderCA(content, "spec", "conversion", "webhook", "clientConfig")
	case "APIService.apiregistration.k8s.io":
		dropPlaceholderCA(content, "spec")
	}
}

func dropPlaceholderCA(node any, path ...string) {
	root, _ := node.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(root, path...)
	client, _ := found.(map[string]any)
	if ca := client["caBundle"]; ca == nil || ca == "" || ca == "Cg==" {
		delete(client, "caBundle")
	}
}
