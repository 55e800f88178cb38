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
	argoWave = "argocd.argoproj.io/sync-wave"
	helmHook = "helm.sh/hook"
)

// Phase is when an object is applied, in relation to the ordinary objects of its App.
type Phase int

// The phases.
const (
	PreSync Phase = iota - 1
	Sync
	PostSync
	// Test comes once all else is healthy.
	Test
)

// Occasion is what happens to an App when a hook runs.
type Occasion int

// The occasions. The first three are changes of the App.
const (
	Install Occasion = iota + 1
	Upgrade
	Rollback
	Removal
	Failure
	Testing
)

// Turn is one time at which a hook runs.
type Turn struct {
	Occasion Occasion
	Phase    Phase
}

// Hook is what an object's Argo CD or Helm hook annotations ask for. It is zero for an ordinary object.
type Hook struct {
	Turns []Turn
	// Helm is true if it runs by Helm's rules, and false for Argo CD's.
	Helm            bool
	DeleteOnSuccess bool
	DeleteOnFailure bool
	// Skipped, if set, says why the object is not applied at all.
	Skipped string
}

// On reports whether the hook has a turn on any of the occasions.
func (h Hook) On(occasions ...Occasion) bool { return len(h.Phases(occasions...)) > 0 }

// Phases returns those of the hook's turns on some occasions, in order.
func (h Hook) Phases(occasions ...Occasion) (phases []Phase) {
	for _, turn := range h.Turns {
		if slices.Contains(occasions, turn.Occasion) {
			phases = append(phases, turn.Phase)
		}
	}
	slices.Sort(phases)
	return slices.Compact(phases)
}

func inEveryChange(phase Phase) []Turn {
	return []Turn{{Install, phase}, {Upgrade, phase}, {Rollback, phase}}
}

var turnsByName = map[string][]Turn{
	"presync":       inEveryChange(PreSync),
	"sync":          inEveryChange(Sync),
	"postsync":      inEveryChange(PostSync),
	"syncfail":      {{Failure, PostSync}},
	"predelete":     {{Removal, PreSync}},
	"postdelete":    {{Removal, PostSync}},
	"pre-install":   {{Install, PreSync}},
	"post-install":  {{Install, PostSync}},
	"pre-upgrade":   {{Upgrade, PreSync}},
	"post-upgrade":  {{Upgrade, PostSync}},
	"pre-rollback":  {{Rollback, PreSync}},
	"post-rollback": {{Rollback, PostSync}},
	"pre-delete":    {{Removal, PreSync}},
	"post-delete":   {{Removal, PostSync}},
	"test":          {{Testing, Test}},
	"test-success":  {{Testing, Test}},
	// This marks an ordinary CRD.
	"crd-install": nil,
	"skip":        nil,
}

// HookOf reads the hook annotations. Argo CD's win over Helm's, as they do in Argo CD.
// A mistake in Argo CD's is an error. One in Helm's is tolerated, as it is by helm.
func HookOf(annotations map[string]string) (hook Hook, err error) {
	key := argoHook
	if _, ok := annotations[key]; !ok {
		key = helmHook
	}
	names := list(annotations[key])
	for _, name := range names {
		turns, known := turnsByName[name]
		switch {
		case known:
			hook.Turns = append(hook.Turns, turns...)
		case key == helmHook:
			return Hook{Skipped: fmt.Sprintf("%s names the unknown phase %q, for which helm skips it too", key, name)}, nil
		default:
			return Hook{}, fmt.Errorf("%s names the unknown phase %q; use one such as PreSync", key, name)
		}
	}
	if hook.Turns == nil {
		if slices.Contains(names, "skip") {
			hook.Skipped = "it is marked " + key + ": Skip"
		}
		return hook, nil
	}
	hook.Helm = key == helmHook
	return hook, hook.readDeletePolicy(annotations)
}

func (h *Hook) readDeletePolicy(annotations map[string]string) error {
	for _, key := range []string{argoHook, helmHook} {
		for _, policy := range list(annotations[key+"-delete-policy"]) {
			switch plain := strings.ReplaceAll(policy, "-", ""); {
			case plain == "hooksucceeded":
				h.DeleteOnSuccess = true
			case plain == "hookfailed":
				h.DeleteOnFailure = true
			case plain != "beforehookcreation" && key == argoHook:
				return fmt.Errorf("the hook delete policy %q is not known; use HookSucceeded, HookFailed or BeforeHookCreation", policy)
			}
		}
	}
	return nil
}

// Wave reads an object's sync wave. If it has none and weighs is true, its hook weight counts, in
// which helm takes whatever is not a number for 0.
func Wave(annotations map[string]string, weighs bool) (int, error) {
	if value, ok := annotations[argoWave]; ok {
		wave, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil {
			return 0, fmt.Errorf("%s is %q, but must be a whole number", argoWave, value)
		}
		return wave, nil
	}
	if weight, err := strconv.Atoi(annotations[helmHook+"-weight"]); err == nil && weighs {
		return weight, nil
	}
	return 0, nil
}

// IsHelmHook reports whether an object is a hook of any phase to Helm.
func IsHelmHook(object metav1.Object) bool { return object.GetAnnotations()[helmHook] != "" }

// IsHelmTest reports whether only helm test would create an object.
func IsHelmTest(object metav1.Object) bool {
	return IsHelmHook(object) && !slices.ContainsFunc(list(object.GetAnnotations()[helmHook]), func(phase string) bool { return !strings.HasPrefix(phase, "test") })
}

// SkipHelmHooks takes from a hook of Helm's its turns in some actions, such as install. It reports whether the object is still of use.
func SkipHelmHooks(object metav1.Object, actions []string) (remains bool) {
	annotations := object.GetAnnotations()
	turns := list(annotations[helmHook])
	left := slices.DeleteFunc(slices.Clone(turns), func(turn string) bool {
		_, action, _ := strings.Cut(turn, "-")
		return turn != "crd-install" && slices.Contains(actions, action)
	})
	if len(left) < len(turns) {
		annotations[helmHook] = strings.Join(left, ",")
		object.SetAnnotations(annotations)
	}
	return len(left) > 0 || len(turns) == 0
}
