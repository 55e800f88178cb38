package appset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var tree = map[string]string{
	"top.json": "", ".hidden/config.json": "", "apps/config.json": "", "apps/a/config.json": "", "apps/a/deep/config.json": "",
	"apps/a-b/config.json": "", "apps/b1/config.yaml": "", "apps/[x]/config.json": "", "apps2/config.json": "", "other/é/c.json": "",
}

func gitSpec(rules, name string) string {
	return fmt.Sprintf("{generators: [{git: {repoURL: repo, revision: main, %s}}], template: {metadata: {name: '%s'}}}", rules, name)
}

func TestFilePatternsMatchWhatGitLists(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, newRepositories(tree).files))
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir = dir
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := cmd.Output()
		testenv.Check(t, err)
		return string(output)
	}
	git("init")
	git("add", ".")
	for _, pattern := range []string{
		".", "*", "*.json", "top.json", "./top.json", "top.json/", "apps", "apps/", "app", "apps*", "apps/a", "apps/*", "apps/*/", "apps/a*/deep",
		"apps/*.json", "apps/*/config.json", "apps/**/config.json", "**/config.json", "apps/**", "apps//a/../b1/*", "apps/?/config.json", "apps?config.json",
		"apps/[ab]*", "apps/[!a]*", "apps/[^a]*", "apps/[a-b][[:digit:]]/*", "apps/[x]", `apps/\[x\]/*`, "apps/*.{json,yaml}", "other/é/*", "absent/*",
	} {
		applications, err := expandSpec(t, gitSpec("files: [{path: '"+pattern+"'}]", "{{path}}/{{path.filename}}"), newRepositories(tree))
		testenv.Check(t, err)
		var got string
		for _, name := range names(t, applications) {
			got += strings.TrimPrefix(name, "./") + "\x00"
		}
		if want := git("ls-files", "-z", "--", pattern); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestOnlyFoldersThatAPatternReachesAreListed(t *testing.T) {
	for rules, want := range map[string]string{
		"directories: [{path: 'apps/*'}, {path: 'apps/a'}]":           "apps",
		"directories: [{path: 'apps/a*/deep'}]":                       "apps apps/a apps/a-b",
		"directories: [{path: '*'}, {path: '*/*', exclude: true}]":    ".",
		"files: [{path: 'apps/a/config.json'}]":                       "apps/a",
		"files: [{path: 'apps/a'}]":                                   "apps apps/a apps/a/deep",
		"files: [{path: 'apps/b*.yaml'}, {path: '*', exclude: true}]": "apps apps/b1",
	} {
		r := newRepositories(tree)
		_, err := expandSpec(t, gitSpec(rules, "{{path}}"), r)
		testenv.Check(t, err)
		slices.Sort(r.listed)
		if got := strings.Join(r.listed, " "); got != want {
			t.Errorf("%s: listed %q, want %q", rules, got, want)
		}
	}
}

func TestAFailureToReadNeverGivesFewerApplications(t *testing.T) {
	down := errors.New("the server is down")
	for _, c := range []struct {
		rules, name string
		failure     error
	}{
		{"directories: [{path: 'apps/*/*'}]", "apps/b1", down},
		{"files: [{path: 'apps/*'}]", "apps/a/deep", down},
		{"files: [{path: 'apps/*'}]", "apps/a/config.json", down},
		{"files: [{path: 'apps/*'}]", "apps/a/config.json", fs.ErrNotExist},
	} {
		r := newRepositories(tree)
		r.failures = map[string]error{c.name: c.failure}
		applications, err := expandSpec(t, gitSpec(c.rules, "{{path}}"), r)
		if applications != nil || !errors.Is(err, c.failure) {
			t.Fatalf("%s: got %d Applications, %v", c.name, len(applications), err)
		}
		testenv.Contains(t, err.Error(), "spec.generators[0].git", c.name)
	}
}

// circle is a repository in which every folder has a link to itself.
type circle struct{ Repositories }

func (circle) List(_, _, _ string) ([]Entry, error) { return []Entry{{"a", true}, {"b", true}}, nil }

func TestLinksInACircleAreRefused(t *testing.T) {
	_, err := expandSpec(t, gitSpec("files: [{path: '*.json'}]", "{{path}}"), circle{})
	testenv.Contains(t, fmt.Sprint(err), "remove the link that leads in a circle")
}
