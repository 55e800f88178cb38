package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// release is a chart that is ready to be rendered.
type release struct {
	spec helm.Release
	// root is the chart's folder or archive, or its name if it was fetched.
	root string
	// entry and via are as in Release.
	entry, via string
	// A kustomization may say more of the cluster than the cluster does.
	kubeVersion string
	apiVersions []string
	skipTests   bool
	// unchecked passes over the schema of the chart's values.
	unchecked bool
}

// chartRenderer makes releases of an App's helm section and of a kustomization's helmCharts.
type chartRenderer struct {
	app App
	// dir is the App's folder, and namespace is for releases that name none.
	dir, namespace string
	// kubeVersion and apiVersions are for the entries of helmCharts that give none.
	kubeVersion string
	apiVersions []string

	reader    *reader
	values    *valuesLoader
	loader    *chartLoader
	templater *templater
}

// appChart renders the App's chart, which is at name unless its helm section says otherwise.
func (c *chartRenderer) appChart(ctx context.Context, name string) (err error) {
	spec := *cmp.Or(c.app.Spec.Helm, &Helm{})
	r := release{spec: helm.Release{Name: cmp.Or(spec.ReleaseName, c.app.Name), Namespace: c.namespace, SkipCRDs: spec.SkipCRDs}}
	r.spec.Values, err = c.values.appValues(ctx, c.dir, spec)
	if err != nil {
		return err
	}
	switch {
	case spec.Repo != "":
		r.root = spec.Chart
		r.spec.Archive, err = c.loader.remoteChart(ctx, spec.Repo, spec.Chart, spec.Version)
	case spec.remote():
		spec.Repo, r.root = path.Split(spec.Chart)
		r.spec.Archive, err = c.loader.remoteChart(ctx, strings.TrimSuffix(spec.Repo, "/"), r.root, spec.Version)
	case spec.Chart != "":
		name, _, err = c.reader.follow(c.dir, spec.Chart)
		if err != nil {
			return fmt.Errorf("the App's helm.chart: %w; for a chart in a repository, add helm.repo", err)
		}
		fallthrough
	default:
		err = c.loader.localChart(ctx, name, &r)
	}
	if err != nil {
		return err
	}
	return c.templater.template(ctx, r)
}

// chartRelease makes one of an entry of helmCharts. bare are those of its valuesInline that have no quotes.
func (c *chartRenderer) chartRelease(ctx context.Context, v *visit, chart types.HelmChart, bare []manifest.Bare) (r release, err error) {
	switch {
	case chart.Name == "":
		return r, errors.New("it has no name")
	case chart.NameTemplate != "":
		return r, errors.New("nameTemplate is not taken; give a releaseName")
	case !slices.Contains([]string{"", "override", "merge", "replace"}, chart.ValuesMerge):
		return r, errors.New("valuesMerge must be override, merge or replace")
	}
	r.spec.Name = cmp.Or(chart.ReleaseName, DefaultReleaseName)
	r.spec.Namespace = cmp.Or(chart.Namespace, v.spec.Namespace, v.use.namespace, c.namespace)
	r.spec.SkipCRDs = !chart.IncludeCRDs
	r.kubeVersion = cmp.Or(chart.KubeVersion, c.kubeVersion)
	r.apiVersions = slices.Concat(chart.ApiVersions, c.apiVersions)
	r.entry = strings.TrimPrefix(path.Clean("/"+chart.Name), "/")
	r.via = v.use.via
	r.skipTests = chart.SkipTests
	if err := c.chartValues(ctx, v, chart, bare, &r); err != nil {
		return r, err
	}
	home := types.HelmDefaultHome
	if v.spec.HelmGlobals != nil {
		home = cmp.Or(v.spec.HelmGlobals.ChartHome, home)
	}
	if chart.Version != "" && chart.Repo != "" {
		home = path.Join(home, chart.Name+"-"+chart.Version)
	}
	local, _, err := c.reader.follow(v.dir, path.Join(home, chart.Name))
	switch {
	case err == nil:
		err = c.loader.localChart(ctx, local, &r)
	case errors.Is(err, fs.ErrNotExist) && chart.Repo != "":
		if chart.Devel {
			chart.Version = cmp.Or(chart.Version, ">=0.0.0-0")
		}
		r.root = chart.Name
		r.spec.Archive, err = c.loader.remoteChart(ctx, chart.Repo, chart.Name, chart.Version)
	}
	return r, err
}

func (c *chartRenderer) chartValues(ctx context.Context, v *visit, chart types.HelmChart, bare []manifest.Bare, r *release) error {
	inline, err := c.values.inlineValues(chart.ValuesInline, bare)
	if err != nil {
		return fmt.Errorf("valuesInline: %w", err)
	}
	var values map[string]any
	if chart.ValuesFile != "" && (chart.ValuesMerge != "replace" || len(inline) == 0) {
		values, err = c.values.valuesFiles(ctx, v.dir, chart.ValuesFile)
		if err != nil {
			return err
		}
	}
	switch {
	case chart.ValuesMerge != "merge":
		values = helm.Merge(values, inline)
	case chart.ValuesFile != "":
		values = helm.Merge(inline, values)
	default:
		r.spec.Fallback, _ = json.Marshal(inline) // it was decoded from JSON
	}
	more, err := c.values.valuesFiles(ctx, v.dir, chart.AdditionalValuesFiles...)
	r.spec.Values, _ = json.Marshal(helm.Merge(values, more)) // likewise
	return err
}
