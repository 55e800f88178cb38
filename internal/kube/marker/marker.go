// Package marker reads the labels and annotations by which trimtab, and the
// tools that people move from, say who owns an object and how to treat it.
package marker

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// trimtab's own marks.
const (
	FieldManager  = "trimtab"
	OriginLabel   = "trimtab.dev/origin"
	SourceLabel   = "trimtab.dev/source"
	AppLabel      = "trimtab.dev/app"
	RunAnnotation = "trimtab.dev/run"
	// RevisionAnnotation says at which revision of its chart an object was last changed.
	RevisionAnnotation = "trimtab.dev/revision"
	// RegistersAnnotation marks the Service that a deploy adds, which is applied last.
	RegistersAnnotation = "trimtab.dev/registers"
	// PruneAnnotation with KeepValue is trimtab's own mark against deletion.
	PruneAnnotation = "trimtab.dev/prune"
	KeepValue       = "keep"
	// TakeoverLabel is on what a takeover has changed of another tool's, and names the source, as
	// TakeoverOriginLabel does its origin. TakeoverAnnotation has what undoes the change.
	TakeoverOriginLabel = "trimtab.dev/taken-over-in"
	TakeoverLabel       = "trimtab.dev/taken-over-by"
	TakeoverAnnotation  = "trimtab.dev/before-takeover"

	// Records are labelled and named with these prefixes. No App may use them
	// in the state namespace.
	StateLabelPrefix = "state.trimtab.dev/"
	StateNamePrefix  = "trimtab."
)

// Owner is the App that an object's labels name. It is zero if they name none.
type Owner struct{ Origin, Source, App string }

// OwnerOf reads an object's labels.
func OwnerOf(object metav1.Object) Owner {
	labels := object.GetLabels()
	owner := Owner{labels[OriginLabel], labels[SourceLabel], labels[AppLabel]}
	if owner.Origin == "" || owner.Source == "" || owner.App == "" {
		return Owner{}
	}
	return owner
}

// Labels returns the labels that name the owner.
func (o Owner) Labels() map[string]string {
	return map[string]string{OriginLabel: o.Origin, SourceLabel: o.Source, AppLabel: o.App}
}

// mark is a label or annotation with a value, which may be one of a
// comma-separated list.
type mark struct{ key, value string }

const argoOptions = "argocd.argoproj.io/sync-options"

var (
	keep = []mark{
		{PruneAnnotation, KeepValue},
		{"cli-utils.sigs.k8s.io/on-remove", "keep"},
		{"client.lifecycle.config.k8s.io/deletion", "detach"},
		{"kustomize.toolkit.fluxcd.io/prune", "disabled"},
		{argoOptions, "Prune=false"},
		{argoOptions, "Delete=false"},
		{"helm.sh/resource-policy", "keep"},
		{"kapp.k14s.io/delete-strategy", "orphan"},
	}
	confirm    = []mark{{argoOptions, "Prune=confirm"}, {argoOptions, "Delete=confirm"}}
	paused     = []mark{{"kustomize.toolkit.fluxcd.io/reconcile", "disabled"}, {"kustomize.toolkit.fluxcd.io/ssa", "Ignore"}}
	createOnly = []mark{{"kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent"}, {"client.lifecycle.config.k8s.io/mutation", "ignore"}}
	literal    = []mark{{"trimtab.dev/substitute", "disabled"}, {"kustomize.toolkit.fluxcd.io/substitute", "disabled"}}
	force      = []mark{{"trimtab.dev/force", "true"}, {"kustomize.toolkit.fluxcd.io/force", "enabled"}, {argoOptions, "Force=true"}}
)

// find returns the first of marks that object carries, as "key: value".
func find(object metav1.Object, marks []mark) string {
	for _, set := range []map[string]string{object.GetAnnotations(), object.GetLabels()} {
		for _, m := range marks {
			if value, ok := set[m.key]; ok && slices.Contains(list(value), strings.ToLower(m.value)) {
				return m.key + ": " + m.value
			}
		}
	}
	return ""
}

func list(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == ',' || r <= ' ' })
}

// Keep returns the mark that forbids deleting the object, or "".
func Keep(object metav1.Object) string { return find(object, slices.Concat(keep, paused)) }

// Confirm returns the mark that asks for approval before deleting, or "". Any
// trimtab.dev/prune counts, since one that is not "keep" may be a misspelling of it.
func Confirm(object metav1.Object) string {
	if value := object.GetAnnotations()[PruneAnnotation] + object.GetLabels()[PruneAnnotation]; value != "" {
		return PruneAnnotation + ": " + value
	}
	return find(object, confirm)
}

// Paused returns the mark that says to leave the object as it is, or "".
func Paused(object metav1.Object) string { return find(object, paused) }

// CreateOnly reports whether the object is never to be updated.
func CreateOnly(object metav1.Object) bool { return find(object, createOnly) != "" }

// Force reports whether the object may be recreated for an immutable change.
func Force(object metav1.Object) bool { return find(object, force) != "" }

// Manner is how a manifest asks to be applied to an object that exists.
type Manner int

// The manners. In each, the declared fields get their declared values.
const (
	// Override removes what people have added.
	Override Manner = iota
	// Merge keeps what people have added.
	Merge
	// Replace has a change remove what controllers have added too.
	Replace
	// Recreate has a change delete the object and create it again.
	Recreate
)

// MannerOf reads a manifest's manner.
func MannerOf(object metav1.Object) Manner {
	has := func(key, value string) bool { return find(object, []mark{{key, value}}) != "" }
	switch {
	case has(argoOptions, "Replace=true") && has(argoOptions, "Force=true"):
		return Recreate
	case has(argoOptions, "Replace=true"):
		return Replace
	case has("kustomize.toolkit.fluxcd.io/ssa", "Merge"):
		return Merge
	}
	return Override
}

// NoSubstitutionMark is trimtab's own way to say NoSubstitution.
const NoSubstitutionMark = "trimtab.dev/substitute: disabled"

// NoSubstitution reports whether the object is exempt from variables.
func NoSubstitution(object metav1.Object) bool { return find(object, literal) != "" }

// Guards reports whether a label or annotation can protect an object. One that
// was added by hand is never removed as drift.
func Guards(key string) bool {
	return slices.ContainsFunc(slices.Concat(keep, paused), func(m mark) bool { return m.key == key })
}

// Skip returns the mark that says not to apply a manifest, or "".
func Skip(object metav1.Object) string {
	const local = "config.kubernetes.io/local-config"
	if value, ok := object.GetAnnotations()[local]; ok && value != "false" {
		return local
	}
	return Paused(object)
}

// Confines reports whether an object of a confined App is one of those that
// confine it. Nothing that it renders may be such an object.
func Confines(kind, name string) bool {
	return kind == "Namespace" ||
		strings.HasPrefix(name, StateNamePrefix) && slices.Contains([]string{"Role", "RoleBinding", "ResourceQuota", "LimitRange", "NetworkPolicy"}, kind)
}
