package appset

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// applicationSet has the fields of Argo CD's resource. Those that are raw and
// never read here only tune Argo CD, or name a generator that is refused.
type applicationSet struct {
	Metadata struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec spec `json:"spec"`
}

type spec struct {
	Generators        []generator `json:"generators"`
	Template          template    `json:"template"`
	TemplatePatch     string      `json:"templatePatch"`
	GoTemplate        bool        `json:"goTemplate"`
	GoTemplateOptions []string    `json:"goTemplateOptions"`

	SyncPolicy                   map[string]any  `json:"syncPolicy"`
	Strategy                     json.RawMessage `json:"strategy"`
	PreservedFields              json.RawMessage `json:"preservedFields"`
	ApplyNestedSelectors         json.RawMessage `json:"applyNestedSelectors"`
	IgnoreApplicationDifferences json.RawMessage `json:"ignoreApplicationDifferences"`
}

type template struct {
	Metadata metadata       `json:"metadata"`
	Spec     map[string]any `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Finalizers  []string          `json:"finalizers,omitempty"`
}

type generator struct {
	List     *listGenerator        `json:"list"`
	Clusters *clustersGenerator    `json:"clusters"`
	Git      *gitGenerator         `json:"git"`
	Matrix   *matrixGenerator      `json:"matrix"`
	Merge    *mergeGenerator       `json:"merge"`
	Selector *metav1.LabelSelector `json:"selector"`

	SCMProvider             *json.RawMessage `json:"scmProvider"`
	PullRequest             *json.RawMessage `json:"pullRequest"`
	ClusterDecisionResource *json.RawMessage `json:"clusterDecisionResource"`
	Plugin                  *json.RawMessage `json:"plugin"`
}

type listGenerator struct {
	// Elements are decoded later, so that their numbers are floats as in Argo CD.
	Elements     []json.RawMessage `json:"elements"`
	ElementsYAML string            `json:"elementsYaml"`
	Template     *template         `json:"template"`
}

type clustersGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
	Template *template            `json:"template"`
}

type gitGenerator struct {
	RepoURL             string            `json:"repoURL"`
	Revision            string            `json:"revision"`
	Directories         []pathRule        `json:"directories"`
	Files               []pathRule        `json:"files"`
	PathParamPrefix     string            `json:"pathParamPrefix"`
	Values              map[string]string `json:"values"`
	Template            *template         `json:"template"`
	RequeueAfterSeconds json.RawMessage   `json:"requeueAfterSeconds"`
}

type pathRule struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

type matrixGenerator struct {
	Generators []generator `json:"generators"`
	Template   *template   `json:"template"`
}

type mergeGenerator struct {
	Generators []generator `json:"generators"`
	MergeKeys  []string    `json:"mergeKeys"`
	Template   *template   `json:"template"`
}
