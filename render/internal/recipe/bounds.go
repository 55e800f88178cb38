package recipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Bounds say which objects the Apps of an AppProject may have in one cluster.
type Bounds struct {
	Project string
	// Namespaces are patterns, of which one that starts with ! refuses what it matches.
	Namespaces []string
	// With no ClusterKinds, no object without a namespace is allowed. With nil NamespacedKinds, any with one is.
	ClusterKinds, NoClusterKinds       []KindPattern
	NamespacedKinds, NoNamespacedKinds []KindPattern
}

// KindPattern matches objects. An empty Name matches any.
type KindPattern struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// Matches compares a text with a pattern in which * stands for anything but the separators. A broken pattern matches nothing.
func Matches(pattern, text string, separators ...rune) bool {
	compiled, err := glob.Compile(pattern, separators...)
	return pattern == "*" || err == nil && compiled.Match(text)
}

// Allows reports whether some pattern matches, and none that starts with ! does.
func Allows(patterns []string, matches func(pattern string) bool) (allowed bool) {
	for _, pattern := range patterns {
		denied, denies := strings.CutPrefix(pattern, "!")
		if denies && matches(denied) {
			return false
		}
		allowed = allowed || denies || matches(pattern)
	}
	return allowed
}

// AllowsNamespace is true of any for nil Bounds.
func (b *Bounds) AllowsNamespace(name string) bool {
	return b == nil || Allows(b.Namespaces, func(pattern string) bool { return Matches(pattern, name) })
}

// Refusal says why an object is out of bounds, or returns "". namespace is empty if its kind has none. b may be nil.
func (b *Bounds) Refusal(kind schema.GroupKind, namespace, name string) string {
	matches := func(p KindPattern) bool {
		return Matches(p.Group, kind.Group) && Matches(p.Kind, kind.Kind) && (p.Name == "" || Matches(p.Name, name))
	}
	refusal := func(field string) string {
		return fmt.Sprintf("the %s of the AppProject %s does not allow it", field, b.Project)
	}
	switch {
	case b == nil:
	case namespace == "" && !slices.ContainsFunc(b.ClusterKinds, matches):
		return refusal("clusterResourceWhitelist")
	case namespace == "" && slices.ContainsFunc(b.NoClusterKinds, matches):
		return refusal("clusterResourceBlacklist")
	case namespace == "":
	case !b.AllowsNamespace(namespace):
		return fmt.Sprintf("the destinations of the AppProject %s do not have the namespace %s", b.Project, namespace)
	case b.NamespacedKinds != nil && !slices.ContainsFunc(b.NamespacedKinds, matches):
		return refusal("namespaceResourceWhitelist")
	case slices.ContainsFunc(b.NoNamespacedKinds, matches):
		return refusal("namespaceResourceBlacklist")
	}
	return ""
}
