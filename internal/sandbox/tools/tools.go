// Package tools finds or fetches the outside programs that the sandbox and
// the tests run. trimtab itself needs none of them.
package tools

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// dirVariable names the environment variable that sets the tools folder.
const dirVariable = "TRIMTAB_TOOLS"

const kubernetesVersion = "1.34.3"

type program struct {
	condaPackage, version string
	inKubernetesRelease   bool
}

var programs = map[string]program{
	"kube-apiserver":          {"kubernetes-server", kubernetesVersion, true},
	"kube-controller-manager": {"kubernetes-server", kubernetesVersion, true},
	"kube-scheduler":          {"kubernetes-server", kubernetesVersion, true},
	"kubelet":                 {"kubernetes-server", kubernetesVersion, true},
	"kubectl":                 {"kubernetes-client", kubernetesVersion, true},
	"kustomize":               {"kustomize", "5.8.1", false},
	"gitea":                   {"gitea", "1.25.5", false},
	"flux":                    {"flux", "2.8.8", false},
	"cosign":                  {"cosign", "3.0.4", false},
	"helm":                    {"kubernetes-helm", "4.2.0", false},
	"sops":                    {"go-sops", "3.13.1", false},
	"golangci-lint":           {"golangci-lint", "2.12.2", false},
}

// Find returns the path of a program: the copy in the tools folder, else the
// one on PATH, else one that it fetches into the tools folder.
func Find(ctx context.Context, name string) (string, error) {
	f, err := newFetcher()
	if err != nil {
		return "", err
	}
	if path, ok := f.installed(name); ok {
		return path, nil
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	return f.fetch(ctx, name)
}

// Pinned is Find for a program whose version matters: it takes the one on PATH
// only where the pinned version cannot be fetched.
func Pinned(ctx context.Context, name string) (string, error) {
	f, err := newFetcher()
	if err != nil {
		return "", err
	}
	path, err := f.fetch(ctx, name)
	if other, lookErr := exec.LookPath(name); err != nil && lookErr == nil {
		return other, nil
	}
	return path, err
}

type fetcher struct {
	dir        string
	conda      string // empty where no conda client is installed
	releaseURL string
}

func newFetcher() (fetcher, error) {
	f := fetcher{dir: os.Getenv(dirVariable), releaseURL: "https://dl.k8s.io/release"}
	if f.dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return f, fmt.Errorf("no folder for tools: %w; set %s", err, dirVariable)
		}
		f.dir = filepath.Join(cache, "trimtab-tools")
	}
	for _, client := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(client); err == nil {
			f.conda = path
			break
		}
	}
	var err error
	f.dir, err = filepath.Abs(f.dir)
	return f, err
}

func (f fetcher) prefix(name string) string {
	p := programs[name]
	return filepath.Join(f.dir, p.condaPackage+"-"+p.version)
}

func (f fetcher) installed(name string) (string, bool) {
	path, err := exec.LookPath(filepath.Join(f.prefix(name), "bin", name))
	return path, err == nil
}

func (f fetcher) fetch(ctx context.Context, name string) (string, error) {
	p, known := programs[name]
	if !known {
		return "", fmt.Errorf("%s cannot be fetched; the programs that can are %s", name, strings.Join(slices.Sorted(maps.Keys(programs)), ", "))
	}
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side and may want the same program.
	lock := flock.New(filepath.Join(f.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if path, ok := f.installed(name); ok {
		return path, nil
	}

	slog.Info("fetching", "program", name, "version", p.version, "into", f.dir)
	path := filepath.Join(f.prefix(name), "bin", name)
	var err error
	switch {
	case f.conda != "":
		err = f.fromConda(ctx, name)
	case p.inKubernetesRelease:
		err = f.fromRelease(ctx, name, path)
	default:
		err = errors.New("micromamba, mamba or conda is needed")
	}
	if err != nil {
		return "", fmt.Errorf("fetching %s %s: %w; or install it yourself and put it on PATH", name, p.version, err)
	}
	return path, nil
}

func (f fetcher) fromConda(ctx context.Context, name string) error {
	p := programs[name]
	// A conda client refuses a prefix that an interrupted install left behind.
	if err := os.RemoveAll(f.prefix(name)); err != nil {
		return err
	}
	out, err := exec.CommandContext(ctx, f.conda, "create", "--yes", "--quiet", "--prefix", f.prefix(name),
		"--override-channels", "--channel", "conda-forge", p.condaPackage+"="+p.version).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(f.conda), err, out)
	}
	return nil
}
