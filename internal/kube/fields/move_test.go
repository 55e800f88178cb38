package fields

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

func TestAFieldWithNoOwnerIsClaimedOnlyIfNothingElseExplainsIt(t *testing.T) {
	const claimed, left = `{"f:new":{},"f:old":{}}`, `{"f:old":{}}`
	for name, c := range map[string]struct {
		theirs, created, defaults string
		isLost                    bool
		ours                      string
		doubtful                  []string
	}{
		"nobody else is missing a field":    {theirs: "same", created: `{}`, ours: claimed},
		"another manager is missing one":    {theirs: "gone", created: `{}`, ours: left, doubtful: []string{"/spec/new", "/spec/same"}},
		"the entries have been lost":        {theirs: "same", created: `{}`, isLost: true, ours: left, doubtful: []string{"/spec/new"}},
		"a creation is refused":             {theirs: "same", ours: left, doubtful: []string{"/spec/new"}},
		"a new object has it too":           {theirs: "same", created: `{"new":1}`, isLost: true, ours: left},
		"the schema has another default":    {theirs: "same", created: `{"new":2}`, defaults: `"f:new":{}`, ours: claimed},
		"admission gives it a second value": {theirs: "same", created: `{"new":2}`, ours: left, doubtful: []string{"/spec/new"}},
	} {
		theirs := entryOf("operator", "Update", "x/v1", `{"f:spec":{"f:`+c.theirs+`":{}}}`)
		entries := []metav1.ManagedFieldsEntry{entryOf("trimtab", "Apply", "x/v1", `{"f:spec":{"f:old":{}}}`), theirs}
		paths := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "new"), fieldpath.MakePathOrDie("spec", "same"))
		manifest := decodeObject(t, `{"spec":{}}`)
		move := NewMove(decodeObject(t, `{"apiVersion":"x/v2","spec":{"new":1,"same":1}}`), manifest, paths, entries)
		// A server that cannot convert may leave the entries as they are, which must not pass for an answer.
		same(t, name, move.Ask(func(map[string]any) ([]metav1.ManagedFieldsEntry, error) { return entries, nil }), error(nil))
		var created *unstructured.Unstructured
		if c.created != "" {
			created = &unstructured.Unstructured{Object: decodeObject(t, `{"spec":`+c.created+`}`)}
			created.SetManagedFields([]metav1.ManagedFieldsEntry{entryOf("trimtab", "Update", "x/v2", `{"f:spec":{`+c.defaults+`}}`)})
		}
		same(t, name, move.Claim(move.Strays(manifest), created, !c.isLost), c.doubtful)
		ours := entryOf("trimtab", "Apply", "x/v2", `{"f:spec":{".":{},`+c.ours[1:]+`}`)
		same(t, name, move.Entries(nil), []metav1.ManagedFieldsEntry{ours, theirs})
	}
}
