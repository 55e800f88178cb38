package render

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Foreign is what an object of Flux or Argo CD says of its App that no field of a spec can. It is zero for any other App.
type Foreign struct {
	// DeclaredBy is that object, and Set the ApplicationSet that has made it, if one has.
	DeclaredBy, Set ObjectName
	// Ancestors start with the App whose output has the declaration, and Depth counts the declarations above it.
	Ancestors []Ancestor
	Depth     int
	// Digest changes with the declaration. It is as secret as that is.
	Digest string

	// After must hold before a change of the declaration counts, and First before the App's first change.
	After, First []Dependency

	// Suspended is true if the declaration says so.
	Suspended bool
	// ServiceAccount, as NAMESPACE/NAME, is the one as which its objects are read and written.
	ServiceAccount string
	// OnRemoval takes the place of the spec's Prune once the App has left the source, unless its Ancestors prune less.
	OnRemoval string
	// HealthChecks are objects that must be healthy before the Apps that depend on this one get a change.
	HealthChecks []ObjectName
	// ReleaseStorage is the namespace in which helm keeps its release, if that is not the release's own.
	ReleaseStorage string

	// Veil is set if the declaration has secret values in it.
	Veil *Veil
}

// Ancestor is an App that declares another, directly or through others.
type Ancestor struct {
	App string
	// InHub is true if it goes to the cluster of the source's own path, and the App below it does not.
	InHub bool
	// Prune and OnRemoval are its own.
	Prune, OnRemoval string
}

// ObjectName identifies an object.
type ObjectName struct {
	Group     string `json:"-"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// GroupKind is the object's kind.
func (n ObjectName) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: n.Group, Kind: n.Kind}
}

// String gives the kind, and NAMESPACE/NAME or NAME.
func (n ObjectName) String() string {
	if n.Namespace == "" {
		return n.Kind + " " + n.Name
	}
	return n.Kind + " " + n.Namespace + "/" + n.Name
}

// Veil tells a render which of an App's spec is secret.
type Veil struct {
	Secrets []string
	// Spec is the App's with stand-ins for those. It is nil if there is no such spec, and then every object is masked whole.
	Spec *AppSpec
}

// OutOfBounds says why the App's project does not allow an object, or returns "". namespace is empty if its kind has none.
func (a App) OutOfBounds(kind schema.GroupKind, namespace, name string) string {
	if a.Spec.Recipe == nil {
		return ""
	}
	return a.Spec.Recipe.Bounds.Refusal(kind, namespace, name)
}
