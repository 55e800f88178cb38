// Package layout checks the rules of the code's shape that the linter cannot.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const root = "../../.."

// sources parses every file of the product, and yields it with its folder.
func sources(t *testing.T) iter.Seq2[string, *ast.File] {
	return func(yield func(string, *ast.File) bool) {
		testenv.Check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
				return fs.SkipDir
			case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.SkipObjectResolution)
			if err == nil && !yield(path.Dir(name), file) {
				return fs.SkipAll
			}
			return err
		}))
	}
}

func TestNoTypeHasMoreThanFortyMethods(t *testing.T) {
	methods := map[string]int{}
	for folder, file := range sources(t) {
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil {
				methods[folder+"."+strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*")]++
			}
		}
	}
	if len(methods) == 0 {
		t.Fatal("no method was found")
	}
	for name, count := range methods {
		if count > 40 {
			t.Errorf("%s has %d methods; split it by job", name, count)
		}
	}
}

func TestNoTypeOfTheEngineEmbedsAnother(t *testing.T) {
	for folder, file := range sources(t) {
		for node := range ast.Preorder(file) {
			fields, ok := node.(*ast.StructType)
			if !ok || !strings.HasPrefix(folder, "sync") {
				continue
			}
			for _, field := range fields.Fields.List {
				if field.Names == nil {
					t.Errorf("a struct in %s embeds %s; give it a name", folder, types.ExprString(field.Type))
				}
			}
		}
	}
}

func TestInternalHasAtMostTwentyEntries(t *testing.T) {
	entries, err := os.ReadDir(filepath.Join(root, "internal"))
	testenv.Check(t, err)
	if len(entries) > 20 {
		t.Errorf("internal has %d entries; put a package under its owner, or in the group for its job", len(entries))
	}
}

// A row of the map starts with a package's path. It may name the packages below that one by their last element.
func TestTheArchitectureMapsEveryPackage(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(root, "docs/architecture.md"))
	testenv.Check(t, err)
	rowOf := func(folder string) string {
		return regexp.MustCompile("(?m)^\\| `" + regexp.QuoteMeta(folder) + "/?`.*").FindString(string(page))
	}
	for folder := range sources(t) {
		if rowOf(folder) == "" && !strings.Contains(rowOf(path.Dir(folder)), "`"+path.Base(folder)+"`") {
			t.Errorf("docs/architecture.md does not say what %s is for", folder)
		}
	}
}
