package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

const (
	desiredSeed = `{"metadata":{"annotations":{"a/b~c":"ours"}},"spec":{"replicas":1,"paused":true,"strategy":{"type":"Recreate"},"selector":{},
		"containers":[{"name":"app","image":"v2","ports":[{"port":80}],"probe":{"exec":{}}},{"name":"new"}]}}`
	liveSeed = `{"metadata":{"annotations":{"a/b~c":"theirs","~1":"x"}},"spec":{"replicas":5,"strategy":{"type":"Rolling","rolling":{"surge":1}},"selector":{"a":"b"},
		"containers":[{"name":"sidecar"},{"name":"app","image":"v1","ports":[{"port":81}],"probe":{"http":{}}}]},"status":{"ready":1}}`
)

func decodeObject(t *testing.T, text string) (object map[string]any) {
	if kubejson.Unmarshal([]byte(text), &object) != nil || object == nil {
		t.Skip("not an object")
	}
	return object
}

// visit calls f for every value, children first.
func visit(node any, f func(any)) {
	switch node := node.(type) {
	case map[string]any:
		for _, child := range node {
			visit(child, f)
		}
	case []any:
		for _, child := range node {
			visit(child, f)
		}
	}
	f(node)
}

// unambiguous reports whether an object has no null, which stands for absence,
// and no list in which two items have one name.
func unambiguous(object map[string]any) bool {
	ok := true
	visit(object, func(node any) {
		list, _ := node.([]any)
		for i, item := range list {
			ok = ok && (nameOf(item) == "" || !slices.ContainsFunc(list[:i], func(other any) bool { return nameOf(other) == nameOf(item) }))
		}
		ok = ok && node != nil
	})
	return ok
}

// erase empties every mapping and list, which shows in any object that shares one.
func erase(object map[string]any) {
	visit(object, func(node any) {
		fields, _ := node.(map[string]any)
		list, _ := node.([]any)
		clear(fields)
		clear(list)
	})
}

// lookup follows path through mappings. It reports false if something else is in the way.
func lookup(node any, path []string) (any, bool) {
	for _, step := range path {
		fields, isMap := node.(map[string]any)
		if !isMap && node != nil {
			return nil, false
		}
		node = fields[step]
	}
	return node, true
}

// sameBeside reports whether a and b differ at most at path, or within a list on the way to it.
func sameBeside(a, b any, path []string) bool {
	if len(path) == 0 {
		return true
	}
	if list, isList := a.([]any); isList {
		other, _ := b.([]any)
		return len(list) == len(other)
	}
	first, isMap := a.(map[string]any)
	if !isMap && a != nil {
		return a == b
	}
	second, _ := b.(map[string]any)
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(first)), maps.Keys(second)) {
		if key != path[0] && !reflect.DeepEqual(first[key], second[key]) {
			return false
		}
	}
	return sameBeside(first[path[0]], second[path[0]], path[1:])
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\ngot  %v\nwant %v", what, got, want)
	}
}

func FuzzCarry(f *testing.F) {
	for _, pointer := range []string{
		"/spec/replicas", "/spec/paused", "/spec/strategy", "/spec/strategy/rolling/surge", "/spec/replicas/below", "/status/ready", "//",
		"/metadata/annotations/a~1b~0c", "/metadata/annotations/~01", "/spec/containers/*/image", "/spec/containers/0/ports/*", "/spec/containers/9",
	} {
		f.Add(desiredSeed, liveSeed, pointer)
	}
	f.Fuzz(func(t *testing.T, desiredText, liveText, pointer string) {
		desired, live := decodeObject(t, desiredText), decodeObject(t, liveText)
		if !strings.HasPrefix(pointer, "/") {
			t.Skip("an App cannot have this pointer")
		}
		var path []string
		for step := range strings.SplitSeq(pointer[1:], "/") {
			path = append(path, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")) // RFC 6901
		}
		// What is carried with no pointer at all is no part of the comparison.
		before := runtime.DeepCopyJSON(desired)
		Carry(before, live, nil, nil)
		Carry(desired, live, nil, []string{pointer})

		if !sameBeside(before, desired, path) {
			t.Fatalf("more than %s changed:\nfrom %v\nto   %v", pointer, before, desired)
		}
		if _, reachable := lookup(before, path); reachable {
			got, _ := lookup(desired, path)
			want, _ := lookup(live, path)
			same(t, "the ignored value", got, want)
		}
		if settled := runtime.DeepCopyJSON(live); unambiguous(live) {
			Carry(settled, live, nil, []string{pointer})
			same(t, "a manifest that was equal to the live object", settled, live)
		}
		erase(desired)
		same(t, "the live object", live, decodeObject(t, liveText))
	})
}

func FuzzMend(f *testing.F) {
	for _, complaint := range []string{
		"spec.strategy.rolling", "spec.replicas", "spec.selector", "spec.containers[0].ports[1].name", "spec.containers[0].probe.http",
		"spec.containers[-1].a.b", "spec.containers[1].a.b", "metadata.annotations[a/b~c]", "status.ready.x", "spec", "", "[].",
	} {
		f.Add(desiredSeed, liveSeed, complaint)
	}
	f.Fuzz(func(t *testing.T, desiredText, liveText, complaint string) {
		desired, live, complaints := decodeObject(t, desiredText), decodeObject(t, liveText), []string{complaint}
		before := runtime.DeepCopyJSON(live)
		changed := Mend(live, desired, complaints)

		same(t, "whether it changed", changed, !reflect.DeepEqual(live, before))
		same(t, "the metadata", live["metadata"], before["metadata"])
		path := strings.FieldsFunc(complaint, func(r rune) bool { return strings.ContainsRune(".[]", r) })
		if changed && (len(path) < 2 || !sameBeside(before, live, path[:2])) {
			t.Fatalf("more than the field around %s changed:\nfrom %v\nto   %v", complaint, before, live)
		}
		if Mend(live, desired, complaints) {
			t.Fatalf("mending %s again changed it again, to %v", complaint, live)
		}
		if settled := runtime.DeepCopyJSON(desired); unambiguous(desired) && Mend(settled, desired, complaints) {
			t.Fatalf("an object that was equal to its manifest became %v", settled)
		}
		erase(live)
		same(t, "the manifest", desired, decodeObject(t, desiredText))
	})
}

func TestCarryMatchesListItemsByName(t *testing.T) {
	desired := decodeObject(t, `{"containers":[{"name":"app","image":"v2"},{"name":"new","image":"v2"}]}`)
	Carry(desired, decodeObject(t, `{"containers":[{"name":"sidecar","image":"proxy"},{"name":"app","image":"v1"}]}`), nil, []string{"/containers/*/image"})
	same(t, "the manifest", desired, decodeObject(t, `{"containers":[{"name":"app","image":"v1"},{"name":"new","image":"v2"}]}`))
}

func TestMendReplacesOnlyThePartAroundAComplaint(t *testing.T) {
	live := decodeObject(t, `{"spec":{"replicas":5,"strategy":{"type":"Rolling","rolling":{"surge":1}}}}`)
	Mend(live, decodeObject(t, desiredSeed), []string{"spec.strategy.rolling", "spec.replicas"})
	same(t, "the live object", live, decodeObject(t, `{"spec":{"replicas":5,"strategy":{"type":"Recreate"}}}`))
}
