package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// downloadIntervals spares public servers, which limit their rate.
const downloadIntervals = 4

func digestOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// File returns a file that is served over HTTP. It must not be changed.
func (r *Remotes) File(ctx context.Context, url string) ([]byte, error) {
	r = r.via(use{place: url})
	found, err := r.get(ctx, "file "+url, func() fetcher {
		file := &download.File{Client: r.policy.Client(), URL: url, Limit: limit.FileBytes}
		return fetcher{intervals: downloadIntervals, fetch: func(ctx context.Context) (fetched, error) {
			content, err := file.Fetch(access.For(ctx, url))
			return fetched{content: content, digest: digestOf(content)}, err
		}}
	})
	return found.content, err
}

// Chart returns the archive of a chart in an HTTP repository or, under an
// oci:// URL, a registry. version is one version or a range; by default it is
// the newest. In a registry, name may end in :TAG, @DIGEST or both, and version
// may be a digest. The archive must not be changed.
func (r *Remotes) Chart(ctx context.Context, repository, name, version string) (_ []byte, err error) {
	var pin download.Pin
	if isRegistry(repository) {
		name, pin, err = download.SplitReference(name, version)
		if err != nil {
			return nil, err
		}
	}
	r = r.via(use{repository + " " + name, cmp.Or(pin.String(), version)})
	if err := r.policy.Check(repository); err != nil {
		return nil, err
	}
	if pin == (download.Pin{}) {
		pin.Tag, err = r.exact(ctx, repository, name, version)
		if err != nil {
			return nil, err
		}
	}
	found, err := r.get(ctx, "chart "+repository+" "+name+" "+pin.String(), func() fetcher { return r.chartFetcher(repository, name, pin) })
	return found.content, err
}

func (r *Remotes) exact(ctx context.Context, repository, name, version string) (string, error) {
	if versions.IsExact(version) {
		return version, nil
	}
	return r.newest(ctx, repository, name, version)
}

func (r *Remotes) chartFetcher(repository, name string, pin download.Pin) fetcher {
	// A tag such as latest is meant to move.
	fixed := pin.Digest != "" || !isRegistry(repository) || versions.IsExact(pin.Tag)
	wrap := func(content []byte, err error) (fetched, error) {
		return fetched{content: content, digest: digestOf(content), final: fixed, pinned: fixed}, err
	}
	return fetcher{
		intervals: downloadIntervals, immutable: pin.Digest != "",
		fetch: func(ctx context.Context) (fetched, error) { return wrap(r.archive(ctx, repository, name, pin)) },
		codec: &codec{
			write: func(chart fetched, w io.Writer) error {
				_, err := w.Write(chart.content)
				return err
			},
			read: func(from io.Reader) (fetched, error) { return wrap(io.ReadAll(from)) },
		},
	}
}

func isRegistry(repository string) bool { return strings.HasPrefix(repository, "oci://") }

func (r *Remotes) registry(repository, name string) download.Registry {
	return download.Registry{Client: r.policy.Client(), URL: strings.TrimSuffix(repository, "/") + "/" + name}
}

func (r *Remotes) archive(ctx context.Context, repository, name string, pin download.Pin) ([]byte, error) {
	if isRegistry(repository) {
		return r.registry(repository, name).Archive(ctx, pin)
	}
	// The index may list 1.2.3 as v1.2.3.
	version, err := r.newest(ctx, repository, name, pin.Tag)
	if err != nil {
		return nil, err
	}
	index, err := r.index(ctx, repository)
	if err != nil {
		return nil, err
	}
	return index.Archive(ctx, r.policy.Client(), repository, name, version)
}

func (r *Remotes) newest(ctx context.Context, repository, name, wanted string) (string, error) {
	listed, err := r.versions(ctx, repository, name)
	if err != nil {
		return "", err
	}
	version, err := versions.Newest(listed, wanted)
	switch {
	case len(listed) == 0:
		return "", errors.New("the repository has no such chart; check its name")
	case err == nil && version == "":
		newest, _ := versions.Newest(listed, ">=0.0.0-0") // that is a range
		if newest == "" {
			return "", errors.New("none of its tags is a version such as 1.2.3; check that it is a chart")
		}
		return "", fmt.Errorf("no version matches %q; the newest is %s", wanted, newest)
	}
	return version, err
}

func (r *Remotes) versions(ctx context.Context, repository, name string) ([]string, error) {
	if !isRegistry(repository) {
		index, err := r.index(ctx, repository)
		return index.Versions(name), err
	}
	registry := r.registry(repository, name)
	found, err := r.get(ctx, "tags "+registry.URL, func() fetcher {
		return fetcher{intervals: downloadIntervals, fetch: func(ctx context.Context) (fetched, error) {
			tags, err := registry.Versions(ctx)
			return fetched{versions: tags, digest: digestOf([]byte(strings.Join(tags, " ")))}, err
		}}
	})
	return found.versions, err
}

func (r *Remotes) index(ctx context.Context, repository string) (download.Index, error) {
	found, err := r.get(ctx, "index "+download.IndexURL(repository), func() fetcher {
		file := &download.File{Client: r.policy.Client(), URL: download.IndexURL(repository), Limit: limit.IndexBytes}
		var last fetched
		var broken error
		return fetcher{intervals: downloadIntervals, fetch: func(ctx context.Context) (fetched, error) {
			content, err := file.Fetch(access.For(ctx, repository))
			if err != nil && !errors.Is(err, download.ErrUnchanged) {
				return fetched{}, err
			}
			// Parsing a large index costs far more than fetching it.
			if digest := digestOf(content); err == nil && digest != last.digest {
				last.digest = digest
				last.index, broken = download.ParseIndex(content)
			}
			return last, broken
		}}
	})
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	return found.index, nil
}
