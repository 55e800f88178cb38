package source

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// linkedTree has these folders and files, and the links x, a/y and a/b/z.
var linkedTree = []string{".", "f", "a", "a/f", "a/b", "a/b/f"}

// linkedSnapshot builds that tree. Each file holds its own path.
func linkedSnapshot(t *testing.T, links map[string]string) *Snapshot {
	folder := func(dir, link string, children map[string]*node) *node {
		children["f"] = &node{read: func() ([]byte, error) { return []byte(path.Join(dir, "f")), nil }}
		children[link] = newLink(links[path.Join(dir, link)])
		n, err := newFolder(children)
		testenv.Check(t, err)
		return n
	}
	b := folder("a/b", "z", map[string]*node{})
	a := folder("a", "y", map[string]*node{"b": b})
	return &Snapshot{root: folder(".", "x", map[string]*node{"a": a})}
}

// resolveByText follows links by rewriting the steps that are left. It returns
// "" where they leave the tree, loop or lead nowhere.
func resolveByText(links map[string]string, name string) string {
	at, steps := ".", strings.Split(name, "/")
	for followed := 0; len(steps) > 0; {
		next := path.Join(at, steps[0])
		steps = steps[1:]
		target, isLink := links[next]
		switch {
		case slices.Contains(linkedTree, next):
			at = next
		case !isLink || path.IsAbs(target) || followed == 40:
			return ""
		default:
			steps, followed = append(strings.Split(target, "/"), steps...), followed+1
		}
	}
	return at
}

func FuzzResolve(f *testing.F) {
	f.Add("a/b", "../f", "../../a/y", "x/z")
	f.Add("..", "../..", "../../../f", "x/f")
	f.Add("/f", "/", "/a/b", "a/y/f")
	f.Add("x", "b/z", "../y", "a/y")
	f.Add("a/y/y/y", "b/z/z/z/..", ".", "x/x")
	f.Add("x/x/x/x", "../x/../x", "missing", "a/b/z")
	f.Add("a/b/z/..", "./b//f", "../..", "x")
	f.Add("a", "b", "f", "../f")
	f.Fuzz(func(t *testing.T, x, y, z, name string) {
		links := map[string]string{"x": x, "a/y": y, "a/b/z": z}
		s := linkedSnapshot(t, links)
		for _, name := range []string{name, "x", "a/y", "a/b/z"} {
			want := ""
			if fs.ValidPath(name) {
				want = resolveByText(links, name)
			}
			got, err := s.Resolve(name)
			if got != want || (err == nil) != slices.Contains(linkedTree, got) {
				t.Fatalf("%q resolves to %q, %v; want %q", name, got, err, want)
			}
			if _, isLink := links[name]; isLink && errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("the broken link %s reads as absent: %v", name, err)
			}
			if content, err := s.ReadFile(name); (err == nil) != (path.Base(got) == "f") || err == nil && string(content) != got {
				t.Fatalf("%q resolves to %q, but reads as %q, %v", name, got, content, err)
			}
		}
	})
}
