// Package gittest gives tests real git repositories, written by the git
// program and served over smart HTTP or SSH on loopback.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Repo is a bare repository with a work tree that pushes to it.
type Repo struct {
	t          testing.TB
	Bare, Work string
}

// New creates an empty repository called name, whose default branch is main.
func New(t testing.TB, name string) *Repo {
	t.Helper()
	testenv.Runs(t, "git")
	dir := t.TempDir()
	r := &Repo{t: t, Bare: filepath.Join(dir, name+".git"), Work: filepath.Join(dir, "work")}
	r.run(dir, "init", "--bare", "--initial-branch=main", r.Bare)
	r.run(dir, "init", "--initial-branch=main", r.Work)
	r.Git("remote", "add", "origin", r.Bare)
	r.BareGit("config", "http.receivepack", "true")
	return r
}

// For returns the same repository for use in a subtest.
func (r *Repo) For(t testing.TB) *Repo { return &Repo{t: t, Bare: r.Bare, Work: r.Work} }

// Git runs git in the work tree and returns its output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.run(r.Work, args...)
}

// BareGit runs git in the bare repository and returns its output.
func (r *Repo) BareGit(args ...string) string {
	r.t.Helper()
	return r.run(r.Bare, args...)
}

// Show returns a file of the bare repository, or "" if it is not there.
func (r *Repo) Show(ref, name string) string {
	out, _ := command(r.Work, "--git-dir", r.Bare, "show", ref+":"+name).Output()
	return string(out)
}

// Push writes files as WriteFiles does, commits the work tree, pushes it to
// main and returns the commit.
func (r *Repo) Push(files map[string]string) string {
	r.t.Helper()
	WriteFiles(r.t, r.Work, files)
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", "Change")
	r.Git("push", "origin", "HEAD:main")
	return r.Git("rev-parse", "HEAD")
}

func (r *Repo) run(dir string, args ...string) string {
	r.t.Helper()
	out, err := command(dir, args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

// program is looked up once, so that a test can empty PATH for the code it tests.
var program, _ = exec.LookPath("git")

func command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + filepath.Dir(program) + ":/usr/bin:/bin", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return cmd
}

// Remove is the content that makes WriteFiles remove a file or folder.
const Remove = "\x00remove"

// WriteFiles writes files under dir, creating folders as needed.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		name = filepath.Join(dir, name)
		var err error
		if content == Remove {
			err = os.RemoveAll(name)
		} else if err = os.MkdirAll(filepath.Dir(name), 0o755); err == nil {
			err = os.WriteFile(name, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
