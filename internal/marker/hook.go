package marker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// HookOf reads the hook annotations. Argo CD's win over Helm's, as they do in
// Argo CD. Helm's crd-install marks an ordinary CRD.
func HookOf(annotations map[string]string) (Hook, error) {
	key := argoHook
	if _, ok := annotations[key]; !ok {
		key = helmHook
	}
	var hook Hook
	var asked []Hook
	for _, name := range list(annotations[key]) {
		if phase, runs := phasesRun[name]; runs {
			asked = append(asked, phase)
		} else if slices.Contains(phasesNotRun, name) {
			hook.NotRun = append(hook.NotRun, name)
		} else if name != "crd-install" {
			return Hook{}, fmt.Errorf("%s names the unknown phase %q", key, name)
		}
	}
	for _, phase := range asked {
		if phase.Phase != asked[0].Phase {
			return Hook{}, fmt.Errorf("%s asks for more than one of before, during and after the sync; give each an object of its own", key)
		}
		hook.Phase, hook.OnInstall, hook.OnChange = phase.Phase, hook.OnInstall || phase.OnInstall, hook.OnChange || phase.OnChange
	}
	for _, policy := range list(annotations[argoHook+"-delete-policy"] + "," + annotations[helmHook+"-delete-policy"]) {
		switch strings.ReplaceAll(policy, "-", "") {
		case "hooksucceeded":
			hook.DeleteOnSuccess = true
		case "hookfailed":
			hook.DeleteOnFailure = true
		case "beforehookcreation":
		default:
			return Hook{}, fmt.Errorf("the hook delete policy %q is not known", policy)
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
