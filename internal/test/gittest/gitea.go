package gittest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Gitea is a real Gitea on loopback, over HTTPS, as one of its users sees it.
// The first is called team.
type Gitea struct {
	URL, CAFile, User, Token, Password string

	t      testing.TB
	dir    string
	client *http.Client
}

const giteaSettings = `WORK_PATH = %[1]s
[server]
PROTOCOL = https
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = https://127.0.0.1:%[2]d/
LOCAL_ROOT_URL = https://127.0.0.1:%[2]d/
CERT_FILE = %[1]s/tls.crt
KEY_FILE = %[1]s/tls.key
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[indexer]
ISSUE_INDEXER_TYPE = db
[actions]
ENABLED = false
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = error
`

// StartGitea runs one until the test ends. Settings are further lines of its app.ini.
func StartGitea(t testing.TB, settings ...string) *Gitea {
	t.Helper()
	// Gitea refuses to be root, and another user cannot enter the test's own folder.
	dir, err := os.MkdirTemp("", "trimtab-gitea-")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testenv.Check(t, err)
	port := listener.Addr().(*net.TCPAddr).Port
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	testenv.Check(t, err)
	program, err := os.ReadFile(testenv.Tool(t, "gitea"))
	testenv.Check(t, err)
	WriteFiles(t, dir, map[string]string{"gitea": string(program), "tls.crt": string(certificate), "tls.key": string(key), "app.ini": fmt.Sprintf(giteaSettings, dir, port) + strings.Join(settings, "\n")})
	for name, mode := range map[string]os.FileMode{".": 0o777, "gitea": 0o755, "app.ini": 0o666} {
		testenv.Check(t, os.Chmod(filepath.Join(dir, name), mode))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	g := &Gitea{
		URL: fmt.Sprintf("https://127.0.0.1:%d", port), CAFile: filepath.Join(dir, "tls.crt"), User: "team", Password: "a-test-password", t: t, dir: dir,
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}
	g.admin("migrate")
	g.createUser()
	testenv.Check(t, listener.Close())
	server, err := proc.Start(g.command("web"))
	testenv.Check(t, err)
	t.Cleanup(server.Kill)
	testenv.Eventually(t, "Gitea answers", func() bool { return g.try(http.MethodGet, "/version", nil, nil) == nil })
	g.Token = g.NewToken("all")
	return g
}

// NewUser adds a user, and returns the same Gitea as that user sees it.
func (g *Gitea) NewUser(name string) *Gitea {
	g.t.Helper()
	user := *g
	user.User = name
	user.createUser()
	user.Token = user.NewToken("all")
	return &user
}

func (g *Gitea) createUser() {
	g.t.Helper()
	g.admin("admin", "user", "create", "--username="+g.User, "--email="+g.User+"@example.com", "--must-change-password=false", "--password="+g.Password)
}

// For returns the same Gitea for use in a subtest.
func (g *Gitea) For(t testing.TB) *Gitea {
	sub := *g
	sub.t = t
	return &sub
}

// Transport trusts Gitea's certificate.
func (g *Gitea) Transport() http.RoundTripper { return g.client.Transport }

func (g *Gitea) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(g.dir, "gitea"), append(args, "--config", filepath.Join(g.dir, "app.ini"))...)
	// Each push starts the program again for every hook, which is quicker with less garbage collection.
	cmd.Dir = g.dir
	cmd.Env = []string{"GOGC=400", "HOME=" + g.dir, "PATH=" + filepath.Dir(program) + ":/usr/bin:/bin"}
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (g *Gitea) admin(args ...string) {
	g.t.Helper()
	out, err := g.command(args...).CombinedOutput()
	if err != nil {
		g.t.Fatalf("gitea %s: %v\n%s", args, err, out)
	}
}

// NewToken makes a token with the given scopes, separated by commas.
func (g *Gitea) NewToken(scopes string) string {
	g.t.Helper()
	var token struct{ SHA1 string }
	byPassword := *g // a token cannot make tokens
	byPassword.Token = ""
	byPassword.API(http.MethodPost, "/users/"+g.User+"/tokens", map[string]any{"name": rand.Text(), "scopes": strings.Split(scopes, ",")}, &token)
	return token.SHA1
}

// API calls the REST API, and decodes the answer into result unless that is nil.
func (g *Gitea) API(method, path string, body map[string]any, result any) {
	g.t.Helper()
	testenv.Check(g.t, g.try(method, path, body, result))
}

func (g *Gitea) try(method, path string, body map[string]any, result any) error {
	encoded, _ := json.Marshal(body)
	request, err := http.NewRequest(method, g.URL+"/api/v1"+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}}
	request.SetBasicAuth(g.User, cmp.Or(g.Token, g.Password))
	response, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, answer)
	}
	if err != nil || result == nil {
		return err
	}
	if raw, ok := result.(*bytes.Buffer); ok {
		_, err = raw.Write(answer)
		return err
	}
	return json.Unmarshal(answer, result)
}

// NewRepo makes a private repository, and returns it with its URL.
func (g *Gitea) NewRepo(name string) (*Repo, string) {
	g.t.Helper()
	g.API(http.MethodPost, "/user/repos", map[string]any{"name": name, "private": true, "default_branch": "main"}, nil)
	r := New(g.t, name)
	url := g.URL + "/" + g.User + "/" + name + ".git"
	r.Git("remote", "set-url", "origin", g.Remote(g.User+"/"+name))
	r.Git("config", "http.sslCAInfo", g.CAFile)
	r.Bare = filepath.Join(g.dir, "data", "gitea-repositories", g.User, name+".git")
	return r, url
}

// Remote is the URL through which this user pushes to repo, which is owner/name.
func (g *Gitea) Remote(repo string) string {
	return strings.Replace(g.URL, "://", "://"+g.User+":"+g.Token+"@", 1) + "/" + repo + ".git"
}
