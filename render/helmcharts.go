package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// inflate turns a kustomization's helmCharts into resources, where kustomize would run helm.
func (k *kustomizeFiles) inflate(ctx context.Context, v *visit) error {
	for i, chart := range v.spec.HelmCharts {
		r, err := k.charts.chartRelease(ctx, v, chart, manifest.Under(v.bare, "helmCharts", strconv.Itoa(i), "valuesInline"))
		if err != nil {
			return fmt.Errorf("%s: helmCharts[%d]: %w", v.file, i, err)
		}
		first := len(k.drafts.all)
		if err := k.charts.templater.template(ctx, r); err != nil {
			return err
		}
		k.drafts.dropRepeats(first, first, r.spec.Namespace)
		var objects [][]byte
		for _, d := range k.drafts.all[first:] {
			u := d.content()
			if chart.SkipHooks && marker.IsHelmHook(&u) {
				continue
			}
			declared := declaration{
				namespace: cmp.Or(d.object.Namespace, r.spec.Namespace),
				name:      d.object.Name,
				position:  d.origin.position,
				release:   d.origin.release,
			}
			// This keeps kustomize from moving what the chart has placed itself.
			if d.object.Namespace != "" {
				annotate(&u, konfig.HelmGeneratedAnnotation, "true")
			}
			if k.isPrintedByAnother(d.object.Kind, declared) {
				declared.mark = declared.release
				annotate(&u, releaseMark, declared.mark)
			}
			encoded, _ := json.Marshal(u.Object) // it was decoded from JSON
			objects = append(objects, encoded)
			k.origin.exposed = k.origin.exposed || d.origin.exposed
			k.drafts.written -= len(d.object.JSON)
			k.secrets.quotable.AddObject(u.Object)
			k.positions[d.object.Kind] = append(k.positions[d.object.Kind], declared)
		}
		k.drafts.all = k.drafts.all[:first]
		name := path.Join(v.dir, virtualName(inflatedFile(i)))
		k.inflated[name] = append(k.inflated[name], manifest.Join(objects...))
	}
	return nil
}

func inflatedFile(entry int) string { return fmt.Sprint("chart-", entry) }

// inflateAgain is for a further use of a base. kustomize would run helm for each, so each has releases of its own.
func (k *kustomizeFiles) inflateAgain(ctx context.Context, v visit, use baseUse) error {
	if !v.hasCharts {
		return nil
	}
	k.notes.usesEdition(2, true)
	v.use = use
	for _, base := range v.bases {
		if err := k.inflateAgain(ctx, *base, v.useOf(base.dir)); err != nil {
			return err
		}
	}
	return k.inflate(ctx, &v)
}

// annotate adds an annotation, unless the object has it.
func annotate(u *unstructured.Unstructured, key, value string) {
	annotations := map[string]string{key: value}
	maps.Copy(annotations, u.GetAnnotations())
	u.SetAnnotations(annotations)
}
