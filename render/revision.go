package render

import (
	"bytes"
	"context"
	"path"
	"strconv"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Release is one chart of an App.
type Release struct {
	Namespace, Name string
	// Entry is the chart's name among a kustomization's helmCharts, which often share the name of a release. Else it is "".
	Entry string
	// Index tells apart the releases of an App that share a namespace and a name. It counts from 1.
	Index int
	// Via lists the folders of the kustomizations that lead to an entry, below the App's own.
	Via string
	// Chart is a digest of the chart and its values. It is as secret as they are.
	Chart    string
	Revision Revision
	// ShowsRevision is true if the chart may put its revision's number in its objects.
	ShowsRevision bool
	// Version is that of the chart, if it has been rendered with the one that Revisions have for it.
	Version string
}

// DefaultReleaseName is that of an entry of helmCharts that gives none, as with helm template.
const DefaultReleaseName = "release-name"

// Key names the release among those of its App.
func (r Release) Key() string { return path.Join(r.Namespace, r.Name, r.Entry, strconv.Itoa(r.Index)) }

// ParseRelease returns as much of a release as its Key says.
func ParseRelease(key string) (r Release) {
	rest, index := path.Split(key)
	r.Index, _ = strconv.Atoi(index) // "" is no release
	r.Namespace, rest, _ = strings.Cut(rest, "/")
	r.Name, rest, _ = strings.Cut(rest, "/")
	r.Entry = strings.TrimSuffix(rest, "/")
	return r
}

// SharesNameWith reports whether helm would take two releases for one.
func (r Release) SharesNameWith(other Release) bool {
	return r.Namespace == other.Namespace && r.Name == other.Name
}

// IsLike reports whether two releases have the same Key, but for their Index.
func (r Release) IsLike(other Release) bool { return r.SharesNameWith(other) && r.Entry == other.Entry }

// Revision is where a release is in its life, as a chart learns it from .Release.
type Revision struct {
	Number  int
	Upgrade bool
}

// Revisions says where each release of a render is in its life.
type Revisions interface {
	Revision(context.Context, Release) (Revision, error)
	// Runs reports whether the Revision that a release has been given is one that has been applied.
	Runs(Release) bool
	// Version returns that which a release's chart had under another tool, or "". Flux adds a digest or a commit to
	// it, which charts put on their pods. It holds for as long as the chart's own version stays.
	Version(Release) string
	// Indexes returns the Index of each release. If they were rendered with others, they are rendered again.
	Indexes([]Printed) []int
}

// FirstRevision is that of an install.
var FirstRevision = Revision{Number: 1}

// revisionOf asks the Resolver.
func (t *trackedResolver) revisionOf(ctx context.Context, release Release) (Revision, error) {
	return consult(ctx, t, func(ctx context.Context, r Resolver) (Revision, error) {
		if r.Revisions == nil {
			return FirstRevision, nil
		}
		return r.Revisions.Revision(ctx, release)
	}, printed)
}

func (t *trackedResolver) versionOf(ctx context.Context, release Release) string {
	version, _ := consult(ctx, t, func(_ context.Context, r Resolver) (string, error) {
		if r.Revisions == nil {
			return "", nil
		}
		return r.Revisions.Version(release), nil
	}, printed)
	return version
}

// runs is no part of the cache key, since a render gives the same before and after it has been applied.
func (t *trackedResolver) runs(release Release) bool {
	return t.given.Revisions != nil && t.given.Revisions.Runs(release)
}

// withTestsApart moves the tests of an output's charts out of its objects.
func withTestsApart(output *Output) *Output {
	if output.Charts == nil {
		return output
	}
	all := output.Objects
	output.Objects = nil
	for _, o := range all {
		if o.Release != "" && bytes.Contains(o.JSON, []byte(`"helm.sh/hook"`)) && marker.IsHelmTest(o.Content()) {
			output.Tests = append(output.Tests, o)
		} else {
			output.Objects = append(output.Objects, o)
		}
	}
	return output
}
