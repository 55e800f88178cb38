package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func releaseServer(t *testing.T, served, published string) fetcher {
	t.Helper()
	path := fmt.Sprintf("/v%s/bin/%s/%s/kube-apiserver", kubernetesVersion, runtime.GOOS, runtime.GOARCH)
	mux := http.NewServeMux()
	mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, served) })
	mux.HandleFunc(path+".sha256", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "%x\n", sha256.Sum256([]byte(published)))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return fetcher{dir: t.TempDir(), releaseURL: server.URL}
}

func TestReleaseIsInstalledWhenItsChecksumMatches(t *testing.T) {
	f := releaseServer(t, "program", "program")
	path, err := f.fetch(t.Context(), "kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != "program" {
		t.Errorf("installed %q", got)
	}
	if found, ok := f.installed("kube-apiserver"); !ok || found != path {
		t.Errorf("installed() = %q, %v", found, ok)
	}
}

func TestBadDownloadsInstallNothing(t *testing.T) {
	f := releaseServer(t, "tampered", "program")
	for name, want := range map[string]string{"kube-apiserver": "checksum", "kubectl": "404", "kustomize": "micromamba"} {
		if _, err := f.fetch(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one about %s", name, err, want)
		}
		if _, ok := f.installed(name); ok {
			t.Errorf("%s was installed", name)
		}
	}
}

func TestWaitingForAnotherFetchEndsWithTheContext(t *testing.T) {
	f := releaseServer(t, "program", "program")
	other := flock.New(filepath.Join(f.dir, "lock"))
	if err := other.Lock(); err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := f.fetch(ctx, "kube-apiserver"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the error is %v", err)
	}
}
