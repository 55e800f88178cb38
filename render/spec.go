package render

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
)

// Reference names a ConfigMap or Secret in the destination.
type Reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Namespace is the App's by default.
	Namespace string `json:"namespace,omitempty"`
	// Optional allows it to be absent.
	Optional bool `json:"optional,omitempty"`
}

// Helm says which chart an App is, and with which values.
type Helm struct {
	// ReleaseName is the App's name by default.
	ReleaseName string `json:"releaseName,omitempty"`
	// Chart is a name in Repo, an oci:// URL, or a folder or archive relative
	// to the App's path. By default that path is the chart. In a registry, it
	// may end in :TAG, @DIGEST or both.
	Chart string `json:"chart,omitempty"`
	Repo  string `json:"repo,omitempty"`
	// Version is one version or a range. The default is the newest.
	Version string `json:"version,omitempty"`
	// Values win over ValuesFrom, which win over ValuesFiles.
	ValuesFiles []string          `json:"valuesFiles,omitempty"`
	ValuesFrom  []ValuesReference `json:"valuesFrom,omitempty"`
	Values      map[string]any    `json:"values,omitempty"`
	SkipCRDs    bool              `json:"skipCRDs,omitempty"`

	// alone is true if the App has no path, and so no manifests beside its chart.
	alone bool
}

// ValuesReference names one key of a ConfigMap or Secret.
type ValuesReference struct {
	Reference `json:",inline"`
	// ValuesKey is "values.yaml" by default.
	ValuesKey string `json:"valuesKey,omitempty"`
	// TargetPath, such as auth.password or users[0].password, makes the key one
	// value and not a file of them, as helm's --set-string does.
	TargetPath string `json:"targetPath,omitempty"`
}

// Patch is a strategic merge patch or a JSON patch, inline or in a file.
type Patch struct {
	Patch string `json:"patch,omitempty"`
	// Path is relative to the App's.
	Path   string  `json:"path,omitempty"`
	Target *Target `json:"target,omitempty"`
}

// Target selects the objects of a Patch.
type Target struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	Name               string `json:"name,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// Image replaces parts of the images called Name.
type Image struct {
	Name    string `json:"name"`
	NewName string `json:"newName,omitempty"`
	NewTag  string `json:"newTag,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// checker notes a problem unless ok.
type checker func(ok bool, format string, args ...any)

func (s AppSpec) validateRendering(check checker) {
	for _, name := range slices.Sorted(maps.Keys(s.Vars)) {
		err := vars.CheckOwnName(name)
		check(err == nil, "vars: %v", err)
	}
	for i, reference := range s.VarsFrom {
		check(reference.valid(), "varsFrom[%d] needs a name, and the kind ConfigMap or Secret", i)
	}
	for i, patch := range s.Patches {
		check((patch.Patch == "") != (patch.Path == ""), "patches[%d] needs either patch or path", i)
	}
	for i, image := range s.Images {
		check(image.Name != "" && image != Image{Name: image.Name}, "images[%d] needs a name, and a newName, newTag or digest", i)
	}
	if h := s.Helm; h != nil {
		const maxReleaseName = 53
		check(h.ReleaseName == "" || len(h.ReleaseName) <= maxReleaseName && len(validation.IsDNS1123Subdomain(h.ReleaseName)) == 0,
			"helm.releaseName must be up to %d lower-case letters, digits, - and .", maxReleaseName)
		check(!strings.HasPrefix(h.Chart, "http://") && !strings.HasPrefix(h.Chart, "https://"), "helm.chart cannot be an HTTP URL; give the repository's as helm.repo, and the chart's name here")
		check(h.Repo == "" || !strings.HasPrefix(h.Chart, "oci://"), "helm.chart is a whole oci:// URL, so leave helm.repo out")
		check(h.Repo == "" || h.Chart != "", "helm.repo needs helm.chart")
		check(h.Repo == "" || isChartRepository(h.Repo), "helm.repo must start with https://, http:// or oci://")
		check(h.Version == "" || h.remote(), "helm.version needs helm.repo, or an oci:// chart")
		for i, reference := range h.ValuesFrom {
			check(reference.valid(), "helm.valuesFrom[%d] needs a name, and the kind ConfigMap or Secret", i)
		}
	}
}

func (r Reference) valid() bool {
	return (r.Kind == "ConfigMap" || r.Kind == "Secret") && len(validation.IsDNS1123Subdomain(r.Name)) == 0 &&
		(r.Namespace == "" || len(validation.IsDNS1123Label(r.Namespace)) == 0)
}

// remote reports whether the chart is fetched.
func (h *Helm) remote() bool { return h.Repo != "" || strings.HasPrefix(h.Chart, "oci://") }

func isChartRepository(address string) bool {
	scheme, _, _ := strings.Cut(address, "://")
	return slices.Contains([]string{"https", "http", "oci"}, scheme) && scheme != address
}
