package fields

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const kappPrefix = "kapp.k14s.io/"

// lasting lists the fields of a spec that keep their live value when they
// leave the manifest. Dropping replicas for an autoscaler must not scale to
// one, and a bound volume must stay bound.
var lasting = map[string][]string{
	"PersistentVolumeClaim": {"volumeName", "storageClassName"},
	"PersistentVolume":      {"claimRef"},
	"Deployment":            {"replicas"},
	"StatefulSet":           {"replicas"},
	"ReplicaSet":            {"replicas"},
	"ReplicationController": {"replicas"},
	"Rollout":               {"replicas"},
}

// Lasting returns the lasting fields of the spec that trimtab owns, or would
// after taking over from editors.
func (o Ownership) Lasting() []string {
	var owned []string
	for _, field := range lasting[o.kind] {
		for _, set := range []*fieldpath.Set{o.ours, o.edited} {
			spec := set.WithPrefix(fieldpath.FieldNameElement("spec"))
			name := fieldpath.FieldNameElement(field)
			if spec.Members.Has(name) || !spec.WithPrefix(name).Empty() {
				owned = append(owned, field)
			}
		}
	}
	return owned
}

// lacks reports whether desired lacks any of these fields of the spec.
func lacks(desired map[string]any, fields []string) bool {
	spec, _ := desired["spec"].(map[string]any)
	return slices.ContainsFunc(fields, func(field string) bool { return spec[field] == nil })
}

// WasKapps reports whether kapp once deployed the object, and so may have put
// its labels in a selector that cannot change.
func WasKapps(object *metav1.ObjectMeta) bool {
	return slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "kapp" })
}

// Carry copies from live into desired what an apply must not change: the given
// lasting fields where desired lacks them, kapp's selector labels, and whatever
// the JSON pointers in ignore name.
func Carry(desired, live map[string]any, owned, ignore []string) {
	for _, field := range owned {
		if lacks(desired, []string{field}) {
			copyAt(desired, live, []string{"spec", field})
		}
	}
	selected, _, _ := unstructured.NestedStringMap(live, "spec", "selector", "matchLabels")
	for key := range selected {
		if _, declared, _ := unstructured.NestedFieldNoCopy(desired, "spec", "selector"); declared && strings.HasPrefix(key, kappPrefix) {
			copyAt(desired, live, []string{"spec", "selector", "matchLabels", key})
		}
	}
	for _, pointer := range ignore {
		copyAt(desired, live, Steps(pointer))
	}
}

// Steps splits a JSON pointer.
func Steps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return steps
}

// DifferAt reports whether two objects differ where any of the JSON pointers leads.
func DifferAt(a, b map[string]any, pointers []string) bool {
	changed := runtime.DeepCopyJSON(a)
	for _, pointer := range pointers {
		copyAt(changed, b, Steps(pointer))
	}
	return !reflect.DeepEqual(a, changed)
}

// copyAt makes desired equal to live at path, in presence as well as value.
// It returns the new desired, which is nil for absent.
func copyAt(desired, live any, path []string) any {
	if len(path) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	if list, ok := desired.([]any); ok {
		liveList, _ := live.([]any)
		for i, item := range list {
			// An item that is new to the list has nothing live to keep.
			if other := counterpart(item, i, liveList); other != nil && (path[0] == "*" || path[0] == strconv.Itoa(i)) {
				list[i] = copyAt(item, other, path[1:])
			}
		}
		return list
	}
	liveFields, _ := live.(map[string]any)
	fields, isMap := desired.(map[string]any)
	if !isMap && desired != nil {
		return desired
	}
	switch child := copyAt(fields[path[0]], liveFields[path[0]], path[1:]); {
	case child == nil:
		delete(fields, path[0])
	case isMap:
		fields[path[0]] = child
	default:
		return map[string]any{path[0]: child}
	}
	return desired
}

// carryAdded puts into desired the item of a list that a path names by its place, if only live has it.
// It returns the new desired.
func carryAdded(desired, live any, path []string) any {
	if fields, isMap := desired.(map[string]any); isMap && len(path) > 1 {
		liveFields, _ := live.(map[string]any)
		if child := carryAdded(fields[path[0]], liveFields[path[0]], path[1:]); child != nil {
			fields[path[0]] = child
		}
		return desired
	}
	list, _ := desired.([]any)
	liveList, _ := live.([]any)
	if len(path) > 1 {
		for i, item := range list {
			if path[0] == "*" || path[0] == strconv.Itoa(i) {
				list[i] = carryAdded(item, counterpart(item, i, liveList), path[1:])
			}
		}
		return desired
	}
	i, err := strconv.Atoi(first(path))
	if err != nil || i < len(list) || i >= len(liveList) || counterpart(liveList[i], i, list) != nil {
		return desired
	}
	return append(list, runtime.DeepCopyJSONValue(liveList[i]))
}

// counterpart finds a list item in the live list: by name if it has one, since
// others may have inserted items, else by place.
func counterpart(item any, i int, live []any) any {
	if name := nameOf(item); name != "" {
		i = slices.IndexFunc(live, func(other any) bool { return nameOf(other) == name })
	}
	if i < 0 || i >= len(live) {
		return nil
	}
	return live[i]
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}
