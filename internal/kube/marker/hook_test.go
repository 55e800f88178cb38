package marker

import (
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func words(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r == ',' || r <= ' ' })
}

func FuzzHooks(f *testing.F) {
	f.Add("PreSync", "HookSucceeded,HookFailed")
	f.Add("pre-install, pre-upgrade", "before-hook-creation,hook-succeeded")
	f.Add("post-upgrade,pre-delete,test", "")
	f.Add("PreSync,PostSync", "")
	f.Add("crd-install", "never")
	f.Add("presink", "")
	f.Add(",\n", ",")
	f.Fuzz(func(t *testing.T, phases, policy string) {
		hooks, err := Hooks(map[string]string{helmHook: phases, helmHook + "-delete-policy": policy})

		// Neither the tool nor order nor repetition matters, and Argo CD's annotation wins.
		reversed := words(phases + "," + phases)
		slices.Reverse(reversed)
		others, otherErr := Hooks(map[string]string{argoHook: strings.Join(reversed, " , "), argoHook + "-delete-policy": policy, helmHook: "unknown"})
		if (err == nil) != (otherErr == nil) || len(hooks) != len(others) || (err == nil) == (hooks == nil) {
			t.Fatalf("Helm's reads as %+v, %v; Argo CD's as %+v, %v", hooks, err, others, otherErr)
		}
		policies := words(strings.ReplaceAll(policy, "-", ""))
		for i, hook := range hooks {
			others[i].NotRun = hook.NotRun
			if !reflect.DeepEqual(hook, others[i]) {
				t.Fatalf("Helm's reads as %+v; Argo CD's as %+v", hook, others[i])
			}
			if hook.DeleteOnSuccess != slices.Contains(policies, "hooksucceeded") || hook.DeleteOnFailure != slices.Contains(policies, "hookfailed") {
				t.Fatalf("the policy %q reads as %+v", policy, hook)
			}
		}
		if err == nil {
			checkPhases(t, hooks, words(phases))
		}
	})
}

// checkPhases derives the hooks from how their phases are spelled. None may be dropped in silence.
func checkPhases(t *testing.T, hooks []Hook, names []string) {
	want, got := map[Phase][2]bool{}, map[Phase][2]bool{}
	for _, name := range names {
		if name == "crd-install" || slices.Contains(hooks[0].NotRun, name) {
			continue
		}
		phase, both := map[string]Phase{"pre": PreSync, "pos": PostSync}[name[:3]], strings.HasSuffix(name, "sync")
		want[phase] = [2]bool{want[phase][0] || both || strings.HasSuffix(name, "-install"), want[phase][1] || both || strings.HasSuffix(name, "-upgrade")}
	}
	for _, hook := range hooks {
		if hook.Runs() {
			got[hook.Phase] = [2]bool{hook.OnInstall, hook.OnChange}
		}
	}
	if !maps.Equal(got, want) || len(hooks) != max(len(want), 1) {
		t.Fatalf("%q read as %+v", names, hooks)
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
