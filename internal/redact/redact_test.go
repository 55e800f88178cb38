package redact

import (
	"fmt"
	"testing"
)

func TestEveryFormOfAValueIsMasked(t *testing.T) {
	var values Values
	values.AddObject(map[string]any{
		"kind":       "Secret",
		"data":       map[string]any{"a": "aHVudGVyMg=="},
		"stringData": map[string]any{"b": "line \"one\"\nline <two>\n", "c": int64(123456), "d": "er2-more"},
	})
	got := values.Clean(`hunter2, aHVudGVyMg==, "line \"one\"\nline \u003ctwo\u003e", 123456, hunter2-more`)
	if want := `***, ***, "***\n***", ***, ***`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMaskedSecretsStillShowWhichKeysChanged(t *testing.T) {
	secret := func(data map[string]any) map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}
	}
	before := secret(map[string]any{"same": "YQ==", "changed": "Yg==", "gone": "Yw=="})
	before["metadata"] = map[string]any{"annotations": map[string]any{"copy": `{"stringData":{"old":"x"}}`}}
	after := secret(map[string]any{"same": "YQ==", "changed": "ZA==", "new": "ZQ=="})
	Secrets(before, after)
	got := fmt.Sprint(before["metadata"], before["data"], after["data"])
	if want := "map[annotations:map[copy:***]] map[changed:*** (before) gone:*** same:***] map[changed:*** (after) new:*** same:***]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
