package recipe

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Tool is the one whose objects declare Apps.
type Tool string

// The tools, as people call them.
const (
	Flux   Tool = "Flux"
	ArgoCD Tool = "Argo CD"
)

// Role is what a rendered object is to a Tool.
type Role int

// The roles. Only Ordinary objects are applied.
const (
	Ordinary Role = iota
	// Declaration is for an object that declares an App, or that such an object refers to.
	Declaration
	// Installation is for a part of the tool itself.
	Installation
	// Accessory is for an object that only the tool would act on, and that deploys nothing.
	Accessory
	// Unknown is for an object that is meant for the tool, and of a kind that the tool does not have.
	Unknown
)

var (
	fluxDeclarations = []string{
		"Kustomization.kustomize.toolkit.fluxcd.io",
		"HelmRelease.helm.toolkit.fluxcd.io",
		"Bucket.source.toolkit.fluxcd.io",
		"ExternalArtifact.source.toolkit.fluxcd.io",
		"GitRepository.source.toolkit.fluxcd.io",
		"HelmChart.source.toolkit.fluxcd.io",
		"HelmRepository.source.toolkit.fluxcd.io",
		"OCIRepository.source.toolkit.fluxcd.io",
		"ArtifactGenerator.source.extensions.fluxcd.io",
		"ResourceSet." + operatorGroup,
	}
	fluxAccessories = []string{"notification.toolkit.fluxcd.io", "image.toolkit.fluxcd.io"}
	argoKinds       = []string{"Application", "ApplicationSet", "AppProject"}
)

const (
	argoGroup     = "argoproj.io"
	operatorGroup = "fluxcd.controlplane.io"
	partOf        = "app.kubernetes.io/part-of"
)

// RoleOf sorts an object. The tool's namespace is ordinary, since repositories keep their own settings there.
func (t Tool) RoleOf(object *unstructured.Unstructured) Role {
	kind := object.GroupVersionKind().GroupKind()
	switch role := t.roleOfKind(kind); {
	case role != Ordinary, kind.String() == "Namespace":
		return role
	case t.isMistyped(object):
		return Unknown
	case t.roleOfKind(definedBy(object)) != Ordinary, t.isPartOf(object.GetLabels()):
		return Installation
	}
	return Ordinary
}

func (t Tool) roleOfKind(kind schema.GroupKind) Role {
	switch {
	case t == ArgoCD && kind.Group == argoGroup && slices.Contains(argoKinds, kind.Kind):
		return Declaration
	case t != Flux:
		return Ordinary
	case slices.Contains(fluxDeclarations, kind.String()):
		return Declaration
	case kind.Group == operatorGroup:
		return Installation
	case slices.Contains(fluxAccessories, kind.Group):
		return Accessory
	case strings.HasSuffix(kind.Group, ".toolkit.fluxcd.io"), kind.Group == "source.extensions.fluxcd.io":
		return Unknown
	}
	return Ordinary
}

// isMistyped reports whether an object of another kind has the fields of a declaration, and its group or its kind.
func (t Tool) isMistyped(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	spec, _ := object.Object["spec"].(map[string]any)
	if t == Flux {
		return kind.Kind == "Kustomization" && spec["sourceRef"] != nil
	}
	return t == ArgoCD && (kind.Group == argoGroup || slices.Contains(argoKinds, kind.Kind)) && (spec["destination"] != nil || spec["generators"] != nil)
}

// definedBy returns the kind of a CRD, and zero for any other object.
func definedBy(object *unstructured.Unstructured) (kind schema.GroupKind) {
	if object.GetKind() == "CustomResourceDefinition" {
		kind.Group, _, _ = unstructured.NestedString(object.Object, "spec", "group")
		kind.Kind, _, _ = unstructured.NestedString(object.Object, "spec", "names", "kind")
	}
	return kind
}

func (t Tool) isPartOf(labels map[string]string) bool {
	if t == Flux {
		return labels[partOf] == "flux" || labels["app.kubernetes.io/name"] == "flux-operator"
	}
	return labels[partOf] == "argocd" || labels["argocd.argoproj.io/secret-type"] != ""
}
