package dryrun

import (
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
)

// essence is an object as a comparison shows it. Beside another tool, that is without the marks that say who owns it. object may be nil.
func (d Differ) essence(object *kube.Object) map[string]any {
	content := live.Essence(object)
	if !d.App.Source.Observes || content == nil {
		return content
	}
	for _, section := range []string{"labels", "annotations"} {
		marks, _, _ := unstructured.NestedStringMap(content, "metadata", section)
		for key := range marks {
			if marker.IsOfOwnership(key) {
				delete(marks, key)
			}
		}
		unstructured.RemoveNestedField(content, "metadata", section)
		if len(marks) > 0 {
			_ = unstructured.SetNestedStringMap(content, marks, "metadata", section) // it is a mapping
		}
	}
	return content
}

func (d Differ) areSame(before, after *kube.Object) bool {
	if d.App.Source.Observes {
		return reflect.DeepEqual(d.essence(before), d.essence(after))
	}
	return live.SameContent(before, after)
}
