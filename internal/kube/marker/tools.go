package marker

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Marks of other tools that say who has applied an object.
const (
	FluxNameLabel              = "kustomize.toolkit.fluxcd.io/name"
	FluxNamespaceLabel         = "kustomize.toolkit.fluxcd.io/namespace"
	FluxReleaseLabel           = "helm.toolkit.fluxcd.io/name"
	FluxReleaseNamespaceLabel  = "helm.toolkit.fluxcd.io/namespace"
	ArgoTrackingAnnotation     = "argocd.argoproj.io/tracking-id"
	ArgoInstallationAnnotation = "argocd.argoproj.io/installation-id"
	ArgoInstanceLabel          = "argocd.argoproj.io/instance"
	// InstanceLabel is how Argo CD did before version 3.
	InstanceLabel = "app.kubernetes.io/instance"
)

// TakeoverLabels are those of what a takeover has changed. Several origins may share a cluster, and a source's name.
func TakeoverLabels(origin, source string) labels.Set {
	return labels.Set{TakeoverOriginLabel: origin, TakeoverLabel: source}
}

// tool is another deployment tool.
type tool struct {
	name string
	// claim is the label or annotation by which it owns an object.
	claim string
	// tracking are the prefixes of its other bookkeeping labels and annotations.
	tracking []string
	managers []string
	// byManager says that owning fields is a claim even without the mark.
	byManager bool
}

var tools = []tool{
	{"Flux", FluxNameLabel, []string{FluxNamespaceLabel, "kustomize.toolkit.fluxcd.io/checksum"}, []string{"kustomize-controller"}, true},
	{"Argo CD", ArgoTrackingAnnotation, []string{ArgoInstallationAnnotation}, []string{"argocd-controller", "argocd-application-controller"}, true},
	{"Argo CD", ArgoInstanceLabel, nil, nil, false},
	{"Helm", "meta.helm.sh/release-name", []string{"meta.helm.sh/", FluxReleaseLabel, FluxReleaseNamespaceLabel}, []string{"helm", "helm-controller"}, false},
	{"kapp", "kapp.k14s.io/app", []string{"kapp.k14s.io/association", "kapp.k14s.io/identity", "kapp.k14s.io/original"}, []string{"kapp"}, false},
	{"Config Sync", "config.k8s.io/owning-inventory", []string{"configsync.gke.io/", "configmanagement.gke.io/"}, []string{"configsync.gke.io"}, true},
}

// Tool names the other tool that owns an object, with its evidence, or returns
// "". managers are the field managers that own something in it.
func Tool(object metav1.Object, managers []string) string {
	labels := object.GetLabels()
	annotations := object.GetAnnotations()
	for _, t := range tools {
		if value := labels[t.claim] + annotations[t.claim]; value != "" {
			return t.name + " (" + t.claim + ": " + value + ")"
		}
	}
	for _, t := range tools {
		for _, manager := range managers {
			if t.byManager && slices.Contains(t.managers, manager) {
				return t.name + " (field manager " + manager + ")"
			}
		}
	}
	return ""
}

// IsToolManager reports whether a field manager is another deployment tool's.
func IsToolManager(manager string) bool {
	return slices.ContainsFunc(tools, func(t tool) bool { return slices.Contains(t.managers, manager) })
}

// IsTracking reports whether a label or annotation is another tool's bookkeeping.
func IsTracking(key string) bool {
	return slices.ContainsFunc(tools, func(t tool) bool {
		return key == t.claim || slices.ContainsFunc(t.tracking, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}

// IsOfOwnership reports whether a label or annotation is one that changes when an object goes from one tool to another.
func IsOfOwnership(key string) bool {
	return IsTracking(key) || slices.Contains([]string{
		OriginLabel, SourceLabel, AppLabel, RunAnnotation, RevisionAnnotation, argoHook, argoOptions, "kustomize.toolkit.fluxcd.io/ssa",
		InstanceLabel, "app.kubernetes.io/managed-by", "kubectl.kubernetes.io/last-applied-configuration",
	}, key)
}
