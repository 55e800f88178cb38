package tools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// fromRelease downloads a program of the official Kubernetes release to path,
// where it appears only once it matches the published checksum.
func (f fetcher) fromRelease(ctx context.Context, name, path string) error {
	url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", f.releaseURL, kubernetesVersion, runtime.GOOS, runtime.GOARCH, name)
	var published bytes.Buffer
	if err := download(ctx, url+".sha256", &published); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial, err := os.OpenFile(path+".partial", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	sum := sha256.New()
	if err := download(ctx, url, io.MultiWriter(partial, sum)); err != nil {
		return err
	}
	if got, want := hex.EncodeToString(sum.Sum(nil)), strings.TrimSpace(published.String()); got != want {
		return fmt.Errorf("%s has the checksum %s, but %.64q is published", url, got, want)
	}
	if err := partial.Close(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

func download(ctx context.Context, url string, w io.Writer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	_, err = io.Copy(w, resp.Body)
	return err
}
