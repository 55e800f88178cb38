package standin_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/secret/standin"
)

func TestAStandInHasTheShapeOfItsValueAndNoneOfItsLetters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-zA-Z0-9]{1,8}[-:" \n][a-zA-Z0-9é]{1,8}`).Draw(t, "value")
		was, is := []rune(value), []rune(standin.Text(value))
		if len(was) != len(is) || string(is) != standin.Text(value) {
			t.Fatalf("%q becomes %q, and then %q", value, string(is), standin.Text(value))
		}
		for i, r := range was {
			isSecret := unicode.IsLetter(r) || unicode.IsDigit(r)
			if strings.EqualFold(string(r), string(is[i])) == isSecret || unicode.IsDigit(r) != unicode.IsDigit(is[i]) {
				t.Fatalf("%q becomes %q", value, string(is))
			}
		}
	})
}

func TestSignsAreNotLeftWhereTheyAreTheSecret(t *testing.T) {
	for value, piece := range map[string]string{"-_-.": "-", "a!$%^&b": "$%"} {
		if got := standin.Text(value); strings.Contains(got, piece) {
			t.Errorf("%q becomes %q", value, got)
		}
	}
}

func TestBase64StillDecodesToText(t *testing.T) {
	decoded, err := base64.StdEncoding.DecodeString(standin.Text(base64.StdEncoding.EncodeToString([]byte("user:hunter2"))))
	if want := standin.Text("user:hunter2"); err != nil || string(decoded) != want {
		t.Errorf("got %q (%v), want %q", decoded, err, want)
	}
}
