package fields

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func entryOf(manager string, operation metav1.ManagedFieldsOperationType, version, set string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, APIVersion: version, FieldsV1: metav1.NewFieldsV1(set)}
}

func TestMovingVersionsJoinsTheEntriesOfOneManager(t *testing.T) {
	moved := MoveVersions([]metav1.ManagedFieldsEntry{
		entryOf("operator", "Update", "x/v1", `{"f:a":{}}`),
		entryOf("operator", "Update", "x/v2", `{"f:b":{}}`),
		entryOf("other", "Update", "x/v3", `{"f:c":{}}`),
	}, []string{"x/v1"}, "x/v2")
	same(t, "the entries", moved, []metav1.ManagedFieldsEntry{
		entryOf("operator", "Update", "x/v2", `{"f:a":{},"f:b":{}}`),
		entryOf("other", "Update", "x/v3", `{"f:c":{}}`),
	})
}

func TestAMergeKeepsTheItemsOfOthersAndReplacesAListThatIsOneValue(t *testing.T) {
	item := func(name, more string) string {
		return `"k:{\"name\":\"` + name + `\"}":{".":{},"f:name":{}` + more + `}`
	}
	meta := &metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{
		entryOf("trimtab", "Apply", "x/v1", `{"f:spec":{"f:args":{},"f:old":{"f:a":{}},"f:items":{`+item("a", `,"f:size":{}`)+`,`+item("gone", "")+`}}}`),
		entryOf("operator", "Update", "x/v1", `{"f:spec":{"f:items":{`+item("theirs", "")+`}}}`),
	}}
	live := decodeObject(t, `{"spec":{"args":["a","b"],"old":{"a":1},"items":[{"name":"a","size":1},{"name":"gone"},{"name":"theirs"}]}}`)
	update := NewUpdate(decodeObject(t, `{"spec":{"args":["c"],"items":[{"name":"a"},{"name":"new"}]}}`), live, meta, Terms{Change: true})
	same(t, "the object", update.Merged(update.Body()), decodeObject(t, `{"spec":{"args":["c"],"items":[{"name":"a"},{"name":"theirs"},{"name":"new"}]}}`))
}

func TestAnApplyThatAllocatesRestsOnTheVersionThatWasRead(t *testing.T) {
	for spec, want := range map[string]bool{
		`{"ports":[{"port":80}]}`:                  false,
		`{"clusterIP":"None"}`:                     false,
		`{"ports":[{"port":80,"nodePort":30080}]}`: true,
		`{"clusterIP":"10.0.0.9"}`:                 true,
	} {
		service := `{"apiVersion":"v1","kind":"Service","spec":` + spec + `}`
		update := NewUpdate(decodeObject(t, service), decodeObject(t, service), &metav1.ObjectMeta{}, Terms{Change: true})
		same(t, "whether the apply of "+spec+" names a version", update.Carries, want)
	}
}
