package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	kubectlyaml "sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	for _, text := range []string{
		"a: [yes, No, on, OFF, y, n, 'yes', !!str no, true, ~, null, '']",
		"a: [0644, 0o17, 0x1f, 1_000, 1e3, 1.0, 1.10, -0, 9007199254740993, 08, 1:30]",
		"a: [2001-01-01, 2001-12-14T21:59:43Z, !!binary aGk=]",
		"8080: web\nempty: {}\nnone: []\nnothing:",
		"base: &b {k: 1, m: 2}\nover: {<<: *b, k: 3}\nboth: {<<: [{k: 4}, *b]}",
		"text: |\n  one\n  ---\n  two\nfolded: >-\n  a\n  b\n",
	} {
		want, err := kubectlyaml.YAMLToJSON([]byte(text))
		testenv.Check(t, err)
		documents, err := Decode("f.yaml", []byte(text))
		testenv.Check(t, err)
		if got, _ := json.Marshal(documents[0].Value); string(got) != string(want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestDocumentsKeepTheirLines(t *testing.T) {
	for name, text := range map[string]string{
		"f.yaml": "# only a comment\n--- # next\na: 1\n---   \n---\nb: 2\n...\n",
		"f.JSON": "\n\n{\"a\":\n1}\n\n\t{\"b\": 2}",
	} {
		documents, err := Decode(name, []byte(text))
		testenv.Check(t, err)
		if got := fmt.Sprint(documents); got != "[{3 map[a:1] [] false} {6 map[b:2] [] false}]" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 lol\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

func TestErrorsNameTheFileAndCauseButNoValue(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"f.yaml", "a: 1\n---\nb:\n\tc: hunter2", "f.yaml:4: invalid YAML"},
		{"f.yaml", "a: 1\nb: 2\na: hunter2", `f.yaml:3: the key "a" is given twice`},
		{"f.yaml", "a: *hunter2", "f.yaml: invalid YAML: an alias names no anchor"},
		{"f.yaml", "a: !hunter2", "f.yaml:1: a value has a YAML tag"},
		{"f.yaml", "a: !!int hunter2", "f.yaml:1: a value does not fit"},
		{"f.yaml", "a: {{ hunter2 }}", "f.yaml:1: a key is not text"},
		{"f.yaml", "a: .inf", "f.yaml:1: a number is not finite"},
		{"f.yaml", "a: caf\xe9", "f.yaml: it is neither UTF-8 nor UTF-16"},
		{"f.yaml", "a\x00:\x00 \x001\x00", "f.yaml: it is neither UTF-8 nor UTF-16"},
		{"f.yaml", "a: &a [*a]", "limit of 200 levels"},
		{"f.yaml", strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		{"f.json", strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		{"f.yaml", aliasBomb(), "aliases expand past the limit"},
		{"f.json", "{\n\"a\": hunter2}", "f.json:2: invalid JSON"},
		{"f.json", "{\n\"a\": \"hunter2", "f.json:2: invalid JSON"},
		{"f.json", `{"a": 1, "a": "hunter2"}`, `f.json:1: duplicate field "a"`},
	} {
		_, err := Decode(c.name, []byte(c.text))
		testenv.Fails(t, err, c.want)
		testenv.Lacks(t, err.Error(), "hunter2")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a: &x [1, {b: no}]\nc: *x\n---\n<<: {d: 1}", `{"a": [1.5, null]} {}`, "\xff\xfea\x00:\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, name := range []string{"f.yaml", "f.json"} {
			documents, err := Decode(name, content)
			if err != nil && !strings.HasPrefix(err.Error(), name+":") {
				t.Errorf("the error does not name the file: %v", err)
			}
			for _, document := range documents {
				if _, err := json.Marshal(document.Value); err != nil || document.Line < 1 {
					t.Errorf("line %d: %v", document.Line, err)
				}
			}
		}
	})
}
