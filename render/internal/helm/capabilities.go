package helm

import (
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// Capabilities say what a cluster serves. With no KubeVersion, they add to
// what Helm takes for granted.
type Capabilities struct {
	KubeVersion string
	// APIVersions holds GROUP/VERSION and GROUP/VERSION/KIND.
	APIVersions []string
	// Unanswered are the groups of which that is not known.
	Unanswered []string
	// Override, if set, is the version that charts are told.
	Override string
}

// offered is .Capabilities.
type offered struct {
	*common.Capabilities
	APIVersions apiVersions
}

// apiVersions is a list to templates. A group that does not answer stands in it as "GROUP?".
type apiVersions []string

// Has fails where it cannot tell: a no would make the chart drop objects, which would be pruned.
func (v apiVersions) Has(name string) (bool, error) {
	group, _, _ := strings.Cut(name, "/")
	if found := slices.Contains(v, name); found || !slices.Contains(v, group+"?") {
		return found, nil
	}
	return false, fmt.Errorf("the API %s does not answer, so it is not known whether the cluster has %s", group, name)
}

// offer checks the chart's kubeVersion. As in helm install, its own CRDs count as served.
func (c Capabilities) offer(root *chart.Chart, crds []File) (offered, error) {
	o := offered{common.DefaultCapabilities.Copy(), slices.Clone(c.APIVersions)}
	if c.KubeVersion == "" {
		o.APIVersions = append(o.APIVersions, common.DefaultVersionSet...)
	}
	for _, version := range []string{c.KubeVersion, c.Override} {
		if version != "" {
			parsed, err := common.ParseKubeVersion(version)
			if err != nil {
				return o, fmt.Errorf("the Kubernetes version: %w", err)
			}
			o.KubeVersion = *parsed
		}
	}
	if wanted := root.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, o.KubeVersion.String()) {
		return o, fmt.Errorf("the chart needs Kubernetes %s, but the cluster is %s; use a version of the chart that supports it", wanted, o.KubeVersion.String())
	}
	for _, group := range c.Unanswered {
		o.APIVersions = append(o.APIVersions, group+"?")
	}
	for _, file := range crds {
		documents, _ := manifest.DecodeGenerated(file.Name, file.Data) // the parent reports it
		for _, document := range documents {
			crd, _ := document.Value.(map[string]any)
			o.APIVersions = append(o.APIVersions, defined(crd)...)
		}
	}
	slices.Sort(o.APIVersions)
	o.APIVersions = slices.Compact(o.APIVersions)
	return o, nil
}

func defined(crd map[string]any) (names []string) {
	group, _, _ := unstructured.NestedString(crd, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedSlice(crd, "spec", "versions")
	for _, version := range versions {
		if version, _ := version.(map[string]any); version["served"] == true {
			name := fmt.Sprint(group, "/", version["name"])
			names = append(names, name, name+"/"+kind)
		}
	}
	return names
}

// String is that of Helm's own type, which some library charts match against.
func (o offered) String() string {
	own := o.Copy()
	own.APIVersions = common.VersionSet(o.APIVersions)
	return fmt.Sprint(own)
}
