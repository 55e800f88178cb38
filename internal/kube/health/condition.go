package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// condition is an item of a status's conditions.
type condition struct {
	kind, status, reason, message, severity string
	// generation is that of the spec which it is about, or 0 if it does not say.
	generation int64
	// part names the listener, parent or component that it is about, and is "" for the whole object.
	part string
}

// conditionsIn reads the conditions of a status, or of a part of one. Where they are a log, the last of each type counts.
func conditionsIn(holder map[string]any, part string) (found []condition) {
	list := withoutPastPhases(mappings(holder, "conditions"), cmp.Or(text(holder["state"]), text(holder["phase"])))
	byType, _ := holder["conditions"].(map[string]any)
	for _, kind := range slices.Sorted(maps.Keys(byType)) {
		if c, ok := byType[kind].(map[string]any); ok {
			c = maps.Clone(c)
			c["type"] = kind
			list = append(list, c)
		}
	}
	for _, c := range list {
		read := condition{
			kind:       text(c["type"]),
			status:     truthOf(c["status"]),
			reason:     text(c["reason"]),
			message:    text(c["message"]),
			severity:   text(c["severity"]),
			generation: generationIn(c),
			part:       part,
		}
		found = slices.DeleteFunc(found, func(earlier condition) bool { return earlier.kind == read.kind })
		found = append(found, read)
	}
	return found
}

// withoutPastPhases is for operators that append a true condition for each phase, and never set one to false.
// They are known by types in lower case. Otherwise Degraded and Ready may well be true at once.
func withoutPastPhases(list []map[string]any, phase string) []map[string]any {
	if phase == "" || phase != strings.ToLower(phase) {
		return list
	}
	for i, present := range slices.Backward(list) {
		if text(present["type"]) != phase || truthOf(present["status"]) != "True" {
			continue
		}
		earlier := slices.DeleteFunc(slices.Clone(list[:i]), func(c map[string]any) bool {
			isPhase := text(c["type"]) == strings.ToLower(text(c["type"])) && truthOf(c["status"]) == "True"
			return isPhase && text(c["lastTransitionTime"]) <= text(present["lastTransitionTime"])
		})
		return append(earlier, list[i:]...)
	}
	return list
}

// truthOf spells true and false as Kubernetes does.
func truthOf(value any) string {
	switch spelled := fmt.Sprint(value); strings.ToLower(spelled) {
	case "true":
		return "True"
	case "false":
		return "False"
	}
	return text(value)
}

// conditionOf returns an object's condition of a type, which is zero if it has none.
func conditionOf(u *unstructured.Unstructured, kind string) condition {
	status, _ := u.Object["status"].(map[string]any)
	for _, c := range conditionsIn(status, "") {
		if c.kind == kind {
			return c
		}
	}
	return condition{}
}

func (c condition) isTrue() bool { return c.status == "True" }

// explain gives the controller's reason.
func (c condition) explain() string {
	return join(c.part, cmp.Or(join(c.reason, c.message), c.kind+" is "+cmp.Or(c.status, "not known")))
}

// partName tells an item of a list in a status from the others.
func partName(list string, item map[string]any) string {
	for _, reference := range []string{"parentRef", "ancestorRef"} {
		if to, ok := item[reference].(map[string]any); ok {
			item = to
		}
	}
	if name := text(item["name"]); name != "" {
		return list + "[" + name + "]"
	}
	return list
}

// join puts colons between the parts that are not empty, and says none twice.
func join(parts ...string) string {
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(part string) bool { return part == "" })), ": ")
}

// text is "" for what is no string.
func text(value any) string {
	s, _ := value.(string)
	return s
}

// field returns nil for a field that is missing.
func field(object map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return value
}

// count is 0 for a field that is missing.
func count(object map[string]any, path ...string) int64 {
	n, _ := field(object, path...).(int64)
	return n
}

// mappings returns the mappings in a list.
func mappings(object map[string]any, path ...string) (found []map[string]any) {
	list, _ := field(object, path...).([]any)
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}
