package source

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestARangeFollowsTheHighestTag(t *testing.T) {
	repo := gittest.New(t, "tags")
	release := func(tag string) {
		repo.Push(files{"v": tag})
		repo.Git("tag", "--annotate", "--message", tag, tag)
		repo.Git("push", "origin", tag)
	}
	for _, tag := range []string{"v1.9.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0", "20260101"} {
		release(tag)
	}
	served, local := open(t, repo.Serve().URL, Options{Ref: "^1.2"}), open(t, repo.Bare, Options{Ref: "1.x"})
	wantFile(t, take(t, served), "v", "v1.10.0")
	release("1.11.0")
	wantFile(t, take(t, served), "v", "1.11.0")
	wantFile(t, take(t, local), "v", "1.11.0")
	_, err := open(t, repo.Bare, Options{Ref: ">=3"}).Snapshot(t.Context())
	testenv.Fails(t, err, `">=3": no such`)
}

func TestF5ASubmoduleIsReadAtItsRecordedCommit(t *testing.T) {
	inner, middle, outer := gittest.New(t, "inner"), gittest.New(t, "middle"), gittest.New(t, "outer")
	innerURL, middleServer := inner.Serve().URL, middle.Serve()
	inner.Push(files{"a": "deep"})
	middle.Git("submodule", "add", innerURL, "inner")
	middle.Push(files{"a": "recorded"})
	outer.Git("submodule", "add", middleServer.URL, "vendor/middle")
	outer.Push(files{"a": "outer"})
	middle.Push(files{"a": "later"})
	url := outer.Serve().URL

	s := open(t, url, Options{AllowedHosts: []string{"127.0.0.*"}})
	polls := middleServer.Polls.Load()
	wantFile(t, take(t, s), "a", "outer")
	if middleServer.Polls.Load() != polls {
		t.Error("a submodule that nothing read was fetched")
	}
	wantFile(t, take(t, s), "vendor/middle/a", "recorded")
	wantFile(t, take(t, s), "vendor/middle/inner/a", "deep")

	_, err := take(t, open(t, url, Options{})).ReadDir("vendor/middle")
	testenv.Fails(t, err, "the submodule vendor/middle", "may not reach the host 127.0.0.1:", "--allow-host")
	_, err = take(t, open(t, middle.Work, Options{})).ReadFile("inner/a")
	testenv.Check(t, err)
	outer.Git("submodule", "deinit", "--force", "vendor/middle")
	outer.Push(files{".gitmodules": "\ufeff" + strings.ReplaceAll(outer.Show("main", ".gitmodules"), "\n", "\r\n")})
	_, err = take(t, open(t, outer.Work, Options{})).ReadDir("vendor/middle")
	testenv.Fails(t, err, "a submodule that is not checked out")

	outer.Git("submodule", "update", "--init", "--remote")
	outer.Push(nil)
	wantFile(t, take(t, s), "vendor/middle/a", "later")
}

func TestCredentialsAndRedirectsKeepToThePolicy(t *testing.T) {
	var reached atomic.Int32
	echo := func(w http.ResponseWriter, r *http.Request) {
		reached.Add(1)
		if r.URL.Query().Has("to") {
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
		}
		_, password, _ := r.BasicAuth()
		_, _ = w.Write([]byte(password))
	}
	home, other := httptest.NewServer(http.HandlerFunc(echo)), httptest.NewServer(http.HandlerFunc(echo))
	defer home.Close()
	defer other.Close()
	location := strings.Replace(home.URL, "://", "://me:hunter2@", 1) + "/repo.git"

	remotes := open(t, location, Options{AllowedHosts: []string{other.Listener.Addr().String()}}).Remotes()
	for url, want := range (files{home.URL + "/a": "hunter2", other.URL + "/a": "", home.URL + "/?to=" + other.URL: ""}) {
		if got, err := remotes.File(t.Context(), url); string(got) != want || err != nil {
			t.Errorf("%s was given the password %q, %v", url, got, err)
		}
	}

	remotes = open(t, location, Options{}).Remotes()
	reached.Store(0)
	for _, url := range []string{other.URL, home.URL + "/?to=" + other.URL} {
		_, err := remotes.File(t.Context(), url)
		testenv.Fails(t, err, "may not reach the host "+other.Listener.Addr().String())
	}
	if reached.Load() != 1 {
		t.Errorf("%d requests were made, want only the one to the source's own host", reached.Load())
	}
	_, err := open(t, location, Options{AllowedHosts: []string{"*"}}).Remotes().Repository(t.Context(), "file://"+gittest.New(t, "local").Bare, "")
	testenv.Fails(t, err, "outside the source")
}

func TestAMovingRemoteIsPolledAndOutlastsAnOutage(t *testing.T) {
	repo := gittest.New(t, "base")
	repo.Push(files{"a": "one"})
	server, remotes := repo.Serve(), open(t, t.TempDir(), Options{Interval: 20 * time.Millisecond, AllowedHosts: []string{"127.0.0.1"}}).Remotes()
	var changes atomic.Int32
	defer remotes.Follow(func() { changes.Add(1) }).Stop()
	current := func(want string) {
		t.Helper()
		snapshot, err := remotes.Repository(t.Context(), server.URL, "main")
		testenv.Check(t, err)
		wantFile(t, snapshot, "a", want)
	}
	current("one")
	repo.Push(files{"a": "two"})
	testenv.Eventually(t, "the change is announced", func() bool { return changes.Load() == 1 })
	server.Down.Store(true)
	current("two")
}
