package source

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

type files = map[string]string

func open(t *testing.T, location string, options Options) Source {
	t.Helper()
	s, err := Open(location, options)
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, s.Close()) })
	return s
}

func take(t *testing.T, s Source) *Snapshot {
	t.Helper()
	snapshot, err := s.Snapshot(t.Context())
	testenv.Check(t, err)
	return snapshot
}

func wantFile(t *testing.T, s *Snapshot, name, want string) {
	t.Helper()
	if got, err := s.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s = %q, %v; want %q", name, got, err, want)
	}
}

// eachTransport runs a test over every way to reach a repository, with no git
// program for the source to lean on.
func eachTransport(t *testing.T, test func(t *testing.T, repo *gittest.Repo, url string)) {
	for _, transport := range []string{"file", "http", "ssh"} {
		t.Run(transport, func(t *testing.T) {
			repo := gittest.New(t, "repo")
			url := "file://" + repo.Bare
			switch transport {
			case "http":
				url = repo.Serve().URL
			case "ssh":
				var home string
				url, home = repo.ServeSSH()
				t.Setenv("HOME", home)
				t.Setenv("SSH_AUTH_SOCK", "")
			}
			t.Setenv("PATH", "")
			test(t, repo, url)
		})
	}
}

func TestBranchesTagsAndCommitsAreRead(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, url string) {
		first := repo.Push(files{"a.yaml": "one", "dir/b é@+.yaml": "b"})
		repo.Git("tag", "light")
		repo.Git("tag", "--annotate", "--message", "v1", "v1")
		repo.Git("push", "origin", "--tags", "HEAD:refs/heads/old")
		second := repo.Push(files{"a.yaml": "two"})

		for ref, want := range map[string]string{"": second, "main": second, "old": first, "light": first, "v1": first, first: first, first[:8]: first} {
			s := open(t, url, Options{Ref: ref})
			take(t, s)
			snapshot := take(t, s)
			if snapshot.Revision() != want {
				t.Errorf("ref %q is at %s, want %s", ref, snapshot.Revision(), want)
			}
			wantFile(t, snapshot, "a.yaml", files{first: "one", second: "two"}[want])
		}
		testenv.Check(t, fstest.TestFS(take(t, open(t, url, Options{})), "a.yaml", "dir/b é@+.yaml"))
		_, err := open(t, url, Options{Ref: "mian"}).Snapshot(t.Context())
		testenv.Fails(t, err, `"mian"`, "no such branch")
	})
}

func TestF4RewrittenHistoryIsFollowed(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, url string) {
		first := repo.Push(files{"a": "1", "same": "same"})
		repo.Git("push", "origin", "HEAD:refs/heads/fix")
		s := open(t, url, Options{Ref: "main"})
		take(t, s)
		repo.Push(files{"a": "2"})
		wantFile(t, take(t, s), "a", "2")

		gittest.WriteFiles(t, repo.Work, files{"a": "amended"})
		repo.Git("commit", "--all", "--amend", "--no-edit")
		repo.Git("push", "--force", "origin", "HEAD:main", ":fix")
		repo.Git("push", "origin", "HEAD:refs/heads/fix/one")
		repo.BareGit("gc", "--prune=now")
		wantFile(t, take(t, s), "a", "amended")

		repo.Git("push", "--force", "origin", first+":main")
		snapshot := take(t, s)
		wantFile(t, snapshot, "a", "1")
		wantFile(t, snapshot, "same", "same")
	})
}

func TestObjectsAreFetchedOnlyWhenTheRefMoved(t *testing.T) {
	repo := gittest.New(t, "repo")
	server := repo.Serve()
	repo.Push(files{"a": "1"})
	s := open(t, server.URL, Options{})
	take(t, s)
	repo.Git("push", "origin", "HEAD:refs/heads/other")
	take(t, s)
	if polls, fetches := server.Polls.Load(), server.Fetches.Load(); polls != 2 || fetches != 1 {
		t.Errorf("%d polls and %d fetches, want 2 and 1", polls, fetches)
	}
}

func TestTheCacheStaysBounded(t *testing.T) {
	repo, cache := gittest.New(t, "repo"), t.TempDir()
	s := open(t, repo.Serve().URL, Options{CacheDir: cache})
	for i := range 60 {
		repo.Push(files{"a": fmt.Sprint(i), "same": "same"})
		snapshot := take(t, s)
		wantFile(t, snapshot, "a", fmt.Sprint(i))
		wantFile(t, snapshot, "same", "same")
	}
	if packs, _ := filepath.Glob(cache + "/*/objects/pack/*.pack"); len(packs) != 10 {
		t.Errorf("%d packs, want the 10 since the cache started again", len(packs))
	}
}

