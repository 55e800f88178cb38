package marker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	argoHook = "argocd.argoproj.io/hook"
	helmHook = "helm.sh/hook"
)

// Phase is when in a sync an object is applied.
type Phase int

// The phases.
const (
	PreSync Phase = iota - 1
	Sync
	PostSync
)

// Hook is what an object's Argo CD or Helm hook annotations ask for.
type Hook struct {
	Phase Phase
	// OnInstall and OnChange say which syncs it runs in. With neither, the
	// object is no hook, or only one of the phases in NotRun.
	OnInstall, OnChange              bool
	DeleteOnSuccess, DeleteOnFailure bool
	// NotRun lists the phases that it asks for and trimtab does not run.
	NotRun []string
}

// Runs reports whether the hook has a phase that trimtab runs.
func (h Hook) Runs() bool { return h.OnInstall || h.OnChange }

// OnDelete reports whether the hook expects to run when its App is deleted.
func (h Hook) OnDelete() bool {
	return slices.ContainsFunc(h.NotRun, func(phase string) bool { return strings.HasSuffix(phase, "delete") })
}

var (
	phasesRun = map[string]Hook{
		"presync":      {Phase: PreSync, OnInstall: true, OnChange: true},
		"sync":         {Phase: Sync, OnInstall: true, OnChange: true},
		"postsync":     {Phase: PostSync, OnInstall: true, OnChange: true},
		"pre-install":  {Phase: PreSync, OnInstall: true},
		"post-install": {Phase: PostSync, OnInstall: true},
		"pre-upgrade":  {Phase: PreSync, OnChange: true},
		"post-upgrade": {Phase: PostSync, OnChange: true},
	}
	phasesNotRun = []string{
		"skip", "syncfail", "predelete", "postdelete",
		"pre-delete", "post-delete", "pre-rollback", "post-rollback", "test", "test-success", "test-failure",
	}
)

// Hooks reads the hook annotations, and returns one Hook for each of before,
// during and after that they ask for, or else one that does not run. Argo CD's
// win over Helm's, as they do in Argo CD. Helm's crd-install marks an ordinary CRD.
func Hooks(annotations map[string]string) ([]Hook, error) {
	key := argoHook
	if _, ok := annotations[key]; !ok {
		key = helmHook
	}
	common, err := deletePolicy(annotations)
	if err != nil {
		return nil, err
	}
	var asked []Hook
	for _, name := range list(annotations[key]) {
		if phase, runs := phasesRun[name]; runs {
			asked = append(asked, phase)
		} else if slices.Contains(phasesNotRun, name) {
			common.NotRun = append(common.NotRun, name)
		} else if name != "crd-install" {
			return nil, fmt.Errorf("%s names the unknown phase %q; use one such as PreSync or pre-install", key, name)
		}
	}
	slices.SortFunc(asked, func(a, b Hook) int { return int(a.Phase - b.Phase) })
	hooks := []Hook{common}
	for i, phase := range asked {
		if i > 0 && phase.Phase != asked[i-1].Phase {
			hooks = append(hooks, common)
		}
		last := &hooks[len(hooks)-1]
		last.Phase = phase.Phase
		last.OnInstall = last.OnInstall || phase.OnInstall
		last.OnChange = last.OnChange || phase.OnChange
	}
	return hooks, nil
}

func deletePolicy(annotations map[string]string) (hook Hook, err error) {
	for _, policy := range list(annotations[argoHook+"-delete-policy"] + "," + annotations[helmHook+"-delete-policy"]) {
		switch strings.ReplaceAll(policy, "-", "") {
		case "hooksucceeded":
			hook.DeleteOnSuccess = true
		case "hookfailed":
			hook.DeleteOnFailure = true
		case "beforehookcreation":
		default:
			return Hook{}, fmt.Errorf("the hook delete policy %q is not known; use hook-succeeded, hook-failed or before-hook-creation", policy)
		}
	}
	return hook, nil
}

// Wave reads an object's sync wave, or its hook weight.
func Wave(annotations map[string]string) (int, error) {
	for _, key := range []string{"argocd.argoproj.io/sync-wave", helmHook + "-weight"} {
		if value, ok := annotations[key]; ok {
			wave, err := strconv.Atoi(strings.TrimSpace(value))
			if err != nil {
				return 0, fmt.Errorf("%s is %q, but must be a whole number", key, value)
			}
			return wave, nil
		}
	}
	return 0, nil
}

// IsHelmHook reports whether an object is a hook of any phase to Helm.
func IsHelmHook(object metav1.Object) bool { return object.GetAnnotations()[helmHook] != "" }

// IsHelmTest reports whether only helm test would create an object.
func IsHelmTest(object metav1.Object) bool {
	return IsHelmHook(object) && !slices.ContainsFunc(list(object.GetAnnotations()[helmHook]), func(phase string) bool { return !strings.HasPrefix(phase, "test") })
}
