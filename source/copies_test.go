package source

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAPinnedChartOutlastsARestartInAnOutage(t *testing.T) {
	for name, oci := range map[string]bool{"repository": false, "registry": true} {
		t.Run(name, func(t *testing.T) {
			server := rendertest.ServeCharts(t, oci)
			server.Publish("app", "1.0.0", nil)
			var status atomic.Int32
			url := strings.Replace(server.URL, server.Host, front(t, server, func(w http.ResponseWriter, _ *http.Request) bool {
				if status.Load() != 0 {
					w.WriteHeader(int(status.Load()))
				}
				return status.Load() != 0
			}), 1)
			dir := t.TempDir()
			options := Options{PinnedDir: t.TempDir(), Credentials: []Credential{withToken(t, url, "a-token")}}
			afterRestart := func(location string, options Options, version string) ([]byte, error) {
				return open(t, location, options).Remotes().Chart(t.Context(), url, "app", version)
			}
			want, err := afterRestart(dir, options, "1.0.0")
			testenv.Check(t, err)

			status.Store(http.StatusServiceUnavailable)
			got, err := afterRestart(dir, options, "1.0.0")
			if !bytes.Equal(got, want) {
				t.Errorf("the chart is not as it was: %v", err)
			}
			_, err = afterRestart(dir, options, "^1")
			testenv.Fails(t, err, "503")
			_, err = afterRestart(t.TempDir(), options, "1.0.0")
			testenv.Fails(t, err, "503")
			_, err = afterRestart(dir, Options{PinnedDir: options.PinnedDir, AllowedHosts: loopback}, "1.0.0")
			testenv.Fails(t, err, "503")
			_, err = afterRestart(dir, Options{PinnedDir: options.PinnedDir}, "1.0.0")
			testenv.Fails(t, err, "may not reach")

			status.Store(http.StatusForbidden)
			_, err = afterRestart(dir, options, "1.0.0")
			testenv.Fails(t, err, "403")

			status.Store(http.StatusServiceUnavailable)
			copies, _ := filepath.Glob(options.PinnedDir + "/*")
			testenv.Check(t, os.Truncate(copies[0], 100))
			_, err = afterRestart(dir, options, "1.0.0")
			testenv.Fails(t, err, "503")
		})
	}
}

func TestAChartThatADigestNamesNeedsNoServerOnceItIsOnDisk(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	registry.Publish("app", "1.0.0", nil)
	_, digest := manifestOf(t, registry, "1.0.0")
	dir, options := t.TempDir(), Options{PinnedDir: t.TempDir(), AllowedHosts: loopback}
	want, err := open(t, dir, options).Remotes().Chart(t.Context(), registry.URL, "app@"+digest, "")
	testenv.Check(t, err)
	before := registry.Requests.Load()
	got, err := open(t, dir, options).Remotes().Chart(t.Context(), registry.URL, "app@"+digest, "")
	if !bytes.Equal(got, want) || registry.Requests.Load() != before {
		t.Errorf("it took %d requests, with the error %v", registry.Requests.Load()-before, err)
	}
}

func TestAPinnedBaseOutlastsARestartInAnOutage(t *testing.T) {
	base := gittest.New(t, "base")
	first := base.Push(files{"a": "first", "same": "same"})
	base.Git("push", "origin", "HEAD:refs/tags/v1.0.0", "HEAD:refs/tags/gone")
	server, dir := base.Serve(), t.TempDir()
	options := Options{PinnedDir: t.TempDir(), AllowedHosts: loopback, Interval: 20 * time.Millisecond}
	restart := func() *Remotes { return open(t, dir, options).Remotes() }
	holds := func(remotes *Remotes, ref string) string {
		snapshot, err := remotes.Repository(t.Context(), server.URL, ref)
		if err != nil {
			return err.Error()
		}
		content, _ := snapshot.ReadFile("a")
		same, _ := snapshot.ReadFile("same")
		return string(content) + " " + string(same)
	}
	moveTag := func(content string) {
		base.Push(files{"a": content})
		base.Git("push", "--force", "origin", "HEAD:refs/tags/v1.0.0")
	}
	running := restart()
	follower := running.Follow(func() {})
	for _, ref := range []string{first, first[:8], "v1.0.0", "gone", "main", "^1"} {
		testenv.Contains(t, holds(running, ref), "first same")
	}
	moveTag("moved")
	base.BareGit("update-ref", "-d", "refs/tags/gone")
	testenv.Eventually(t, "the tags are followed", func() bool {
		return holds(running, "v1.0.0") == "moved same" && strings.Contains(holds(running, "gone"), "no such")
	})
	follower.Stop()
	running.close()

	server.Down.Store(true)
	running = restart()
	for ref, want := range (files{first: "first same", first[:8]: "first same", "v1.0.0": "moved same", "gone": "503", "main": "503", "^1": "503"}) {
		testenv.Contains(t, holds(running, ref), want)
	}
	outage := func(ref string) error {
		ctx, trace := WithTrace(t.Context())
		_, _ = running.Repository(ctx, server.URL, ref)
		return trace.Outage()
	}
	if outage(first) != nil || outage("v1.0.0") == nil || outage("main") == nil {
		t.Error("only the commit ID is beyond doubt")
	}

	defer running.Follow(func() {}).Stop()
	moveTag("moved again")
	server.Down.Store(false)
	testenv.Eventually(t, "the server has the last word", func() bool { return holds(running, "v1.0.0") == "moved again same" && outage("v1.0.0") == nil })
}

