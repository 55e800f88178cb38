package schemas

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Version is that of Kubernetes which the Set is for, as a cluster would give it.
func (s *Set) Version() string { return fmt.Sprintf("v1.%d.0", s.release) }

// Served lists each GROUP/VERSION and GROUP/VERSION/KIND that such a cluster has for certain: the stable built-in ones, and the defined ones.
func (s *Set) Served() (names []string) {
	add := func(kind schema.GroupVersionKind) {
		api := kind.GroupVersion().String()
		names = append(names, api, api+"/"+kind.Kind)
	}
	for kind := range s.builtIn.apis {
		if _, absent := s.builtIn.absence(kind, s.release); !absent && !isAlpha(kind) && !strings.Contains(kind.Version, "beta") {
			add(kind)
		}
	}
	for kind, defined := range s.defined {
		for version := range defined.versions {
			add(kind.WithVersion(version))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
