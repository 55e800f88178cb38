package source

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func withToken(t *testing.T, url, token string) Credential {
	file := filepath.Join(t.TempDir(), "token")
	testenv.Check(t, os.WriteFile(file, []byte(token), 0o600))
	return Credential{URL: url, Auth: Auth{TokenFile: file}}
}

// passwords notes those that a server has been sent.
type passwords struct {
	mu   sync.Mutex
	seen map[string]bool
}

func (p *passwords) note(r *http.Request) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, password, given := r.BasicAuth()
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	if given {
		p.seen[password] = true
	}
	return password
}

// only wants no other password than one to have been sent since the last call, or with "" none.
func (p *passwords) only(t *testing.T, what, want string) {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	sent := p.seen[want]
	delete(p.seen, want)
	if len(p.seen) > 0 || !sent && want != "" {
		t.Errorf("for %s, %q was sent: %t; and besides: %v", what, want, sent, p.seen)
	}
	p.seen = nil
}

func TestEachPathOfABearerRegistryGetsItsOwnCredential(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	for _, team := range []string{"a", "b"} {
		registry.URL = "oci://" + registry.Host + "/" + team
		registry.Publish("app", "1.0.0", nil)
	}
	var sent passwords
	host := front(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		password := sent.note(r)
		if r.URL.Path == "/token" {
			fmt.Fprintf(w, `{"token": "for-%s"}`, password)
			return true
		}
		team, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/")
		if r.Header.Get("Authorization") == "Bearer for-"+team {
			return false
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="registry",scope="repository:%s/app:pull"`, r.Host, team))
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	url := "oci://" + host + "/"
	remotes := open(t, t.TempDir(), Options{Credentials: []Credential{withToken(t, url+"a", "a"), withToken(t, url+"b", "b")}}).Remotes()
	for _, team := range []string{"b", "a"} {
		_, err := remotes.Chart(t.Context(), url+team, "app", "^1")
		testenv.Check(t, err)
		sent.only(t, team, team)
	}
	_, err := remotes.Chart(t.Context(), url+"c", "app", "1.0.0")
	testenv.Fails(t, err, "401")
	sent.only(t, "a third team", "")
}

func TestARepositoryGetsItsOwnCredentialHoweverItIsSpelled(t *testing.T) {
	repo := gittest.New(t, "base")
	repo.Push(files{"a": "1"})
	var sent passwords
	backend := repo.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.note(r)
		r.URL.Path = map[string]string{http.MethodGet: "/base.git/info/refs", http.MethodPost: "/base.git/git-upload-pack"}[r.Method]
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	credentials := []Credential{
		withToken(t, server.URL+"/other", "other"), withToken(t, server.URL+"/org/base", "base"), withToken(t, server.URL+"/org/more.git/", "more"),
	}
	for _, c := range []struct {
		path, want string
		more       []Credential
	}{
		{"/org/base.git", "base", nil},
		{"/org/more", "more", nil},
		{"/Org/Base", "base", nil},
		{"/other/../org/base", "base", nil},
		{"/other/deep/repo.git", "other", nil},
		{"/org/base-two", "", nil},
		{"/org/base-two", "host", []Credential{withToken(t, server.URL, "host")}},
		{"/org/base.git", "exact", []Credential{withToken(t, server.URL+"/org/base.git", "exact")}},
	} {
		remotes := open(t, t.TempDir(), Options{Credentials: append(credentials, c.more...)}).Remotes()
		_, err := remotes.Repository(t.Context(), server.URL+c.path, "")
		testenv.Check(t, err)
		sent.only(t, c.path, c.want)
	}
}

func TestAnArchiveOutsideItsRepositorysPathGetsThatRepositorysCredential(t *testing.T) {
	var sent passwords
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.note(r)
		fmt.Fprint(w, "{apiVersion: v1, entries: {app: [{version: 1.0.0, urls: [/downloads/app.tgz]}]}}")
	}))
	defer server.Close()
	remotes := open(t, t.TempDir(), Options{Credentials: []Credential{withToken(t, server.URL+"/a", "a"), withToken(t, server.URL+"/b", "b")}}).Remotes()
	_, err := remotes.Chart(t.Context(), server.URL+"/b", "app", "")
	testenv.Check(t, err)
	sent.only(t, "the second repository", "b")
}
