package redact

import (
	"encoding/base64"
	"fmt"
	"net/url"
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

func TestAValueIsFoundInsideEncodedText(t *testing.T) {
	var values Values
	values.Add("top<secret>&9 x")
	values.Add("12345678")
	texts := []string{url.QueryEscape("top<secret>&9 x"), "1.2345678e+07"}
	for _, user := range []string{"u:", "us:", "use:"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(user+"top<secret>&9 x\n")))
	}
	for _, text := range texts {
		if got := values.Clean("got " + text + "."); got != "got ***." {
			t.Errorf("%s is shown as %s", text, got)
		}
	}
}
