package render

import (
	"bytes"
	"context"
	"path"
	"strconv"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Release is one chart of an App.
type Release struct {
	Namespace, Name string
	// Entry is the chart's name among a kustomization's helmCharts, which often share the name of a release. Else it is "".
	Entry string
	// Index tells apart the releases of an App that share those three. It counts from 1.
	Index int
	// Chart is a digest of the chart and its values. It is as secret as they are.
	Chart    string
	Revision Revision
}

// Key names the release among those of its App.
func (r Release) Key() string { return path.Join(r.Namespace, r.Name, r.Entry, strconv.Itoa(r.Index)) }

// Revision is where a release is in its life, as a chart learns it from .Release.
type Revision struct {
	Number  int
	Upgrade bool
}

// Revisions says where each release of a render is in its life.
type Revisions func(context.Context, Release) (Revision, error)

// FirstRevision is that of an install.
var FirstRevision = Revision{Number: 1}

// revisionOf asks the Resolver.
func (t *trackedResolver) revisionOf(ctx context.Context, release Release) (Revision, error) {
	return consult(ctx, t, func(ctx context.Context, r Resolver) (Revision, error) {
		if r.Revision == nil {
			return FirstRevision, nil
		}
		return r.Revision(ctx, release)
	}, printed)
}

// withTestsApart moves the tests of an output's charts out of its objects. output may be nil.
func withTestsApart(output *Output) *Output {
	if output == nil || output.Charts == nil {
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
