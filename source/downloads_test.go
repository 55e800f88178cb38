package source

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const signature = "sv=2&sig=hunter2%2F%3D"

func packaged(t *testing.T) []byte {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, rendertest.Chart("app", "version: 1.0.0", nil))
	rendertest.Run(t, dir, "helm", "package", "app")
	archive, err := os.ReadFile(filepath.Join(dir, "app-1.0.0.tgz"))
	testenv.Check(t, err)
	return archive
}

func indexWith(address string) string {
	return fmt.Sprintf("apiVersion: v1\nentries: {app: [{name: app, version: 1.0.0, urls: [%q]}]}\n", address)
}

func TestAChartIsFetchedFromWhereHelmFetchesIt(t *testing.T) {
	archive := packaged(t)
	// In these, HOST stands for the server.
	for name, c := range map[string]struct{ repository, listed, want string }{
		"a relative URL":           {"/charts", "app.tgz", "/charts/app.tgz"},
		"a final slash":            {"/charts/", "../all/app.tgz", "/all/app.tgz"},
		"an escape":                {"/a%2Fb", "app.tgz", "/a%2Fb/app.tgz"},
		"a query":                  {"/charts?" + signature, "app.tgz", "/charts/app.tgz?" + signature},
		"a query after a slash":    {"/charts/?" + signature, "/app.tgz", "/app.tgz?" + signature},
		"a query and no path":      {"?" + signature, "app.tgz", "/app.tgz?" + signature},
		"a query and a whole URL":  {"/charts?" + signature, "HOST/app.tgz?own=1", "/app.tgz?own=1"},
		"an index that has moved":  {"/moved?" + signature, "app.tgz", "/moved/app.tgz?" + signature},
		"an archive that has, too": {"/charts", "app.moved", "/elsewhere/app.tgz?signed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, query, _ := strings.Cut(c.repository, "?")
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/moved/index.yaml":
					http.Redirect(w, r, "/elsewhere/index.yaml?"+r.URL.RawQuery, http.StatusFound)
				case path.Ext(r.URL.Path) == ".moved":
					http.Redirect(w, r, c.want, http.StatusFound)
				case path.Base(r.URL.Path) == "index.yaml" && r.URL.RawQuery == query:
					fmt.Fprint(w, indexWith(strings.Replace(c.listed, "HOST", "http://"+r.Host, 1)))
				case r.RequestURI == c.want:
					// Some servers say this of every file whose name ends in gz.
					w.Header().Set("Content-Encoding", "gzip")
					_, _ = w.Write(archive)
				default:
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			dir := t.TempDir()
			rendertest.Run(t, dir, "helm", "template", "app", "--repo", server.URL+c.repository)
			got, err := open(t, dir, Options{AllowedHosts: loopback}).Remotes().Chart(t.Context(), server.URL+c.repository, "app", "")
			if !bytes.Equal(got, archive) {
				t.Errorf("got %d bytes, and the error %v", len(got), err)
			}
		})
	}
}

func TestAServerMayCompressWhateverItIsAllowedTo(t *testing.T) {
	archive := packaged(t)
	served := map[string][]byte{"/index.yaml": []byte(indexWith("app.tgz")), "/app.tgz": archive}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body io.Writer = w
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			compressed := gzip.NewWriter(w)
			defer compressed.Close()
			body = compressed
		}
		_, _ = body.Write(served[r.URL.Path])
	}))
	defer server.Close()
	got, err := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes().Chart(t.Context(), server.URL, "app", "")
	if !bytes.Equal(got, archive) {
		t.Errorf("got %d bytes, and the error %v", len(got), err)
	}
}

func TestARegistryMayCallAChartsLayerCompressed(t *testing.T) {
	registry := rendertest.ServeCharts(t, true)
	registry.Publish("app", "1.0.0", nil)
	host := front(t, registry, func(w http.ResponseWriter, r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/blobs/") {
			w.Header().Set("Content-Encoding", "gzip")
		}
		return false
	})
	_, err := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes().Chart(t.Context(), "oci://"+host+"/charts", "app", "1.0.0")
	testenv.Check(t, err)
}

func TestARepositorysQueryStaysWithItsHost(t *testing.T) {
	archive := packaged(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testenv.Lacks(t, fmt.Sprint(r.RequestURI, r.Header), "hunter2")
		_, _ = w.Write(archive)
	}))
	defer other.Close()
	for _, listed := range []string{other.URL + "/app.tgz", strings.TrimPrefix(other.URL, "http:") + "/app.tgz", "redirected.tgz"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/index.yaml" {
				fmt.Fprint(w, indexWith(listed))
			} else {
				http.Redirect(w, r, other.URL+"/app.tgz", http.StatusFound)
			}
		}))
		_, err := open(t, t.TempDir(), Options{AllowedHosts: loopback}).Remotes().Chart(t.Context(), server.URL+"?"+signature, "app", "")
		server.Close()
		testenv.Check(t, err)
	}
}