func TestLargeCommitsDoNotPileUpInTheCache(t *testing.T) {
	repo, cache := gittest.New(t, "repo"), t.TempDir()
	s := open(t, repo.Serve().URL, Options{CacheDir: cache})
	for i := range 12 {
		noise := make([]byte, 100_000)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(noise)
		repo.Push(files{"a": string(noise)})
		wantFile(t, take(t, s), "a", string(noise))
		if packs, _ := filepath.Glob(cache + "/*/objects/pack/*.pack"); len(packs) == 0 || len(packs) > 5 {
			t.Fatalf("commit %d leaves %d packs, each as large as the tree; want 1 to 5", i, len(packs))
		}
	}
}

func TestWatchReportsAnOutageAndItsEnd(t *testing.T) {
	repo := gittest.New(t, "repo")
	server := repo.Serve()
	repo.Push(files{"a": "1"})
	w := watch(t, open(t, server.URL, Options{Interval: 20 * time.Millisecond}))
	w.untilFile("a", "1")
	server.Down.Store(true)
	w.until("the outage is seen", func(_ *Snapshot, err error) bool { return err != nil })
	repo.Push(files{"a": "2"})
	server.Down.Store(false)
	w.untilFile("a", "2")
}

func TestHTTPSWithCredentialsThatNoErrorShows(t *testing.T) {
	repo := gittest.New(t, "repo")
	repo.Push(files{"a": "1"})
	backend := repo.Handler()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right-token" {
			http.Error(w, "who is "+password, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	roots := filepath.Join(t.TempDir(), "roots.pem")
	testenv.Check(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	options := Options{Auth: Auth{CAFile: roots}}
	url := func(user string) string { return strings.Replace(server.URL, "://", "://"+user+"@", 1) + "/repo.git" }

	s := open(t, url("git:right-token"), options)
	wantFile(t, take(t, s), "a", "1")
	_, refused := open(t, url("git:wrong-token"), options).Snapshot(t.Context())
	testenv.Fails(t, refused, "authentication required")
	server.Close()
	_, unreachable := open(t, url("user-token"), options).Snapshot(t.Context())
	testenv.Fails(t, unreachable, "connection refused")
	testenv.Lacks(t, s.Location()+refused.Error()+unreachable.Error(), "-token")
}

func TestAnUnknownSSHHostIsRefused(t *testing.T) {
	url, home := gittest.New(t, "repo").ServeSSH()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", "")
	gittest.WriteFiles(t, home, files{".ssh/known_hosts": ""})
	_, err := open(t, url, Options{}).Snapshot(t.Context())
	testenv.Fails(t, err, "key is unknown")
}

func TestF5WhatCannotBeReadIsAnErrorNotAnAbsence(t *testing.T) {
	repo := gittest.New(t, "repo")
	commit := repo.Push(files{
		"base/a.yaml": "a", "app/keep": "",
		"lfs.yaml":  "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
		"huge.yaml": strings.Repeat("#", 32<<20+1),
	})
	gittest.WriteFiles(t, filepath.Dir(repo.Work), files{"outside.yaml": "private"})
	for link, target := range (files{
		"app/file": "../base/a.yaml", "app/folder": "../base", "app/up": "../../outside.yaml",
		"app/absolute": filepath.Join(filepath.Dir(repo.Work), "outside.yaml"), "app/nowhere": "gone", "app/loop": "loop",
	}) {
		testenv.Check(t, os.Symlink(target, filepath.Join(repo.Work, link)))
	}
	testenv.Check(t, os.Mkdir(filepath.Join(repo.Work, "module"), 0o755))
	repo.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+",module")
	repo.Push(nil)

	for _, location := range []string{repo.Work, repo.Bare, repo.Serve().URL} {
		snapshot := take(t, open(t, location, Options{}))
		wantFile(t, snapshot, "app/file", "a")
		wantFile(t, snapshot, "app/folder/a.yaml", "a")
		causes := files{
			"app/up": "outside the source", "app/absolute": "outside the source", "app/nowhere": "does not exist",
			"app/loop": "loop", "lfs.yaml": "LFS", "huge.yaml": "limit of 32 MiB",
		}
		if location != repo.Work {
			causes["module/x.yaml"] = "submodule"
			_, err := snapshot.ReadDir("module")
			testenv.Fails(t, err, "submodule")
		}
		for name, cause := range causes {
			_, err := snapshot.ReadFile(name)
			testenv.Fails(t, err, name, cause)
			if errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s reads as absent", name)
			}
		}
	}
}
