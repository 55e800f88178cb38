package source

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

var loopback = []string{"127.0.0.1"}

// front stands before a chart server, and passes on what handle does not answer itself.
func front(t *testing.T, server *rendertest.ChartServer, handle func(http.ResponseWriter, *http.Request) (answered bool)) (host string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Host})
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !handle(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	return listener.Listener.Addr().String()
}

// manifestOf returns the manifest of a version of the chart app, with its digest.
func manifestOf(t *testing.T, registry *rendertest.ChartServer, version string) (content []byte, digest string) {
	t.Helper()
	response, err := http.Get("http://" + registry.Host + "/v2/charts/app/manifests/" + version)
	testenv.Check(t, err)
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	testenv.Check(t, err)
	return content, response.Header.Get("Docker-Content-Digest")
}

// helmPull returns the archive that helm fetches, or nil if it refuses.
func helmPull(t *testing.T, reference, version string) []byte {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command(testenv.Tool(t, "helm"), "pull", "--plain-http", reference, "--version="+version, "--destination", dir)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	if cmd.Run() != nil {
		return nil
	}
	pulled, _ := filepath.Glob(dir + "/*.tgz")
	archive, err := os.ReadFile(pulled[0])
	testenv.Check(t, err)
	return archive
}

func TestATagOrDigestInAChartsNameIsTakenAsHelmTakesIt(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	for _, version := range []string{"1.0.0", "1.1", "1.1.5", "1.2.0+build", "2.0.0"} {
		registry.Publish("app", version, nil)
	}
	_, one := manifestOf(t, registry, "1.0.0")
	remotes := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes()
	for _, c := range []struct{ name, version, refusal string }{
		{"app", "", ""},
		{"app", "1.1", ""},
		{"app:1.0.0", "", ""},
		{"app:1.0.0", "1.0.0", ""},
		{"app@" + one, "", ""},
		{"app@" + one, "1.0.0", ""},
		{"app@" + one, "^2", ""},
		{"app:1.0.0@" + one, "", ""},
		{"app:9.0.0@" + one, "", ""},
		{"app:1.0.0", "2.0.0", "it names the tag 1.0.0, but the version is 2.0.0"},
		{"app:1.0.0", "^1", "it names the tag 1.0.0, but the version is ^1"},
		{"app:2.0.0@" + one, "", "the tag 2.0.0 names sha256:"},
		{"app@" + one, "2.0.0", "the tag 2.0.0 names sha256:"},
		{"app:9.0.0", "", "not found"},
		{"app@sha256:" + strings.Repeat("0", 64), "", "not found"},
		{"app@sha256:abc", "", "is not a digest"},
	} {
		t.Run(fmt.Sprintf("%.22s %s", c.name, c.version), func(t *testing.T) {
			want := helmPull(t, registry.URL+"/"+c.name, c.version)
			got, err := remotes.Chart(t.Context(), registry.URL, c.name, c.version)
			if c.refusal != "" {
				testenv.Fails(t, err, c.refusal)
			}
			if !bytes.Equal(got, want) || (want == nil) != (c.refusal != "") {
				t.Errorf("got %d bytes and the error %v, where helm pulls %d", len(got), err, len(want))
			}
		})
	}

	// helm has no such spellings.
	for _, c := range []struct{ name, version, means string }{
		{"app", one, "1.0.0"}, {"app", "1.0.0@" + one, "1.0.0"}, {"app:1.2.0+build", "", "1.2.0+build"}, {"app:1.2.0_build", "", "1.2.0+build"},
	} {
		got, err := remotes.Chart(t.Context(), registry.URL, c.name, c.version)
		if err != nil || !bytes.Equal(got, helmPull(t, registry.URL+"/app", c.means)) {
			t.Errorf("%s %s gives another chart, or the error %v", c.name, c.version, err)
		}
	}

	want := helmPull(t, registry.URL+"/app", "1.0.0")
	index := fmt.Sprintf("{apiVersion: v1, entries: {app: [{version: 2.0.0, urls: ['%s/app@%s']}]}}", registry.URL, one)
	host := front(t, registry, func(w http.ResponseWriter, _ *http.Request) bool {
		fmt.Fprint(w, index)
		return true
	})
	got, err := remotes.Chart(t.Context(), "http://"+host, "app", "")
	if !bytes.Equal(got, want) {
		t.Errorf("a digest in an index gives another chart, or the error %v", err)
	}
}

func TestARegistryThatAnswersADigestWithAnotherChartIsRefused(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	registry.Publish("app", "1.0.0", nil)
	registry.Publish("app", "2.0.0", nil)
	_, one := manifestOf(t, registry, "1.0.0")
	other, _ := manifestOf(t, registry, "2.0.0")
	host := front(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/manifests/") {
			return false
		}
		w.Header().Set("Docker-Content-Digest", one)
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		_, _ = w.Write(other)
		return true
	})
	_, err := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes().Chart(t.Context(), "oci://"+host+"/charts", "app@"+one, "")
	testenv.Fails(t, err, "mismatched digest")
}

func TestANameIsResolvedAsGitResolvesIt(t *testing.T) {
	eachTransport(t, func(t *testing.T, repo *gittest.Repo, url string) {
		tagged := repo.Push(files{"a": "tagged"})
		repo.Git("tag", "--annotate", "--message", "v1", "v1")
		repo.Git("push", "origin", "v1")
		following := open(t, url, Options{Ref: "v1"})
		take(t, following)
		repo.Push(files{"a": "pushed"})
		repo.Git("push", "origin", "HEAD:refs/heads/v1", "HEAD:refs/heads/"+tagged, "HEAD:refs/heads/"+tagged[:8], tagged+":refs/tags/main", "HEAD:refs/pull/1/head")

		for _, ref := range []string{"v1", "heads/v1", "tags/v1", "refs/heads/v1", "refs/tags/v1", "main", "HEAD", "pull/1/head", tagged, tagged[:8]} {
			want := repo.BareGit("-c", "core.warnAmbiguousRefs=false", "rev-parse", ref+"^{commit}")
			if got := take(t, open(t, url, Options{Ref: ref})).Revision(); got != want {
				t.Errorf("%s is at %s, and for git at %s", ref, got, want)
			}
		}
		snapshot := take(t, following)
		wantFile(t, snapshot, "a", "tagged")
		if snapshot.Branch() != "" {
			t.Errorf("a tag passes for the branch %s", snapshot.Branch())
		}

		repo.BareGit("update-ref", "-d", "refs/tags/v1")
		_, err := following.Snapshot(t.Context())
		testenv.Fails(t, err, `the tag "v1": no such`, "refs/heads/v1")
	})
}

func TestNoBranchTakesThePlaceOfABasesTagOrASubmodulesCommit(t *testing.T) {
	base, outer := gittest.New(t, "base"), gittest.New(t, "outer")
	recorded, url := base.Push(files{"a": "recorded"}), base.Serve().URL
	outer.Git("submodule", "add", url, "vendor")
	outer.Push(nil)
	base.Push(files{"a": "pushed"})
	base.Git("push", "origin", recorded+":refs/tags/v1", "HEAD:refs/heads/v1", "HEAD:refs/heads/"+recorded)

	s := open(t, outer.Serve().URL, Options{AllowedHosts: loopback})
	wantFile(t, take(t, s), "vendor/a", "recorded")
	snapshot, err := s.Remotes().Repository(t.Context(), url, "v1")
	testenv.Check(t, err)
	wantFile(t, snapshot, "a", "recorded")
}
