package jsonnet

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

func TestMain(m *testing.M) {
	worker.Serve()
	os.Exit(m.Run())
}

var errOutside = errors.New("it is outside the source")

type files map[string]string

func (f files) Read(name string) ([]byte, error) {
	text, found := f[name]
	switch {
	case strings.HasPrefix(name, "../"):
		return nil, errOutside
	case !found:
		return nil, fs.ErrNotExist
	}
	return []byte(text), nil
}

func run(t *testing.T, main string, program Program) (string, error) {
	pool := worker.NewPool(time.Minute, 1<<30)
	defer pool.Close()
	program.File = "app/sub/main.jsonnet"
	program.Libs = []string{"app", "first", "last"}
	output, err := Evaluate(t.Context(), pool, files{
		program.File: main, "app/sub/beside": `"sub"`, "last/beside": `"last"`,
		"app/lib": `"app"`, "first/lib": `"first"`, "last/lib": `"last"`, "app/own": `"app"`, "own": `"root"`,
		"first/deep/outer": `import "inner"`, "first/deep/inner": `"deep"`, "app/sub/inner": `"sub"`,
		"app/empty": "", "app/fails": "{\n  a: error 'two\\nlines',\n}", "app/broken": "{\n\n  a: ,\n}",
	}, program)
	return strings.Join(strings.Fields(string(output)), ""), err
}

func TestImportsAreFoundBesideTheFileAndThenInTheLastLibrary(t *testing.T) {
	got, err := run(t, `[import "beside", import "lib", import "own", import "deep/outer", import "../own", importstr "empty"]`, Program{})
	if want := `["sub","last","app","deep","app",""]`; err != nil || got != want {
		t.Fatalf("got %s, %v, want %s", got, err, want)
	}
}

func TestVariablesAreStringsOrCode(t *testing.T) {
	got, err := run(t, `function(a, b, c=3) [a, b, c, std.extVar("d"), std.extVar("e")]`, Program{
		TLAs:    []Variable{{"a", "1+1", false}, {"b", "1+1", true}},
		ExtVars: []Variable{{"d", "true", false}, {"e", `import "own"`, true}},
	})
	if want := `["1+1",2,3,"true","app"]`; err != nil || got != want {
		t.Fatalf("got %s, %v, want %s", got, err, want)
	}
}

func TestErrorsNameFileAndLineOnOneLine(t *testing.T) {
	for main, want := range map[string]string{
		"\n{a: }":                      "app/sub/main.jsonnet:2:",
		"\n\nunknown":                  "app/sub/main.jsonnet:3:",
		"\nstd.extVar('x')":            "app/sub/main.jsonnet:2: Undefined external variable: x",
		"\nstd.assertEqual(1, 2)":      "app/sub/main.jsonnet:2: Assertion failed",
		"import 'fails'":               "app/fails:2: two lines",
		"import 'broken'":              "app/broken:3:",
		"\nimport 'absent'":            `app/sub/main.jsonnet:2: the import "absent" is in none of the folders [app/sub, last, first, app]`,
		"importstr '/own'":             `app/sub/main.jsonnet:1: the import "/own" is an absolute path`,
		"local f(x) = 1 + f(x);\nf(1)": "app/sub/main.jsonnet:1: max stack frames exceeded",
		"function(needed) needed":      "app/sub/main.jsonnet: Missing argument: needed",
	} {
		_, err := run(t, main, Program{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want %q", main, err, want)
		}
	}
}

func TestAnUnreadableImportEndsTheEvaluation(t *testing.T) {
	_, err := run(t, "\nimport '../../../x'", Program{})
	if !errors.Is(err, errOutside) || err.Error() != "app/sub/main.jsonnet:2: cannot read ../x: it is outside the source" {
		t.Fatalf("got %v", err)
	}
}

func TestTheFileItselfIsNotLookedForInLibraries(t *testing.T) {
	pool := worker.NewPool(time.Minute, 1<<30)
	defer pool.Close()
	_, err := Evaluate(t.Context(), pool, files{"lib/main": "1"}, Program{File: "main", Libs: []string{"lib"}})
	if err == nil || err.Error() != "main does not exist" {
		t.Fatalf("got %v", err)
	}
}
