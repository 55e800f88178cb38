package flux

import (
	"cmp"
	"path"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

const (
	kindChart           = "HelmChart"
	kindChartRepository = "HelmRepository"
)

// helmChart is the spec of one, and of a HelmRelease's chart.
type helmChart struct {
	Chart                    string        `json:"chart"`
	Version                  string        `json:"version"`
	SourceRef                reference     `json:"sourceRef"`
	ValuesFile               string        `json:"valuesFile"`
	ValuesFiles              []string      `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool          `json:"ignoreMissingValuesFiles"`
	Verify                   *verification `json:"verify"`
	Suspend                  bool          `json:"suspend"`

	Interval          declared.Tuning `json:"interval"`
	ReconcileStrategy declared.Tuning `json:"reconcileStrategy"`
}

type helmRepository struct {
	remote          `json:",inline"`
	Type            declared.Tuning `json:"type"`
	PassCredentials declared.Tuning `json:"passCredentials"`
}

// referredChart follows a chartRef.
func (t translation) referredChart(to reference, namespace string) (part recipe.Part, err error) {
	name := render.ObjectName{Group: sourceGroup, Kind: to.Kind, Namespace: cmp.Or(to.Namespace, namespace), Name: to.Name}
	if to.Kind == kindArtifact {
		part.From, err = t.files(to, namespace)
		return part, err
	}
	if err := declared.Choose("spec.chartRef.kind", cmp.Or(to.Kind, "none"), kindOCI, kindChart, kindArtifact); err != nil {
		return part, err
	}
	object := t.reading.Find(name)
	if object == nil {
		return part, undeclared(name)
	}
	if to.Kind == kindOCI {
		part, err = t.chartInRegistry(object)
		return part, about(object, err)
	}
	spec, err := declared.Spec[helmChart](t.reading, object)
	if err == nil {
		part, err = t.chartOf(spec, object.Namespace)
	}
	return part, about(object, err)
}

func (t translation) chartInRegistry(object *declared.Object) (recipe.Part, error) {
	from, err := t.artifact(object)
	if from.URL == "" {
		return recipe.Part{}, err
	}
	repository, name := path.Split(from.URL)
	chart := &recipe.Chart{Repo: strings.TrimSuffix(repository, "/"), Name: name, Version: from.Ref, Keys: from.Keys}
	// A tag need not be a version.
	if ref := declared.Peek[ociRepository](object).Ref; ref.Digest+ref.SemVer == "" && from.Keys == nil {
		chart.Name += ":" + from.Ref
		chart.Version = ""
	}
	return recipe.Part{Chart: chart}, err
}

// chartOf takes the namespace of the object that has the spec.
func (t translation) chartOf(spec *helmChart, namespace string) (part recipe.Part, err error) {
	t.app.Foreign.Suspended = t.app.Foreign.Suspended || spec.Suspend
	part.Release = &recipe.Release{ValuesFiles: spec.ValuesFiles, OptionalValuesFiles: spec.IgnoreMissingValuesFiles}
	if spec.ValuesFile != "" {
		part.Release.ValuesFiles = append([]string{spec.ValuesFile}, spec.ValuesFiles...)
	}
	if spec.SourceRef.Kind != kindChartRepository {
		part.Path = path.Join(".", spec.Chart)
		part.From, err = t.files(spec.SourceRef, namespace)
		return part, err
	}
	name := render.ObjectName{Group: sourceGroup, Kind: kindChartRepository, Namespace: cmp.Or(spec.SourceRef.Namespace, namespace), Name: spec.SourceRef.Name}
	object := t.reading.Find(name)
	if object == nil {
		return part, undeclared(name)
	}
	repository, err := declared.Spec[helmRepository](t.reading, object)
	if err != nil {
		return part, about(object, err)
	}
	t.app.Foreign.Suspended = t.app.Foreign.Suspended || repository.Suspend
	part.Chart = &recipe.Chart{Repo: strings.TrimSuffix(repository.URL, "/"), Name: spec.Chart, Version: spec.Version}
	// Flux checks no signature of a chart in an HTTP repository either.
	if strings.HasPrefix(repository.URL, "oci://") {
		part.Chart.Keys, err = t.keys(spec.Verify, name.Namespace)
	}
	return part, cmp.Or(err, about(object, t.signIn(repository.remote, repository.URL, object)))
}
