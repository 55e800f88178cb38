package render

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// declaration is an object as it goes into kustomize, by which what comes out is traced to its file and its release.
type declaration struct {
	namespace, name, position, release string
	// mark is the value of its releaseMark, if it has one.
	mark string
}

// releaseMark goes through kustomize on an object that a release prints under the same name as an earlier one has.
const releaseMark = "trimtab.dev/printed-by"

// isPrintedByAnother reports whether an object of another release has the kind, the namespace and the name of a declaration.
func (k *kustomizeFiles) isPrintedByAnother(kind string, d declaration) bool {
	return d.release != "" && slices.ContainsFunc(k.positions[kind], func(other declaration) bool {
		return other.namespace == d.namespace && other.name == d.name && other.release != d.release
	})
}

// takeMark removes an object's releaseMark, and returns its value.
func takeMark(object *unstructured.Unstructured) string {
	annotations, _, _ := unstructured.NestedMap(object.Object, "metadata", "annotations")
	mark, isMarked := annotations[releaseMark].(string)
	switch {
	case isMarked && len(annotations) == 1:
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations")
	case isMarked:
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", releaseMark)
	}
	return mark
}

// position finds the resource that an object was built from: of its kind, the
// one with the longest name that prefixes and suffixes could have turned into
// its own, and of several the one in its namespace. kustomize's origin annotations are exact, but patches and
// replacements can see them, which could change the output.
func (k *kustomizeFiles) position(object unstructured.Unstructured, mark, kustomization string) (position, release string) {
	var best []declaration
	for _, d := range k.positions[object.GetKind()] {
		switch {
		case d.name == "" || d.mark != mark || !strings.Contains(object.GetName(), d.name):
		case best == nil || len(d.name) > len(best[0].name):
			best = []declaration{d}
		case len(d.name) == len(best[0].name):
			best = append(best, d)
		}
	}
	isElsewhere := func(d declaration) bool { return d.namespace != object.GetNamespace() }
	if here := slices.DeleteFunc(slices.Clone(best), isElsewhere); len(here) > 0 {
		best = here
	}
	if best == nil || slices.ContainsFunc(best, func(d declaration) bool { return d.release != best[0].release }) {
		return kustomization, ""
	}
	if slices.ContainsFunc(best, func(d declaration) bool { return d.position != best[0].position }) {
		return kustomization, best[0].release
	}
	return best[0].position + " (through " + kustomization + ")", best[0].release
}
