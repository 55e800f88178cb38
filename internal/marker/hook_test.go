package marker

import (
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func words(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == ',' || r <= ' ' })
}

func FuzzHookOf(f *testing.F) {
	f.Add("PreSync", "HookSucceeded,HookFailed")
	f.Add("pre-install, pre-upgrade", "before-hook-creation,hook-succeeded")
	f.Add("post-upgrade,pre-delete,test", "")
	f.Add("PreSync,PostSync", "")
	f.Add("crd-install", "never")
	f.Add("presink", "")
	f.Add(",\n", ",")
	f.Fuzz(func(t *testing.T, phases, policy string) {
		hook, err := HookOf(map[string]string{helmHook: phases, helmHook + "-delete-policy": policy})

		// Neither the tool nor order nor repetition matters, and Argo CD's annotation wins.
		reversed := words(phases + "," + phases)
		slices.Reverse(reversed)
		other, otherErr := HookOf(map[string]string{argoHook: strings.Join(reversed, " , "), argoHook + "-delete-policy": policy, helmHook: "unknown"})
		if other.NotRun = hook.NotRun; (err == nil) != (otherErr == nil) || !reflect.DeepEqual(hook, other) {
			t.Fatalf("Helm's reads as %+v, %v; Argo CD's as %+v, %v", hook, err, other, otherErr)
		}
		if err != nil {
			if !reflect.DeepEqual(hook, Hook{}) {
				t.Fatalf("%+v comes with the error %v", hook, err)
			}
			return
		}
		checkPhases(t, hook, words(phases))
		policies := words(strings.ReplaceAll(policy, "-", ""))
		if hook.DeleteOnSuccess != slices.Contains(policies, "hooksucceeded") || hook.DeleteOnFailure != slices.Contains(policies, "hookfailed") {
			t.Fatalf("the policy %q reads as %+v", policy, hook)
		}
	})
}

// checkPhases derives the hook from how its phases are spelled. None may be dropped in silence.
func checkPhases(t *testing.T, hook Hook, names []string) {
	var onInstall, onChange bool
	for _, name := range names {
		if name == "crd-install" || slices.Contains(hook.NotRun, name) {
			continue
		}
		both, install, upgrade := strings.HasSuffix(name, "sync"), strings.HasSuffix(name, "-install"), strings.HasSuffix(name, "-upgrade")
		onInstall, onChange = onInstall || both || install, onChange || both || upgrade
		if !both && !install && !upgrade || strings.HasPrefix(name, "pre") != (hook.Phase == PreSync) || strings.HasPrefix(name, "post") != (hook.Phase == PostSync) {
			t.Fatalf("%q reads as %+v", name, hook)
		}
	}
	if hook.OnInstall != onInstall || hook.OnChange != onChange || !hook.Runs() && hook.Phase != Sync {
		t.Fatalf("%q read as %+v", names, hook)
	}
}

func FuzzWave(f *testing.F) {
	for _, seed := range []string{"0", "-5", "+3", " 7\n", "010", "", "1.5", "0x10", "1_000", "9223372036854775808"} {
		f.Add(seed, "1")
	}
	f.Fuzz(func(t *testing.T, value, weight string) {
		const waveKey, weightKey = "argocd.argoproj.io/sync-wave", "helm.sh/hook-weight"
		want, valid := new(big.Int).SetString(strings.TrimSpace(value), 10)
		valid = valid && want.IsInt64() && int64(int(want.Int64())) == want.Int64()
		for key, annotations := range map[string]map[string]string{
			waveKey:   {waveKey: value, weightKey: weight},
			weightKey: {weightKey: value},
		} {
			got, err := Wave(annotations)
			if valid && (err != nil || int64(got) != want.Int64()) || !valid && (err == nil || !strings.Contains(err.Error(), key)) {
				t.Fatalf("%q reads as %d, %v", annotations, got, err)
			}
		}
	})
}
