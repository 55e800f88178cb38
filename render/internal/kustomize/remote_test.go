package kustomize

import (
	"io/fs"
	"strings"
	"testing"
)

var bases = map[string]Base{
	"https://git.example/org/repo//a/b?ref=v1":        {"https://git.example/org/repo", "a/b", "v1", true},
	"https://git.example/group/sub/repo.git/a":        {"https://git.example/group/sub/repo.git", "a", "", true},
	"https://git.example/org/repo/a/b":                {"https://git.example/org/repo", "a/b", "", false},
	"git::https://git.example/org/repo?version=fix/a": {"https://git.example/org/repo", ".", "fix/a", true},
	"github.com/org/org.github.io/a?timeout=9":        {"https://github.com/org/org.github.io", "a", "", true},
	"git@git.example:org/repo//a":                     {"git@git.example:org/repo", "a", "", true},
	"git@git.example/org/repo":                        {"git@git.example:org/repo", ".", "", true},
	"ssh://git@git.example:2222/repo.git":             {"ssh://git@git.example:2222/repo.git", ".", "", true},
	"https://git.example/org/project/_git/repo/a":     {"https://git.example/org/project/_git/repo", "a", "", true},
}

func TestEveryNotationOfABaseIsRead(t *testing.T) {
	for reference, want := range bases {
		if got, err := ParseBase(reference); got != want || err != nil || !IsRemote(reference) {
			t.Errorf("%s is %+v, %v; want %+v", reference, got, err, want)
		}
	}
}

func FuzzParseBase(f *testing.F) {
	f.Add("https://u:hunter2@git.example/a//../b")
	for reference := range bases {
		f.Add(reference)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		base, err := ParseBase(reference)
		if err == nil && (!fs.ValidPath(base.Path) || base.URL == "") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("%q is %+v, %v", reference, base, err)
		}
	})
}
