package source

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func as(t *testing.T, url, password string) context.Context {
	return access.WithLogin(t.Context(), access.Login{URL: url, Username: "tenant", Password: password})
}

// guarded serves a repository to those who give the password hunter2 or that bearer token, and echoes what others give.
func guarded(repo *gittest.Repo) http.Handler {
	backend := repo.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if password != "hunter2" && r.Header.Get("Authorization") != "Bearer hunter2" {
			http.Error(w, "not "+password+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

func TestALoginReplacesTheOperatorsCredentialAndGoesOnPolling(t *testing.T) {
	repo := gittest.New(t, "base")
	repo.Push(files{"a": "one"})
	server := httptest.NewServer(guarded(repo))
	defer server.Close()
	url := server.URL + "/base.git"
	_, err := open(t, t.TempDir(), Options{}).Remotes().Repository(as(t, url, "hunter2"), url, "")
	testenv.Fails(t, err, "may not reach")

	remotes := open(t, t.TempDir(), Options{Interval: 20 * time.Millisecond, Credentials: []Credential{withToken(t, url, "operator")}}).Remotes()
	var changes atomic.Int32
	defer remotes.Follow(func() { changes.Add(1) }).Stop()
	_, err = remotes.Repository(as(t, url, "hunter2"), url, "")
	testenv.Check(t, err)
	repo.Push(files{"a": "two"})
	testenv.Eventually(t, "the change is announced", func() bool { return changes.Load() == 1 })
	for _, ctx := range []context.Context{as(t, url, "hunter2"), access.WithLogin(t.Context(), access.Login{URL: server.URL, BearerToken: "hunter2"})} {
		snapshot, err := remotes.Repository(ctx, url, "")
		testenv.Check(t, err)
		wantFile(t, snapshot, "a", "two")
	}
	_, err = remotes.Repository(t.Context(), url, "")
	testenv.Fails(t, err, "authentication required")
	_, err = remotes.Repository(as(t, url, "wrong-one"), url, "")
	testenv.Fails(t, err, "not *** Basic ***", "does not accept the login")
	_, err = remotes.Repository(as(t, strings.Replace(url, "http:", "https:", 1), "hunter2"), url, "")
	testenv.Fails(t, err, "authentication required")
}

func TestALoginBringsItsCAAndServesItsSubmodules(t *testing.T) {
	inner, outer := gittest.New(t, "inner"), gittest.New(t, "outer")
	inner.Push(files{"a": "inner"})
	outer.Git("submodule", "add", inner.Serve().URL, "inner")
	outer.Git("config", "--file", ".gitmodules", "submodule.inner.url", "../inner.git")
	outer.Push(nil)
	mux := http.NewServeMux()
	mux.Handle("/inner.git/", guarded(inner))
	mux.Handle("/outer.git/", guarded(outer))
	server := httptest.NewTLSServer(mux)
	defer server.Close()
	url := server.URL + "/outer.git"
	remotes := open(t, t.TempDir(), Options{Credentials: []Credential{withToken(t, server.URL, "hunter2")}}).Remotes()
	with := func(password, ca string) (*Snapshot, error) {
		return remotes.Repository(access.WithLogin(t.Context(), access.Login{URL: url, Password: password, CA: ca}), url, "")
	}
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	snapshot, err := with("hunter2", ca)
	testenv.Check(t, err)
	wantFile(t, snapshot, "inner/a", "inner")
	_, err = with("hunter2", "")
	testenv.Fails(t, err, "unknown authority", "the login's Secret")
	_, err = with("hunter2", "junk")
	testenv.Fails(t, err, "holds no certificate")
	_, err = with("", ca)
	testenv.Fails(t, err, "authentication required")
}

func TestALoginSignsInOverSSHWithItsOwnKeyAlone(t *testing.T) {
	repo := gittest.New(t, "base")
	repo.Push(files{"a": "1"})
	url, home := repo.ServeSSH()
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(home, name))
		testenv.Check(t, err)
		return string(content)
	}
	key, known := read(".ssh/id_ed25519"), read(".ssh/known_hosts")
	raw, err := ssh.ParseRawPrivateKey([]byte(key))
	testenv.Check(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(raw, "", []byte("hunter2"))
	testenv.Check(t, err)
	locked := string(pem.EncodeToMemory(block))
	operator := Credential{URL: url, Auth: Auth{SSHKeyFile: home + "/.ssh/id_ed25519", KnownHostsFile: home + "/.ssh/known_hosts"}}
	remotes := open(t, t.TempDir(), Options{Credentials: []Credential{operator}}).Remotes()
	for login, want := range map[access.Login]string{
		{SSHKey: key}: "",
		{SSHKey: locked, Password: "hunter2", KnownHosts: known}: "",
		{SSHKey: locked, Password: "wrong"}:                      "has a passphrase",
		{SSHKey: read("host_key")}:                               "does not accept the login",
		{SSHKey: "junk"}:                                         "is not a private key",
		{KnownHosts: known}:                                      "has no SSH key",
		{SSHKey: key, KnownHosts: "# none"}:                      "key is unknown",
		{SSHKey: key, KnownHosts: "junk"}:                        "cannot be parsed",
	} {
		login.URL = url
		_, err := remotes.Repository(access.WithLogin(t.Context(), login), url, "")
		if want == "" {
			testenv.Check(t, err)
		} else {
			testenv.Fails(t, err, want)
		}
	}
}

func TestWhatALoginHasFetchedIsKeptFromOthersOnDiskToo(t *testing.T) {
	for _, oci := range []bool{false, true} {
		server := rendertest.ServeCharts(t, oci)
		server.Publish("app", "1.0.0", nil)
		server.Password.Store(new("hunter2"))
		var down atomic.Bool
		url := strings.Replace(server.URL, server.Host, front(t, server, func(w http.ResponseWriter, _ *http.Request) bool {
			if down.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			return down.Load()
		}), 1)
		dir, options := t.TempDir(), Options{PinnedDir: t.TempDir(), AllowedHosts: loopback}
		for _, refusal := range []string{"401", "503"} {
			remotes := open(t, dir, options).Remotes()
			_, err := remotes.Chart(as(t, url, "hunter2"), url, "app", "1.0.0")
			testenv.Check(t, err)
			for _, other := range []context.Context{t.Context(), as(t, url, "another")} {
				_, err = remotes.Chart(other, url, "app", "1.0.0")
				testenv.Fails(t, err, refusal)
			}
			down.Store(true)
		}
	}
}

func TestALoginGoesToItsRegistrysTokenServiceAndNowhereElse(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	registry.Publish("app", "1.0.0", nil)
	var atService, elsewhere passwords
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if password := atService.note(r); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"errors": [{"code": "DENIED", "message": "not %s"}]}`, password)
			return
		}
		fmt.Fprint(w, `{"token": "granted"}`)
	}))
	defer service.Close()
	store := front(t, registry, func(_ http.ResponseWriter, r *http.Request) bool {
		elsewhere.note(r)
		return false
	})
	url := "oci://" + front(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") == "Bearer granted" {
			http.Redirect(w, r, "http://"+store+r.URL.Path, http.StatusTemporaryRedirect)
			return true
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="registry"`, service.URL))
		w.WriteHeader(http.StatusUnauthorized)
		return true
	}) + "/charts"
	remotes := open(t, t.TempDir(), Options{AllowedHosts: loopback, Credentials: []Credential{withToken(t, service.URL, "operator")}}).Remotes()
	_, err := remotes.Chart(as(t, url, "hunter2"), url, "app", "^1")
	testenv.Check(t, err)
	atService.only(t, "the token service", "hunter2")
	elsewhere.only(t, "the target of a redirect", "")
	_, err = remotes.Chart(access.WithLogin(t.Context(), access.Login{URL: url, BearerToken: "granted"}), url, "app", "^1")
	testenv.Check(t, err)
	atService.only(t, "a login that has a token", "")
	_, err = remotes.Chart(as(t, url, "wrong-one"), url, "app", "^1")
	testenv.Fails(t, err, "not ***")
}

