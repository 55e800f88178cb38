package marker

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ArgoSkipAnnotation has Argo CD leave an Application alone, if it is "true".
const ArgoSkipAnnotation = "argocd.argoproj.io/skip-reconcile"

// ArgoFinalizer starts the finalizers by which the deletion of an Application takes its objects along.
const ArgoFinalizer = "resources-finalizer.argocd.argoproj.io"

// argoPhases has the phase of Argo CD in which each of Helm's hooks runs there. It runs no other.
var argoPhases = map[string]string{
	"pre-install":  "PreSync",
	"pre-upgrade":  "PreSync",
	"post-install": "PostSync",
	"post-upgrade": "PostSync",
	"pre-delete":   "PreDelete",
	"post-delete":  "PostDelete",
}

// HookAsInArgoCD gives a hook of Helm's the annotation by which it runs as Argo CD runs it.
func HookAsInArgoCD(object metav1.Object) {
	annotations := object.GetAnnotations()
	if _, has := annotations[argoHook]; has || !IsHelmHook(object) || annotations[helmHook] == "crd-install" {
		return
	}
	var phases []string
	for _, name := range list(annotations[helmHook]) {
		if phase := argoPhases[name]; phase != "" && !slices.Contains(phases, phase) {
			phases = append(phases, phase)
		}
	}
	if phases == nil && IsHelmTest(object) {
		return
	}
	if phases == nil {
		phases = []string{"Skip"}
	}
	annotations[argoHook] = strings.Join(phases, ",")
	object.SetAnnotations(annotations)
}

// AddSyncOptions gives an object options of its Application, such as Replace=true, unless it has another value for one.
func AddSyncOptions(object metav1.Object, options []string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	for _, option := range options {
		if name, _, _ := strings.Cut(option, "="); !strings.Contains(annotations[argoOptions], name+"=") {
			annotations[argoOptions] = strings.TrimPrefix(annotations[argoOptions]+","+option, ",")
		}
	}
	object.SetAnnotations(annotations)
}
