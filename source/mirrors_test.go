package source

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// shunned returns the host of a server that must get no request.
func shunned(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the original host was asked for %s", r.URL)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestRepositoriesSubmodulesFilesAndArtifactsComeFromTheirMirrors(t *testing.T) {
	host := shunned(t)
	inner, outer := gittest.New(t, "inner"), gittest.New(t, "outer")
	inner.Push(files{"a": "inner"})
	innerURL := inner.Serve().URL
	outer.Git("submodule", "add", innerURL, "inner")
	outer.Git("config", "--file", ".gitmodules", "submodule.inner.url", "../inner.git")
	outer.Push(files{"a": "outer"})
	registry, signer := rendertest.StartRegistry(t), rendertest.NewSigner(t, nil)
	digest := registry.Push("copies/app", "v1", files{"a": "artifact"})
	signer.Sign(registry.URL("copies/app"), digest)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) }))
	defer echo.Close()

	origin := "http://" + host
	remotes := open(t, t.TempDir(), Options{Mirrors: []Mirror{
		{From: origin, To: echo.URL + "/files"}, {From: origin + "/org/outer", To: outer.Serve().URL}, {From: origin + "/org/inner", To: innerURL},
		{From: host, To: registry.URL("copies")}, {From: origin + "/local", To: inner.Bare}, {From: host + "/astray", To: echo.URL},
	}}).Remotes()
	snapshot, err := remotes.Repository(t.Context(), origin+"/org/outer.git", "main")
	testenv.Check(t, err)
	wantFile(t, snapshot, "inner/a", "inner")
	if got, err := remotes.File(t.Context(), origin+"/a.yaml?v=1"); string(got) != "/files/a.yaml?v=1" {
		t.Errorf("the file is %q, %v", got, err)
	}
	snapshot, err = remotes.Repository(t.Context(), "oci://"+host+"/app:v1", "")
	testenv.Check(t, err)
	wantFile(t, snapshot, "a", "artifact")
	if got, err := remotes.Signed(t.Context(), "oci://"+host+"/app", "v1", []string{signer.PublicKey}); got != digest {
		t.Errorf("the digest is %q, %v", got, err)
	}

	if got := remotes.Mirrored(origin + "/local.git"); got != inner.Bare {
		t.Errorf("the mirror is %s", got)
	}
	_, err = remotes.Repository(t.Context(), origin+"/local.git", "")
	testenv.Fails(t, err, "its mirror "+inner.Bare, "outside the source")
	_, err = remotes.Repository(t.Context(), "oci://"+host+"/astray", "")
	testenv.Fails(t, err, "mirror it to an oci:// URL")
}

func TestAChartMovesBetweenRepositoriesAndRegistries(t *testing.T) {
	host := shunned(t)
	repository, registry := rendertest.ServeCharts(t, false), rendertest.ServeCharts(t, true)
	repository.Publish("app", "v1.0.0", nil)
	registry.Publish("app", "v1.0.0", nil)
	for _, c := range []struct{ asked, name, version, from, to string }{
		{"oci://HOST/org/charts", "app", "^1", "oci://HOST/org/charts/app", registry.URL + "/app"},
		{"oci://HOST/org", "renamed:v1.0.0", "", "HOST/org/renamed", registry.URL + "/app"},
		{"oci://HOST/charts", "app", "v1.0.0", "HOST", "oci://" + registry.Host},
		{"oci://HOST/charts", "app:v1.0.0", "", "oci://HOST/charts", repository.URL},
		{"http://HOST/stable/", "app", "1.0.0", "http://HOST/stable", registry.URL},
		{"http://HOST/stable", "app", "", "http://HOST/stable/app", registry.URL + "/app"},
		{"http://HOST/stable?sig=1", "app", "1.x", "http://HOST/stable", repository.URL},
	} {
		expand := strings.NewReplacer("HOST", host).Replace
		remotes := open(t, t.TempDir(), Options{Mirrors: []Mirror{{From: expand(c.from), To: c.to}}}).Remotes()
		if archive, err := remotes.Chart(t.Context(), expand(c.asked), c.name, c.version); len(archive) == 0 {
			t.Errorf("%+v: %v", c, err)
		}
	}
	remotes := open(t, t.TempDir(), Options{Mirrors: []Mirror{{From: host, To: repository.URL}}}).Remotes()
	_, err := remotes.Chart(t.Context(), "oci://"+host, "app", "sha256:"+strings.Repeat("0", 64))
	testenv.Fails(t, err, "only a registry finds a chart by its digest")
}

func TestAnArchiveThatAnIndexListsByItsWholeURLIsMirrored(t *testing.T) {
	origin, archive := "http://"+shunned(t), packaged(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/copy/charts/index.yaml":
			fmt.Fprint(w, indexWith(origin+"/releases/app.tgz"))
		case "/copy/releases/app.tgz":
			_, _ = w.Write(archive)
		}
	}))
	defer server.Close()
	remotes := open(t, t.TempDir(), Options{Mirrors: []Mirror{{From: origin, To: server.URL + "/copy"}}}).Remotes()
	if got, err := remotes.Chart(t.Context(), origin+"/charts", "app", ""); !bytes.Equal(got, archive) {
		t.Errorf("the archive has %d bytes: %v", len(got), err)
	}
}

func TestTheRemotesOfACloneAreListedWithoutCredentials(t *testing.T) {
	repo := gittest.New(t, "src")
	repo.Push(files{"dir/a": "1"})
	repo.Git("remote", "set-url", "origin", "https://me:hunter2@git.example/org/src.git")
	repo.Git("remote", "add", "second", "git@git.example:fork/src")
	repo.Git("remote", "add", "third", "ssh://git:hunter2@git.example/src")
	linked := t.TempDir() + "/linked"
	repo.Git("worktree", "add", linked)
	want := []string{"https://git.example/org/src.git", "git@git.example:fork/src", "ssh://git@git.example/src"}
	for location, want := range map[string][]string{
		repo.Work: want, "file://" + repo.Work: want, linked: want,
		repo.Work + "/dir": nil, "file://" + repo.Bare: nil, "https://git.example/org/src.git": nil, "": nil,
	} {
		if got := RemoteURLs(location); !slices.Equal(got, want) {
			t.Errorf("%q has the remotes %q", location, got)
		}
	}
}
