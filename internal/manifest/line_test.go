package manifest_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const linesYAML = `# Two documents, and an empty one.
spec: first
---
---
base: &base
  image: a
  tag: b
spec:
  containers:
    - name: one
    - <<: [*base]
      tag: c
      "0":
        deep
  copy: *base
`

const linesJSON = `{"spec": "\ud83d\ude00 \/"}

{
	"kind": "List",
	"spec": {
		"containers":
		[
			{"name": "one"},
			{
				"name": "two",
				"tag": "c"
			}
		]
	}
}`

func TestLineOfFindsTheDeepestPartOfAPath(t *testing.T) {
	for _, c := range []struct {
		name, text string
		document   int
		lines      map[string]int
	}{
		{"a.yaml", linesYAML, 0, map[string]int{"spec": 2, "spec containers": 2, "base": 2}},
		{"a.yaml", linesYAML, 1, map[string]int{
			"": 5, "absent": 5, "spec": 8, "spec containers 0": 10, "spec containers 2": 9, "spec containers -1": 9,
			"spec containers name": 9, "spec containers 1 absent": 11, "spec containers 1 tag": 12,
			"spec containers 1 image": 6, "spec containers 1 0 more": 13, "spec copy": 15, "spec copy tag": 7,
		}},
		{"a.json", linesJSON, 0, map[string]int{"spec containers": 1}},
		{"a.json", linesJSON, 1, map[string]int{
			"": 3, "absent": 3, "kind more": 4, "spec containers": 6, "spec containers 0 name": 8,
			"spec containers 1": 9, "spec containers 1 tag": 11, "spec containers 2": 6,
		}},
	} {
		windows := strings.ReplaceAll(c.text, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		testenv.Check(t, err)
		for _, saved := range []string{c.text, "\ufeff" + windows, wide} {
			documents, err := manifest.Decode(c.name, []byte(saved))
			testenv.Check(t, err)
			for path, want := range c.lines {
				if got := manifest.LineOf([]byte(saved), documents[c.document].Line, strings.Fields(path)); got != want {
					t.Errorf("in document %d of %s, %q is on line %d; want %d", c.document, c.name, path, got, want)
				}
			}
		}
	}
}

func TestLineOfFallsBackOnTheLineOfTheDocument(t *testing.T) {
	for _, text := range []string{"", "\x00", "\n\n{b: [", "b: 1\n", "\n\n&a {<<: *a}", "\n\n7"} {
		if got := manifest.LineOf([]byte(text), 3, []string{"b"}); got != 3 {
			t.Errorf("%q gives line %d; want 3", text, got)
		}
	}
}
