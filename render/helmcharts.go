package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/render/internal/helm"
)

// inflate turns a kustomization's helmCharts into resources, where kustomize would run helm.
func (k *kustomizeFiles) inflate(ctx context.Context, v *visit) error {
	for i, chart := range v.HelmCharts {
		v.usesInherited = v.usesInherited || chart.Namespace == "" && v.Namespace == ""
		r, err := k.chartRelease(ctx, v, chart)
		if err != nil {
			return fmt.Errorf("%s: helmCharts[%d]: %w", v.file, i, err)
		}
		first := len(k.drafts)
		if err := k.template(ctx, r); err != nil {
			return err
		}
		var objects [][]byte
		for _, d := range k.drafts[first:] {
			u := d.content()
			if chart.SkipHooks && marker.IsHelmHook(&u) {
				continue
			}
			// The mark keeps kustomize from moving what the chart has placed itself.
			if d.Namespace != "" {
				annotations := map[string]string{konfig.HelmGeneratedAnnotation: "true"}
				maps.Copy(annotations, u.GetAnnotations())
				u.SetAnnotations(annotations)
			}
			encoded, _ := json.Marshal(u.Object) // it was decoded from JSON
			objects = append(objects, encoded)
			k.origin.exposed = k.origin.exposed || d.exposed
			k.written = k.written - len(d.JSON)
			k.quotable.AddObject(u.Object)
			k.positions[d.Kind] = append(k.positions[d.Kind], declaration{d.Name, d.position})
		}
		k.drafts = k.drafts[:first]
		v.Resources = append(v.Resources, k.addFile(v, fmt.Sprint("chart-", i), manifest.Join(objects...)))
	}
	v.HelmCharts = nil
	v.HelmGlobals = nil
	return nil
}

func (k *kustomizeFiles) chartRelease(ctx context.Context, v *visit, chart types.HelmChart) (r release, err error) {
	switch {
	case chart.Name == "":
		return r, errors.New("it has no name")
	case chart.NameTemplate != "":
		return r, errors.New("nameTemplate is not taken; give a releaseName")
	case !slices.Contains([]string{"", "override", "merge", "replace"}, chart.ValuesMerge):
		return r, errors.New("valuesMerge must be override, merge or replace")
	}
	r.Name = cmp.Or(chart.ReleaseName, "release-name")
	r.Namespace = cmp.Or(chart.Namespace, v.Namespace, v.inherited, k.namespace())
	r.SkipCRDs = !chart.IncludeCRDs
	r.kubeVersion = chart.KubeVersion
	r.apiVersions = chart.ApiVersions
	if err := k.chartValues(ctx, v, chart, &r); err != nil {
		return r, err
	}
	home := types.HelmDefaultHome
	if v.HelmGlobals != nil {
		home = cmp.Or(v.HelmGlobals.ChartHome, home)
	}
	if chart.Version != "" && chart.Repo != "" {
		home = path.Join(home, chart.Name+"-"+chart.Version)
	}
	local, _, err := k.follow(v.dir, path.Join(home, chart.Name))
	switch {
	case err == nil:
		err = k.localChart(ctx, local, &r)
	case errors.Is(err, fs.ErrNotExist) && chart.Repo != "":
		if chart.Devel {
			chart.Version = cmp.Or(chart.Version, ">=0.0.0-0")
		}
		r.root = chart.Name
		r.Archive, err = k.remoteChart(ctx, chart.Repo, chart.Name, chart.Version)
	}
	return r, err
}

func (k *kustomizeFiles) chartValues(ctx context.Context, v *visit, chart types.HelmChart, r *release) error {
	inline, err := k.inlineValues(chart.ValuesInline, k.origin.bare)
	if err != nil {
		return fmt.Errorf("valuesInline: %w", err)
	}
	var values map[string]any
	if chart.ValuesFile != "" && (chart.ValuesMerge != "replace" || len(inline) == 0) {
		values, err = k.valuesFiles(ctx, v.dir, chart.ValuesFile)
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
		r.Fallback, _ = json.Marshal(inline) // it was decoded from JSON
	}
	more, err := k.valuesFiles(ctx, v.dir, chart.AdditionalValuesFiles...)
	r.Values, _ = json.Marshal(helm.Merge(values, more)) // likewise
	return err
}
