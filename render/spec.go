package render

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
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
	// Values win over ValuesFrom, which win over OptionalValuesFiles, which win over ValuesFiles.
	ValuesFiles []string `json:"valuesFiles,omitempty"`
	// OptionalValuesFiles are passed over where they do not exist.
	OptionalValuesFiles []string          `json:"optionalValuesFiles,omitempty"`
	ValuesFrom          []ValuesReference `json:"valuesFrom,omitempty"`
	Values              map[string]any    `json:"values,omitempty"`
	SkipCRDs            bool              `json:"skipCRDs,omitempty"`

	// Wait has the post hooks wait until the App is healthy, as helm's --wait does.
	Wait bool `json:"wait,omitempty"`
	// Test runs the chart's tests after each install and upgrade. One that fails stops the change.
	Test bool `json:"test,omitempty"`

	// alone is true if the App has no path, and so no manifests beside its chart.
	alone bool
	// bare are those of Values that are written without quotes.
	bare []manifest.Bare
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

// namesChart is false also for a nil Helm.
func (h *Helm) namesChart() bool { return h != nil && h.Chart != "" }

// remote reports whether the chart is fetched.
func (h *Helm) remote() bool { return h.Repo != "" || strings.HasPrefix(h.Chart, "oci://") }

func isChartRepository(address string) bool { return hasScheme(address, "https", "http", "oci") }

func hasScheme(address string, schemes ...string) bool {
	scheme, _, found := strings.Cut(address, "://")
	return found && slices.Contains(schemes, scheme)
}
