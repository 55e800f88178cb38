package rendertest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Registry is an OCI registry on loopback, to which the real flux pushes.
type Registry struct {
	// Host has the port too.
	Host     string
	Requests atomic.Int64
	// Down makes every request fail.
	Down atomic.Bool
	// Password, once set, is asked of every request.
	Password atomic.Pointer[string]

	t       testing.TB
	storage string
}

// StartRegistry runs docker-registry until the test ends. It has no referrers API.
func StartRegistry(t testing.TB) *Registry {
	t.Helper()
	testenv.Runs(t, "docker-registry")
	program, err := exec.LookPath("docker-registry")
	testenv.Need(t, "docker-registry", err)
	// It listens on a socket, as it cannot be handed a free port. A test's own folder may be too long a path for one.
	dir, err := os.MkdirTemp("", "registry")
	testenv.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	const config = "version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {net: unix, addr: %q, relativeurls: true}\n"
	gittest.WriteFiles(t, dir, map[string]string{"config.yml": fmt.Sprintf(config, dir, socket)})
	child, err := proc.Start(exec.Command(program, "serve", filepath.Join(dir, "config.yml")))
	testenv.Check(t, err)
	t.Cleanup(child.Kill)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	testenv.Eventually(t, "docker-registry listens", func() bool {
		conn, err := dial(t.Context(), "", "")
		return err == nil && conn.Close() == nil
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "registry"})
	proxy.Transport = &http.Transport{DialContext: dial}
	r := ServeRegistry(t, proxy)
	r.storage = dir
	return r
}

// ServeRegistry serves another implementation of a registry until the test ends.
func ServeRegistry(t testing.TB, handler http.Handler) *Registry {
	r := &Registry{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.Requests.Add(1)
		_, given, _ := request.BasicAuth()
		switch password := r.Password.Load(); {
		case r.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case password != nil && given != *password:
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// URL is that of a repository.
func (r *Registry) URL(repository string) string { return "oci://" + r.Host + "/" + repository }

// Push stores files under a tag with flux push artifact, and returns the digest.
func (r *Registry) Push(repository, tag string, files map[string]string) string {
	r.t.Helper()
	dir := r.t.TempDir()
	gittest.WriteFiles(r.t, dir, files)
	out := Run(r.t, dir, "flux", "push", "artifact", r.URL(repository)+":"+tag, "--path=.", "--source=test", "--revision="+tag, "--output=json")
	var pushed struct{ Digest string }
	testenv.Check(r.t, json.Unmarshal(out, &pushed))
	return pushed.Digest
}

// Manifest returns the one that has a tag or digest, and its media type.
func (r *Registry) Manifest(repository, reference string) (content []byte, mediaType string) {
	r.t.Helper()
	header := http.Header{"Accept": {ocispec.MediaTypeImageManifest, ocispec.MediaTypeImageIndex}}
	content, header = r.request(http.MethodGet, repository+"/manifests/"+reference, header, nil)
	return content, header.Get("Content-Type")
}

// Tag gives another tag to the manifest that has a tag or digest.
func (r *Registry) Tag(repository, reference, tag string) {
	r.t.Helper()
	content, mediaType := r.Manifest(repository, reference)
	r.request(http.MethodPut, repository+"/manifests/"+tag, http.Header{"Content-Type": {mediaType}}, content)
}

func (r *Registry) request(method, path string, header http.Header, body []byte) ([]byte, http.Header) {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://"+r.Host+"/v2/"+path, bytes.NewReader(body))
	testenv.Check(r.t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	testenv.Check(r.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	testenv.Check(r.t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		r.t.Fatalf("%s %s: %s: %s", method, path, response.Status, content)
	}
	return content, response.Header
}

// Tamper changes a manifest or a layer in the storage of docker-registry, which goes on serving it under its digest.
func (r *Registry) Tamper(digest string, change func([]byte) []byte) {
	r.t.Helper()
	digits := strings.TrimPrefix(digest, "sha256:")
	file := filepath.Join(r.storage, "docker/registry/v2/blobs/sha256", digits[:2], digits, "data")
	content, err := os.ReadFile(file)
	testenv.Check(r.t, err)
	testenv.Check(r.t, os.WriteFile(file, change(content), 0o600))
}
