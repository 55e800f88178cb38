// Package rendertest gives tests charts, artifacts, their servers and encrypted
// files, made by the real helm, flux, cosign and sops programs.
package rendertest

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// Run runs one of the pinned programs in dir, and returns its output.
func Run(t testing.TB, dir, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(testenv.Tool(t, program), args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=/dev/null", "SOPS_DISABLE_VERSION_CHECK=1", "COSIGN_PASSWORD="}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return out
}

// Chart returns the files of a chart under dir, with the given Chart.yaml fields besides its name.
func Chart(dir, fields string, files map[string]string) map[string]string {
	chart := map[string]string{dir + "/Chart.yaml": "apiVersion: v2\nname: " + filepath.Base(dir) + "\n" + fields + "\n"}
	for name, content := range files {
		chart[dir+"/"+name] = content
	}
	return chart
}

// ChartServer is a chart repository or an OCI registry on loopback.
type ChartServer struct {
	// URL is what an App gives as helm.repo, and Host what an operator allows.
	URL, Host string
	Requests  atomic.Int64
	// Password, once set, is asked of every request.
	Password atomic.Pointer[string]

	t   testing.TB
	dir string
}

// ServeCharts starts a server that lasts until the test ends.
func ServeCharts(t testing.TB, oci bool) *ChartServer {
	s := &ChartServer{t: t, dir: t.TempDir()}
	handler := http.FileServer(http.Dir(s.dir))
	if oci {
		handler = registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if _, given, _ := r.BasicAuth(); s.Password.Load() != nil && given != *s.Password.Load() {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	s.Host = server.Listener.Addr().String()
	if oci {
		s.URL = "oci://" + s.Host + "/charts"
	}
	return s
}

// Publish adds a version of a chart.
func (s *ChartServer) Publish(name, version string, files map[string]string) {
	s.t.Helper()
	work := s.t.TempDir()
	gittest.WriteFiles(s.t, work, Chart(name, "version: "+version, files))
	Run(s.t, work, "helm", "package", name, "--destination", s.dir)
	if strings.HasPrefix(s.URL, "oci://") {
		Run(s.t, s.dir, "helm", "push", "--plain-http", name+"-"+version+".tgz", s.URL)
	} else {
		Run(s.t, s.dir, "helm", "repo", "index", ".")
	}
}
