// Package helm renders charts in workers, as helm template does.
package helm

import (
	"context"
	"errors"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// File is a file of a chart, or of its output, named from the chart's root.
type File struct {
	Name string
	Data []byte
}

// Release is a chart with all that its author decides.
type Release struct {
	// A chart is given as its Archive or as its Files.
	Archive []byte
	Files   []File
	// Values, as JSON, win over the chart's own, which win over Fallback.
	Values, Fallback []byte
	// Integers has, by their place, those of the Values that are no floats. JSON cannot tell.
	Integers map[string]int64 `json:",omitempty"`
	// Defaults, if set, take the place of the chart's own.
	Defaults        []byte `json:",omitempty"`
	Name, Namespace string
	// App is the App that will own the objects.
	App      string
	SkipCRDs bool
}

// Digest changes with the chart's templates, versions and values. It does not with the
// App that has them, with a comment among the values, or with a file such as a README.
func (r Release) Digest() string {
	parts := []any{r.Archive, r.Values, r.Fallback}
	if r.Defaults != nil {
		parts = append(parts, r.Defaults)
	}
	for _, file := range r.Files {
		switch base := path.Base(file.Name); {
		case base == "NOTES.txt":
		case strings.Contains(file.Name, "templates/"), path.Ext(base) == ".tgz":
			parts = append(parts, file)
		case base == "values.yaml", base == "Chart.yaml":
			content, _ := yaml.YAMLToJSON(file.Data) // Helm reports an error
			parts = append(parts, File{file.Name, content})
		}
	}
	return digest(parts...)
}

// Output is what a Release renders to.
type Output struct {
	Files   []File
	Notices []string
	// Memo is for the next render, if there is something to remember.
	Memo  []byte
	Draws []Draw
	// Chart is the top chart, as "NAME VERSION".
	Chart string
	// InSecrets are those of the chart's values that it has put into Secrets.
	InSecrets []string
	// ShowsRevision is true if a template or a value speaks of the release's revision.
	ShowsRevision bool
	// KeptVersion is the Cluster's Version, if the chart has been given it.
	KeptVersion string
}

// Cluster is where a Release goes.
type Cluster struct {
	Capabilities Capabilities
	// Revision and Upgrade say where the release is in its life there.
	Revision int
	Upgrade  bool
	// Runs is true if that revision has been applied.
	Runs bool
	// Version stands in for the chart's own, if it differs from that only after a +.
	Version string
	// Lookup returns an object, or with no name a list, as JSON, or nil.
	Lookup func(apiVersion, kind, namespace, name string) ([]byte, error)
	// Memo returns the last Output.Memo of the Release, or nil.
	Memo     func() ([]byte, error)
	StandIns StandIns
	Steering Steering
}

type request struct {
	Release      Release
	Capabilities Capabilities
	StandIns     StandIns
	Steering     Steering
	Revision     int
	Upgrade      bool
	Runs         bool
	Version      string
}

var task = worker.Define("Helm", render)

// Template renders a release.
func Template(ctx context.Context, pool *worker.Pool, release Release, cluster Cluster) (Output, error) {
	return task.Run(ctx, pool, request{release, cluster.Capabilities, cluster.StandIns, cluster.Steering, cluster.Revision, cluster.Upgrade, cluster.Runs, cluster.Version}, func(q worker.Question) (a worker.Answer, err error) {
		if q.Verb == "lookup" {
			a.Content, err = cluster.Lookup(q.Args[0], q.Args[1], q.Args[2], q.Args[3])
		} else {
			a.Content, err = cluster.Memo()
		}
		return a, err
	})
}

// Merge lays values over others, as a later values file of helm's does.
func Merge(under, over map[string]any) map[string]any { return loader.MergeMaps(under, over) }

func render(r request, ask worker.Ask) (Output, error) {
	first := newRecorder(r, ask)
	output, err := renderWith(r, first)
	if err == nil || !first.keyless {
		return output, err
	}
	second := newRecorder(r, ask)
	second.renewing = true
	return renderWith(r, second)
}

func renderWith(r request, recorder *recorder) (Output, error) {
	c, values, err := load(r.Release)
	if err != nil {
		return Output{}, err
	}
	output := Output{Chart: c.Name() + " " + c.Metadata.Version, ShowsRevision: showsRevision(c, r.Release)}
	if own := c.Metadata.Version; r.Version != own && sameButForBuild(r.Version, own) {
		c.Metadata.Version = r.Version
		output.KeptVersion = r.Version
	}
	if !r.Release.SkipCRDs {
		output.Files = crds(c)
	}
	open, err := closeSchemas(c)
	if err != nil {
		return Output{}, err
	}
	for _, name := range open {
		output.Notices = append(output.Notices, "the values of "+name+" are not checked against the other files that its values.schema.json refers to")
	}
	capabilities, err := r.Capabilities.offer(c, output.Files)
	if err != nil {
		return Output{}, err
	}
	options := common.ReleaseOptions{Name: r.Release.Name, Namespace: r.Release.Namespace, Revision: r.Revision, IsInstall: !r.Upgrade, IsUpgrade: r.Upgrade}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(c, values, options, nil, r.StandIns.Unchecked)
	if err != nil {
		return Output{}, err
	}
	top["Capabilities"] = capabilities
	r.StandIns.replace(top)

	rendered, err := engine.Engine{CustomTemplateFuncs: recorder.functions(c)}.RenderWithContext(context.Background(), c, top)
	if err != nil {
		return Output{}, errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	output.Files = append(output.Files, manifests(rendered)...)
	output.InSecrets = valuesInSecrets(top, output.Files)
	output.Draws = recorder.draws
	output.Memo, err = recorder.memo(rendered)
	return output, err
}
