// Package schemas finds, with no cluster, what an API server would refuse in an object. It knows
// Kubernetes' own kinds, and those that CustomResourceDefinitions give it. Where it cannot be
// sure, it finds nothing.
package schemas

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Set judges objects. It is safe for concurrent use once all CRDs are defined.
type Set struct {
	// release is the minor version of Kubernetes.
	release int
	builtIn *catalog
	defined map[schema.GroupKind]definition
}

// Fault is one reason for which an API server would refuse an object.
type Fault struct {
	// Path has the keys and the decimal list indexes that lead to the fault. It may be empty,
	// and it may end in a field that is missing.
	Path []string
	// Message is a whole clause that names the field. Of the object's values, it has only
	// the apiVersion and the kind.
	Message string
	// IsUnknown is true for a field that is refused whatever its value.
	IsUnknown bool
}

// New returns a Set for a version of Kubernetes such as "1.31" or "v1.31.2". The empty version is
// that of the client libraries. For a later one than that, no built-in kind or field counts as
// unknown, since it may be new.
func New(kubeVersion string) (*Set, error) {
	release := linkedRelease
	if kubeVersion != "" {
		match := regexp.MustCompile(`^v?1\.(\d{1,3})(?:\.\d+)?(?:[+-].*)?$`).FindStringSubmatch(kubeVersion)
		if match == nil {
			return nil, fmt.Errorf("%q is not a version of Kubernetes; give one such as 1.%d", kubeVersion, linkedRelease)
		}
		release, _ = strconv.Atoi(match[1]) // the pattern admits only digits
	}
	builtIn, err := loadCatalog()
	if err != nil {
		return nil, err
	}
	return &Set{release: release, builtIn: builtIn, defined: map[schema.GroupKind]definition{}}, nil
}

// Namespaced reports whether the objects of a built-in or defined kind are in namespaces.
func (s *Set) Namespaced(kind schema.GroupKind) (namespaced, known bool) {
	if s.builtIn.kinds[kind] {
		return !clusterScoped(kind.Kind), true
	}
	defined, known := s.defined[kind]
	return defined.namespaced, known
}

// Check returns the faults of an object, in a fixed order, and leaves the object as it is. It judges
// the object as one that is to be created. A kind that is neither built in nor defined has no faults.
func (s *Set) Check(object map[string]any) []Fault {
	apiVersion, _ := object["apiVersion"].(string)
	name, _ := object["kind"].(string)
	kind := schema.FromAPIVersionAndKind(apiVersion, name)
	if kind.Version == "" || kind.Kind == "" {
		return nil
	}
	w := walker{kind: kind.Kind, release: s.release}
	defined, isDefined := s.defined[kind.GroupKind()]
	if isDefined && !s.builtIn.kinds[kind.GroupKind()] {
		root, served := defined.versions[kind.Version]
		if !served {
			return []Fault{{Path: []string{"apiVersion"}, Message: notServed(kind, defined)}}
		}
		w.value(defaulted(object, root), root)
		return w.faults
	}
	if fault, absent := s.builtIn.absence(kind, s.release); absent {
		return []Fault{fault}
	}
	w.value(object, s.builtIn.apis[kind].shape)
	return w.faults
}

func notServed(kind schema.GroupVersionKind, defined definition) string {
	message := fmt.Sprintf("the CustomResourceDefinition of %s does not serve apiVersion %s", kind.Kind, kind.GroupVersion())
	if len(defined.versions) == 0 {
		return message + ", or any other"
	}
	return message + "; use " + either(slices.Sorted(maps.Keys(defined.versions)))
}

// either gives "a", "a or b" or "a, b or c".
func either(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