func TestALoginIsNotSentToAMirrorOrForAPullRequest(t *testing.T) {
	charts, src := rendertest.ServeCharts(t, false), gittest.New(t, "src")
	charts.Publish("app", "1.0.0", nil)
	var sent passwords
	url := "http://" + front(t, charts, func(_ http.ResponseWriter, r *http.Request) bool {
		sent.note(r)
		return false
	})
	fetch := func(ctx context.Context, remotes *Remotes, repository, what, want string) {
		t.Helper()
		_, err := remotes.Chart(ctx, repository, "app", "1.0.0")
		testenv.Check(t, err)
		sent.only(t, what, want)
	}
	src.Push(files{"a": "1"})
	src.Git("push", "origin", "HEAD:refs/pull/1/head")
	s := open(t, src.Serve().URL, Options{Credentials: []Credential{withToken(t, url, "operator")}, Mirrors: []Mirror{{From: url + "/original", To: url}}})
	base := take(t, s)
	proposed := propose(t, base, base.Revision()).Remotes
	fetch(as(t, url, "hunter2"), s.Remotes(), url+"/original", "a mirror on the login's host", "operator")
	fetch(as(t, url, "hunter2"), proposed, url, "a pull request", "")
	fetch(as(t, url, "hunter2"), s.Remotes(), url, "the source", "hunter2")

	charts.Password.Store(new("hunter2"))
	proposed = propose(t, base, base.Revision()).Remotes
	fetch(as(t, url, "hunter2"), proposed, url, "a pull request for what the source has", "")
	for _, other := range []context.Context{t.Context(), as(t, url, "another")} {
		_, err := proposed.Chart(other, url, "app", "1.0.0")
		testenv.Fails(t, err, "401")
		sent.only(t, "a pull request that changes the login", "")
	}
}
