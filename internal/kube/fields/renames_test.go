package fields

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARenamedFieldIsReclaimedOnlyIfItsValueLeavesNoDoubt(t *testing.T) {
	theirs := entryOf("operator", "Update", "x/v2", `{"f:spec":{"f:owned":{}}}`)
	for live, want := range map[string]string{
		`{"new":{"size":1}}`:     `{"f:new":{"f:size":{}},"f:old":{}}`,
		`{"new":1,"default":2}`:  `{"f:new":{},"f:old":{}}`,
		`{"new":1,"owned":1}`:    `{"f:new":{},"f:old":{}}`,
		`{"new":1,"somebody":1}`: `{"f:old":{}}`,
		`{"old":1,"somebody":1}`: `{"f:old":{}}`,
		`{"new":"1s"}`:           `{"f:old":{}}`,
	} {
		entries := []metav1.ManagedFieldsEntry{entryOf("trimtab", "Apply", "x/v1", `{"f:spec":{"f:old":{}}}`), theirs}
		got := Reclaim(entries, decodeObject(t, `{"spec":{"old":1}}`), decodeObject(t, `{"apiVersion":"x/v2","spec":`+live+`}`))
		same(t, "the entries of "+live, got, []metav1.ManagedFieldsEntry{entryOf("trimtab", "Apply", "x/v2", `{"f:spec":`+want+`}`), theirs})
	}
}
