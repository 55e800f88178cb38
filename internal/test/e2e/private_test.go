package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestRealGiteaOverHTTPS(t *testing.T) {
	e := setUp(t)
	gitea := gittest.StartGitea(t)
	repo, url := gitea.NewRepo("src")
	r := &remote{Repo: repo, env: e}
	r.push(files{"a.yaml": configMap("a", "one")})
	readOnly := gitea.NewToken("read:repository")
	e.place(files{"token": "wrong-token", "password": gitea.Password, "hook": "hook-secret"})
	e.configure(gitSource(url, "auth: {tokenFile: token}", ""))
	e.contains(e.exits(1, "render"), "certificate signed by unknown authority", "auth.caFile")

	auth := "interval: 0s, auth: {tokenFile: token, caFile: " + gitea.CAFile + "}"
	e.configure(gitSource(url, auth, "webhookSecretFile: hook"), "server: {address: '127.0.0.1:0'}")
	daemon := e.daemon()
	e.logs(daemon, "the token or password is missing, wrong or expired")
	e.place(files{"token": readOnly + "\n"})
	e.becomes("ConfigMap/a", ".data.k", "one")
	e.logs(daemon, "status cannot be committed")

	e.configure(gitSource(url, auth, "webhookSecretFile: hook, status: {auth: {username: team, passwordFile: password}}"), "server: {address: '127.0.0.1:0'}")
	r.reports("src", "Synced")
	gitea.API(http.MethodPost, "/repos/team/src/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push"},
		"config": files{"url": e.address(daemon, "hooks") + "/hooks/src", "content_type": "json", "secret": "hook-secret"},
	}, nil)
	r.reports("src", "Synced", r.push(files{"a.yaml": configMap("a", "two")}))
	testenv.Lacks(t, daemon.log()+e.ok("list", "-o", "json")+e.ok("config", "print"), "wrong-token", readOnly, gitea.Password, "hook-secret")
}

func TestRealSSHWithAKeyFileAnAgentOrTheUsersOwn(t *testing.T) {
	e := setUp(t)
	r := &remote{Repo: gittest.New(t, "src"), env: e}
	r.push(files{"a.yaml": configMap("a", "one")})
	url, home := r.ServeSSH()
	_, otherHome := r.ServeSSH()
	read := func(home, name string) string {
		content, err := os.ReadFile(filepath.Join(home, ".ssh", name))
		e.check(err)
		return string(content)
	}
	key, otherKey, known := read(home, "id_ed25519"), read(otherHome, "id_ed25519"), read(home, "known_hosts")
	host, _, _ := strings.Cut(known, " ")
	_, otherHostKey, _ := strings.Cut(read(otherHome, "known_hosts"), " ")

	keyring := agent.NewKeyring()
	parsed, err := ssh.ParseRawPrivateKey([]byte(key))
	e.check(errors.Join(err, keyring.Add(agent.AddedKey{PrivateKey: parsed})))
	listener, err := net.Listen("unix", fmt.Sprintf("%s/%s.agent", scratch, e.id))
	e.check(err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = agent.ServeAgent(keyring, conn) // it ends when trimtab hangs up
		}
	}()
	withAgent := func(args ...string) {
		cmd := e.command(args...)
		cmd.Env = append(cmd.Env, "SSH_AUTH_SOCK="+listener.Addr().String())
		out, _ := cmd.CombinedOutput()
		e.contains(string(out), "k: one")
	}
	gittest.WriteFiles(t, e.home, files{".ssh/known_hosts": known})
	withAgent("render", url)
	e.place(files{"known_hosts": known})
	e.configure(gitSource(url, "auth: {sshAgent: true, knownHostsFile: known_hosts}", ""))
	withAgent("render")

	e.place(files{"key": otherKey, "known_hosts": host + " " + otherHostKey})
	e.configure(gitSource(url, "auth: {sshKeyFile: key, knownHostsFile: known_hosts}", ""))
	daemon := e.daemon()
	e.logs(daemon, "the server's host key is not the one in known_hosts")
	e.place(files{"known_hosts": known})
	e.logs(daemon, "the server does not accept the SSH key")
	e.place(files{"key": strings.ReplaceAll(key, "\n", "\r\n")})
	r.reports("src", "Synced")
	testenv.Lacks(t, daemon.log(), strings.Split(key, "\n")[3], strings.Split(otherKey, "\n")[3])
}

func TestAGitHubAppsTokenIsRenewedAndGoesThroughTheProxy(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	r.push(files{"a.yaml": configMap("a", "")})
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	e.check(err)
	var issued, proxied atomic.Int32
	forge := http.NewServeMux()
	forge.HandleFunc("POST /api/v3/app/installations/7/access_tokens", func(w http.ResponseWriter, request *http.Request) {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "), &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil })
		if err != nil || claims.Issuer != "42" {
			http.Error(w, "{}", http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusCreated)
		// The first is about to expire.
		n := issued.Add(1)
		fmt.Fprintf(w, `{"token": "ghs_%d", "expires_at": %q}`, n, time.Now().Add(time.Duration(n-1)*time.Hour).Format(time.RFC3339))
	})
	forge.HandleFunc("/", func(w http.ResponseWriter, request *http.Request) {
		if user, token, _ := request.BasicAuth(); user != "x-access-token" || !strings.HasPrefix(token, "ghs_") {
			http.Error(w, "", http.StatusUnauthorized)
			return
		}
		r.ServeHTTP(w, request)
	})
	server := httptest.NewServer(forge)
	defer server.Close()
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) { proxied.Add(1) }})
	defer proxy.Close()

	e.place(files{"app.pem": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))})
	configure := func(appID int) {
		e.configure(gitSource(server.URL+"/src.git", fmt.Sprintf("auth: {proxy: %q, githubApp: {appID: %d, installationID: 7, privateKeyFile: app.pem, apiURL: %q}}", proxy.URL, appID, server.URL+"/api/v3"), ""))
	}
	configure(42)
	e.contains(e.ok("render"), "name: a")
	if issued.Load() != 2 || proxied.Load() != 4 {
		t.Errorf("%d tokens were issued and %d requests proxied, want 2 and 4", issued.Load(), proxied.Load())
	}
	configure(43)
	e.contains(e.exits(1, "render"), "the GitHub App", "401")
}

func TestAnUnsignedCommitIsRefusedAndTheLastGoodOneStays(t *testing.T) {
	e := setUp(t)
	r := e.remote()
	e.place(files{"signers": r.SignWithSSH()})
	good := r.push(files{"a.yaml": configMap("a", "good"), "b.yaml": stay})
	e.configure(gitSource(r.URL, "signingKeyFiles: [signers]", ""))
	daemon := e.daemon()
	e.reaches("src", "Synced", good)

	r.Git("config", "commit.gpgSign", "false")
	r.reports("_source", r.push(files{"a.yaml": configMap("a", "bad"), "b.yaml": remove}), "it is not signed")
	e.contains(e.exits(1, "apply"), "it is not signed")
	e.stop(daemon)
	e.patch("ConfigMap/a", "kubectl-edit", `{"data": {"k": "edited"}}`)
	e.daemon()
	e.becomes("ConfigMap/a", ".data.k", "good")
	e.exist("ConfigMap/stay")

	r.Git("config", "commit.gpgSign", "true")
	e.reaches("src", "Synced", r.push(files{"a.yaml": configMap("a", "better")}))
}
