package recipe

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"
)

// Application is one source of an Argo CD Application. Which tool renders it may show only in its folder.
type Application struct {
	// Name is the Application's.
	Name  string
	Tools Tools
	// Refs are the Application's sources that values files may name as $REF.
	Refs map[string]Source
	// Env is what stands in the place of $NAME in some fields.
	Env map[string]string
}

// Tools has the fields of an Application's source that a file in its folder may override, under Argo CD's names.
type Tools struct {
	Helm      *HelmOptions      `json:"helm,omitempty"`
	Kustomize *KustomizeOptions `json:"kustomize,omitempty"`
	Directory *DirectoryOptions `json:"directory,omitempty"`
	Plugin    *Plugin           `json:"plugin,omitempty"`
}

// Plugin is a config management plug-in, which is refused.
type Plugin struct {
	Name       string          `json:"name,omitempty"`
	Env        json.RawMessage `json:"env,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

// Refusal says why an App with the plug-in fails.
func (p Plugin) Refusal() string {
	name := "a plug-in"
	if p.Name != "" {
		name = "the plug-in " + p.Name
	}
	return "it needs " + name + ", and trimtab runs none; commit the plug-in's output, or use kustomize, Helm or Jsonnet"
}

// HelmOptions are those of helm template.
type HelmOptions struct {
	ReleaseName             string          `json:"releaseName,omitempty"`
	Namespace               string          `json:"namespace,omitempty"`
	ValueFiles              []string        `json:"valueFiles,omitempty"`
	IgnoreMissingValueFiles bool            `json:"ignoreMissingValueFiles,omitempty"`
	Values                  string          `json:"values,omitempty"`
	ValuesObject            map[string]any  `json:"valuesObject,omitempty"`
	Parameters              []Parameter     `json:"parameters,omitempty"`
	FileParameters          []FileParameter `json:"fileParameters,omitempty"`
	SkipCRDs                bool            `json:"skipCrds,omitempty"`
	SkipSchemaValidation    bool            `json:"skipSchemaValidation,omitempty"`
	KubeVersion             string          `json:"kubeVersion,omitempty"`
	APIVersions             []string        `json:"apiVersions,omitempty"`

	// These only tune Argo CD, which runs no test.
	Version         string `json:"version,omitempty"`
	PassCredentials bool   `json:"passCredentials,omitempty"`
	SkipTests       bool   `json:"skipTests,omitempty"`
}

// Parameter is helm's --set, or its --set-string.
type Parameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString,omitempty"`
}

// FileParameter is helm's --set-file.
type FileParameter struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// KustomizeOptions are edits of a kustomization.
type KustomizeOptions struct {
	Namespace                 string            `json:"namespace,omitempty"`
	NamePrefix                string            `json:"namePrefix,omitempty"`
	NameSuffix                string            `json:"nameSuffix,omitempty"`
	Images                    []string          `json:"images,omitempty"`
	Replicas                  []Replicas        `json:"replicas,omitempty"`
	Patches                   []types.Patch     `json:"patches,omitempty"`
	Components                []string          `json:"components,omitempty"`
	IgnoreMissingComponents   bool              `json:"ignoreMissingComponents,omitempty"`
	CommonLabels              map[string]string `json:"commonLabels,omitempty"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates,omitempty"`
	CommonAnnotations         map[string]string `json:"commonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst,omitempty"`
	KubeVersion               string            `json:"kubeVersion,omitempty"`
	APIVersions               []string          `json:"apiVersions,omitempty"`

	// These only tune Argo CD.
	Version                string `json:"version,omitempty"`
	ForceCommonLabels      bool   `json:"forceCommonLabels,omitempty"`
	ForceCommonAnnotations bool   `json:"forceCommonAnnotations,omitempty"`
}

// Replicas is the count for the workloads of one name.
type Replicas struct {
	Name  string             `json:"name"`
	Count intstr.IntOrString `json:"count"`
}

// DirectoryOptions say which files of a folder are read.
type DirectoryOptions struct {
	Recurse bool   `json:"recurse,omitempty"`
	Include string `json:"include,omitempty"`
	Exclude string `json:"exclude,omitempty"`
	Jsonnet struct {
		ExtVars []JsonnetVariable `json:"extVars,omitempty"`
		TLAs    []JsonnetVariable `json:"tlas,omitempty"`
		Libs    []string          `json:"libs,omitempty"`
	} `json:"jsonnet,omitzero"`
}

// JsonnetVariable is text, or with Code an expression.
type JsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code,omitempty"`
}
