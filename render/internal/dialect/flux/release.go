package flux

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// helmRelease is the spec of one.
type helmRelease struct {
	Chart *struct {
		Metadata declared.Tuning `json:"metadata"`
		Spec     helmChart       `json:"spec"`
	} `json:"chart"`
	ChartRef *reference `json:"chartRef"`

	ReleaseName      string `json:"releaseName"`
	TargetNamespace  string `json:"targetNamespace"`
	StorageNamespace string `json:"storageNamespace"`

	Values        map[string]any    `json:"values"`
	ValuesFrom    []valuesReference `json:"valuesFrom"`
	PostRenderers []struct {
		Kustomize edits `json:"kustomize"`
	} `json:"postRenderers"`
	PostRenderStrategy string           `json:"postRenderStrategy"`
	CommonMetadata     *recipe.Metadata `json:"commonMetadata"`

	Install   action `json:"install"`
	Upgrade   action `json:"upgrade"`
	Rollback  action `json:"rollback"`
	Uninstall action `json:"uninstall"`
	Test      test   `json:"test"`

	DependsOn        []dependency        `json:"dependsOn"`
	HealthCheckExprs []healthExpressions `json:"healthCheckExprs"`
	Timeout          metav1.Duration     `json:"timeout"`
	DriftDetection   struct {
		Mode   string       `json:"mode"`
		Ignore []ignoreRule `json:"ignore"`
	} `json:"driftDetection"`
	Suspend            bool   `json:"suspend"`
	ServiceAccountName string `json:"serviceAccountName"`

	KubeConfig       declared.Unsupported `json:"kubeConfig"`
	Interval         declared.Tuning      `json:"interval"`
	MaxHistory       declared.Tuning      `json:"maxHistory"`
	PersistentClient declared.Tuning      `json:"persistentClient"`
	WaitStrategy     declared.Tuning      `json:"waitStrategy"`
}

type valuesReference struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	ValuesKey  string `json:"valuesKey"`
	TargetPath string `json:"targetPath"`
	Optional   bool   `json:"optional"`
	Literal    bool   `json:"literal"`
}

func (h *helmRelease) waits() bool { return !h.Install.DisableWait || !h.Upgrade.DisableWait }

// releaseName is Flux's: by default the target namespace and the name, and past Helm's limit cut short with a digest.
func (h *helmRelease) releaseName(own string) string {
	name := own
	if h.TargetNamespace != "" {
		name = h.TargetNamespace + "-" + own
	}
	name = cmp.Or(h.ReleaseName, name)
	const longest = 53
	if len(name) > longest {
		return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
	}
	return name
}

func (t translation) release() error {
	object := t.node.Object
	h, err := declared.Spec[helmRelease](t.reading, object)
	t.app.Foreign.Suspended = h.Suspend
	if err != nil {
		return err
	}
	spec := &t.app.Spec
	spec.Namespace = cmp.Or(h.TargetNamespace, object.Namespace)
	spec.Helm = &render.Helm{ReleaseName: h.releaseName(object.Name), Values: h.Values, Wait: h.waits()}
	spec.Health, err = healthRules(h.HealthCheckExprs)
	if h.DriftDetection.Mode != "enabled" {
		spec.Drift = render.DriftReport
	}
	t.recipe.Common = h.CommonMetadata
	t.recipe.Ignore = ignoreRules(h.DriftDetection.Ignore)
	t.app.Foreign.ReleaseStorage = cmp.Or(h.StorageNamespace, object.Namespace)

	part, chartErr := t.chart(h)
	t.takeValues(h, part.Release)
	t.recipe.Parts = []recipe.Part{part}
	spec.Path = cmp.Or(part.Path, ".")
	return cmp.Or(
		t.actAs(h.ServiceAccountName),
		t.dependOn(h.DependsOn),
		chartErr,
		t.followActions(h, part.Release),
		t.postRender(h),
		declared.Choose("spec.driftDetection.mode", h.DriftDetection.Mode, "enabled", "warn", "disabled"),
		declared.Refuse(h.KubeConfig != nil, "spec.kubeConfig", otherCluster),
		err,
	)
}

// chart returns a part that has a Release, also with an error.
func (t translation) chart(h *helmRelease) (part recipe.Part, err error) {
	namespace := t.node.Object.Namespace
	switch {
	case (h.Chart == nil) == (h.ChartRef == nil):
		err = errors.New("it needs either spec.chart or spec.chartRef")
	case h.Chart != nil:
		part, err = t.chartOf(&h.Chart.Spec, namespace)
	default:
		part, err = t.referredChart(*h.ChartRef, namespace)
	}
	part.Release = cmp.Or(part.Release, &recipe.Release{})
	part.Release.CededCRDs = t.cededCRDs()
	return part, err
}

// cededCRDs returns those of the chart's crds folder that another App has. Flux leaves one alone that exists.
func (t translation) cededCRDs() (ceded []string) {
	if t.node.Yield == nil {
		return nil
	}
	for _, name := range t.node.Yield.Output.ChartCRDs {
		hasBetterClaim := func(h declared.Holding) bool {
			return h.Node != t.node && (!slices.Contains(h.Node.Yield.Output.ChartCRDs, name) || h.Node.Name < t.node.Name)
		}
		if slices.ContainsFunc(t.reading.Catalog.Holders(render.ObjectName{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: name}), hasBetterClaim) {
			ceded = append(ceded, name)
		}
	}
	return ceded
}

func (t translation) takeValues(h *helmRelease, release *recipe.Release) {
	helm := t.app.Spec.Helm
	for i, from := range h.ValuesFrom {
		name := t.refer(from.Kind, t.node.Object.Namespace, from.Name)
		helm.ValuesFrom = append(helm.ValuesFrom, render.ValuesReference{
			Reference:  render.Reference{Kind: from.Kind, Namespace: name.Namespace, Name: name.Name, Optional: from.Optional},
			ValuesKey:  from.ValuesKey,
			TargetPath: from.TargetPath,
		})
		if from.Literal {
			release.Literal = append(release.Literal, i)
		}
	}
}

func (t translation) postRender(h *helmRelease) error {
	for _, renderer := range h.PostRenderers {
		edits, err := renderer.Kustomize.recipe()
		if err != nil {
			return err
		}
		t.recipe.PostRenderers = append(t.recipe.PostRenderers, edits)
	}
	if h.PostRenderers == nil {
		return nil
	}
	return declared.Choose("spec.postRenderStrategy", h.PostRenderStrategy, "combined", "separate")
}
