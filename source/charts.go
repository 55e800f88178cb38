package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/mirror"
	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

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
	login := access.LoginOf(ctx)
	r = r.via(use{chartURL(repository, name), cmp.Or(pin.String(), version), login.Digest()})
	c := chart{repository: route{remotes: r, url: repository, login: login}, name: name, indexed: !isRegistry(repository)}
	if to, renamed, mirrored := mirror.Rules(r.options.Mirrors).Chart(repository, name); mirrored {
		c.repository = route{remotes: r, url: to, mirrored: true}
		c.name = renamed
	}
	archive, err := c.get(ctx, pin, version)
	return archive, c.repository.explain(err)
}

func isRegistry(repository string) bool { return strings.HasPrefix(repository, "oci://") }

func chartURL(repository, name string) string {
	return strings.TrimSuffix(repository, "/") + "/" + name
}

// chart is one where it is fetched from, which may be a mirror.
type chart struct {
	repository route
	name       string
	// indexed is true if it was asked for in an HTTP repository, wherever that is mirrored.
	indexed bool
}

func (c chart) inRegistry() bool { return isRegistry(c.repository.url) }

func (c chart) get(ctx context.Context, pin download.Pin, version string) (_ []byte, err error) {
	if err := c.repository.check(); err != nil {
		return nil, err
	}
	if pin.Digest != "" && !c.inRegistry() {
		return nil, errors.New("only a registry finds a chart by its digest; mirror it to an oci:// URL, or name a version alone")
	}
	if pin == (download.Pin{}) {
		pin.Tag, err = c.exact(ctx, version)
		if err != nil {
			return nil, err
		}
	}
	name := "chart " + c.repository.url + " " + c.name + " " + pin.String()
	if c.indexed && c.inRegistry() {
		name += " by version" // which may be another tag than the one of that name
	}
	found, err := c.repository.get(ctx, name, func(policy *access.Policy) fetcher { return c.fetcher(policy, pin) })
	return found.content, err
}

func (c chart) exact(ctx context.Context, version string) (string, error) {
	if versions.IsExact(version) {
		return version, nil
	}
	return c.newest(ctx, version)
}

func (c chart) fetcher(policy *access.Policy, pin download.Pin) fetcher {
	// A tag such as latest is meant to move.
	fixed := pin.Digest != "" || !c.inRegistry() || versions.IsExact(pin.Tag)
	wrap := func(content []byte, err error) (fetched, error) {
		return fetched{content: content, digest: digestOf(content), final: fixed, pinned: fixed}, err
	}
	return fetcher{
		intervals: downloadIntervals, immutable: pin.Digest != "",
		fetch: func(ctx context.Context) (fetched, error) { return wrap(c.archive(ctx, policy, pin)) },
		codec: &codec{
			write: func(chart fetched, w io.Writer) error {
				_, err := w.Write(chart.content)
				return err
			},
			read: func(from io.Reader) (fetched, error) { return wrap(io.ReadAll(from)) },
		},
	}
}

func (c chart) archive(ctx context.Context, policy *access.Policy, pin download.Pin) (_ []byte, err error) {
	// An index may list 1.2.3 as v1.2.3, and so may its mirror.
	if c.indexed || !c.inRegistry() {
		pin.Tag, err = c.newest(ctx, pin.Tag)
		if err != nil {
			return nil, err
		}
	}
	if c.inRegistry() {
		return download.Registry{Policy: policy, URL: chartURL(c.repository.url, c.name)}.Archive(ctx, pin)
	}
	index, err := c.index(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := index.Find(c.repository.url, c.name, pin.Tag)
	if err != nil {
		return nil, err
	}
	to := c.repository.remotes.routeTo(listing.URL, access.Login{})
	if !listing.Absolute || !to.mirrored {
		return listing.Archive(ctx, policy)
	}
	if isRegistry(to.url) != isRegistry(listing.URL) {
		return nil, to.explain(errors.New("an archive that an index lists cannot move between HTTP and a registry; mirror the chart's repository too"))
	}
	listing.URL = to.url
	archive, err := listing.Archive(ctx, to.policy())
	return archive, to.explain(err)
}

func (c chart) newest(ctx context.Context, wanted string) (string, error) {
	listed, err := c.versions(ctx)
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

func (c chart) versions(ctx context.Context) ([]string, error) {
	if !c.inRegistry() {
		index, err := c.index(ctx)
		return index.Versions(c.name), err
	}
	url := chartURL(c.repository.url, c.name)
	found, err := c.repository.get(ctx, "tags "+url, func(policy *access.Policy) fetcher {
		registry := download.Registry{Policy: policy, URL: url}
		return fetcher{intervals: downloadIntervals, fetch: func(ctx context.Context) (fetched, error) {
			tags, err := registry.Versions(ctx)
			return fetched{versions: tags, digest: digestOf([]byte(strings.Join(tags, " ")))}, err
		}}
	})
	return found.versions, err
}

func (c chart) index(ctx context.Context) (download.Index, error) {
	repository := c.repository.url
	found, err := c.repository.get(ctx, "index "+download.IndexURL(repository), func(policy *access.Policy) fetcher {
		file := &download.File{Client: policy.Client(), URL: download.IndexURL(repository), Limit: limit.IndexBytes}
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
