package naming

import (
	"strings"
	"testing"
)

func TestDerivedNames(t *testing.T) {
	for text, want := range map[string]string{"web": "web", "My_App": "my-app", "v1.2": "v1.2", "repo/apps/": "repo-apps"} {
		if got := Derive(text); got != want {
			t.Errorf("Derive(%q) = %q, want %q", text, got, want)
		}
	}
	long := strings.Repeat("a", 70)
	for _, pair := range [][2]string{{long + "1", long + "2"}, {"café", "cafè"}, {"日本", "中国"}} {
		if Derive(pair[0]) == Derive(pair[1]) {
			t.Errorf("%q give one name", pair)
		}
	}
}

func FuzzDerive(f *testing.F) {
	f.Add("Fix/v1.2_x")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		if err := Check(Derive(text)); err != nil {
			t.Error(err)
		}
	})
}