func TestAPullRequestNeitherReadsNorFillsTheCopiesOnDisk(t *testing.T) {
	registry, src := rendertest.ServeCharts(t, true), gittest.New(t, "src")
	registry.Publish("app", "1.0.0", nil)
	registry.Publish("app", "2.0.0", nil)
	_, digest := manifestOf(t, registry, "1.0.0")
	src.Push(files{"a": "1"})
	src.Git("push", "origin", "HEAD:refs/pull/1/head")
	url, options := src.Serve().URL, Options{PinnedDir: t.TempDir(), Credentials: []Credential{withToken(t, registry.URL, "a-token")}}
	_, err := open(t, url, options).Remotes().Chart(t.Context(), registry.URL, "app", digest)
	testenv.Check(t, err)

	base := take(t, open(t, url, options))
	remotes := propose(t, base, base.Revision()).Remotes
	_, err = remotes.Chart(t.Context(), registry.URL, "app", "2.0.0")
	testenv.Check(t, err)
	if copies, _ := filepath.Glob(options.PinnedDir + "/*"); len(copies) != 1 {
		t.Errorf("%d copies, want only the source's", len(copies))
	}
	registry.Password.Store(new("a-token"))
	_, err = remotes.Chart(t.Context(), registry.URL, "app", digest)
	testenv.Fails(t, err, "401")
}

func TestASnapshotReadsAgainAfterItsCacheIsDeleted(t *testing.T) {
	base, repo := gittest.New(t, "base"), gittest.New(t, "repo")
	// Small objects stay in memory.
	large := strings.Repeat("large\n", 10_000)
	base.Push(files{"a": large})
	repo.Git("submodule", "add", base.Serve().URL, "vendor")
	repo.Push(files{"a": large})
	cache := filepath.Join(t.TempDir(), "cache")
	testenv.Check(t, os.Mkdir(cache, 0o700))
	s := open(t, repo.Serve().URL, Options{CacheDir: cache, AllowedHosts: loopback, Interval: time.Hour})
	defer s.Remotes().Follow(func() {}).Stop()
	w := watch(t, s)
	var snapshot *Snapshot
	w.until("it is read", func(s *Snapshot, _ error) bool { snapshot = s; return s != nil })
	_, err := snapshot.ReadDir("vendor")
	testenv.Check(t, err)

	// A fetch that is under way may put a file in a folder that has just been emptied.
	deleteCache := func() {
		testenv.Eventually(t, "the cache is deleted", func() bool { return os.RemoveAll(cache) == nil })
	}
	deleteCache()
	for _, name := range []string{"a", "vendor/a"} {
		testenv.Eventually(t, name+" reads", func() bool {
			content, err := snapshot.ReadFile(name)
			if errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("it reads as absent: %v", err)
			}
			return string(content) == large
		})
	}
	deleteCache()
	repo.Push(files{"b": "next"})
	s.Refresh()
	wantFile(t, w.untilFile("b", "next"), "a", large)
}

func TestWhatIsNoLongerAskedForIsForgotten(t *testing.T) {
	base := gittest.New(t, "base")
	commit, url := base.Push(files{"a": "1"}), base.Serve().URL
	remotes := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes()
	follower := remotes.Follow(func() {})
	defer follower.Stop()
	for _, ref := range []string{commit, "main"} {
		_, err := remotes.Repository(t.Context(), url, ref)
		testenv.Check(t, err)
	}
	follower.Forget(time.Now().Add(time.Second))
	if len(remotes.known) != 0 || len(remotes.used) != 1 {
		t.Errorf("it remembers %d answers and %d uses, want only the use of the repository", len(remotes.known), len(remotes.used))
	}
	follower.Forget(time.Now().AddDate(0, 1, 0))
	if len(remotes.used) != 0 {
		t.Errorf("a month later, it remembers %d uses", len(remotes.used))
	}
}
