package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Index is what a chart repository's index.yaml says of each chart.
type Index map[string][]Release

// Release is one version of a chart in an Index.
type Release struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
	Digest  string   `yaml:"digest"`
}

// IndexURL is where a repository's index lies.
func IndexURL(repository string) string {
	address, err := resolve(repository, "index.yaml")
	if err != nil {
		return repository // fetching it reports that
	}
	return address.String()
}

// resolve reads a URL as relative to a repository. As in helm, a relative one gets the
// repository's query. That may be a token, so it goes to no other host.
func resolve(repository, reference string) (*url.URL, error) {
	base, err := url.Parse(repository)
	if err != nil {
		return nil, err
	}
	relative, err := url.Parse(reference)
	if err != nil {
		return nil, err
	}
	base.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + "/"
	base.Path = strings.TrimSuffix(base.Path, "/") + "/"
	address := base.ResolveReference(relative)
	if !relative.IsAbs() && address.Host == base.Host {
		address.RawQuery = cmp.Or(base.RawQuery, relative.RawQuery)
	}
	return address, nil
}

// ParseIndex reads an index.yaml.
func ParseIndex(content []byte) (Index, error) {
	var file struct {
		APIVersion string `yaml:"apiVersion"`
		Entries    Index  `yaml:"entries"`
	}
	if err := yaml.Unmarshal(content, &file); err != nil || file.APIVersion == "" {
		return nil, errors.New("it is not the index of a chart repository; check the repository's URL")
	}
	return file.Entries, nil
}

// Versions lists a chart's versions.
func (index Index) Versions(chart string) []string {
	var all []string
	for _, release := range index[chart] {
		all = append(all, release.Version)
	}
	return all
}

// Listing is where an index says that a chart's archive is.
type Listing struct {
	URL string
	// Absolute is true if the index gives the whole URL, and not one that is relative to the repository.
	Absolute bool

	repository, version, digest string
}

// Find returns the listing of a version.
func (index Index) Find(repository, chart, version string) (Listing, error) {
	i := slices.IndexFunc(index[chart], func(r Release) bool { return r.Version == version && len(r.URLs) > 0 })
	if i < 0 {
		return Listing{}, errors.New("the index gives no URL for it")
	}
	release := index[chart][i]
	address, err := resolve(repository, release.URLs[0])
	if err != nil {
		return Listing{}, errors.New("the index gives a URL for it that cannot be parsed")
	}
	given, _ := url.Parse(release.URLs[0]) // resolve has parsed it
	return Listing{URL: address.String(), Absolute: given.Host != "", repository: repository, version: version, digest: release.Digest}, nil
}

// Archive downloads the chart, and checks its digest.
func (l Listing) Archive(ctx context.Context, policy *access.Policy) ([]byte, error) {
	if strings.HasPrefix(l.URL, "oci://") {
		// The index's own version need not be spelled as its URL's tag is.
		bare, pin, err := SplitReference(l.URL, "")
		if err != nil {
			return nil, fmt.Errorf("its URL in the index: %w", err)
		}
		return Registry{policy, bare}.Archive(ctx, cmp.Or(pin, Pin{Tag: l.version}))
	}
	content, err := (&File{Client: policy.Client(), URL: l.URL, Limit: limit.FileBytes, Archive: true}).Fetch(access.For(ctx, l.repository))
	if wanted := strings.TrimPrefix(l.digest, "sha256:"); err == nil && wanted != "" && wanted != fmt.Sprintf("%x", sha256.Sum256(content)) {
		return nil, errors.New("it does not match its digest in the repository's index; the repository's owner must index it again")
	}
	return content, err
}
