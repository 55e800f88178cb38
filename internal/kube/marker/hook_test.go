package marker

import (
	"math/big"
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
		helms, err := HookOf(map[string]string{helmHook: phases, helmHook + "-delete-policy": policy})
		if err != nil {
			t.Fatalf("helm tolerates %q and %q, and trimtab says %v", phases, policy, err)
		}
		// Neither the tool nor order nor repetition matters, and Argo CD's annotation wins.
		reversed := words(phases + "," + phases)
		slices.Reverse(reversed)
		argos, err := HookOf(map[string]string{argoHook: strings.Join(reversed, " , "), helmHook: "unknown"})
		if isUnknown := strings.Contains(helms.Skipped, "unknown phase"); isUnknown != (err != nil) {
			t.Fatalf("Helm's reads as %+v; Argo CD's as %+v, %v", helms, argos, err)
		}
		for occasion := Install; occasion <= Testing; occasion++ {
			if !slices.Equal(helms.Phases(occasion), argos.Phases(occasion)) {
				t.Fatalf("Helm's reads as %+v; Argo CD's as %+v", helms, argos)
			}
		}
		policies := words(strings.ReplaceAll(policy, "-", ""))
		asks := func(policy string) bool { return helms.Turns != nil && slices.Contains(policies, policy) }
		if helms.DeleteOnSuccess != asks("hooksucceeded") || helms.DeleteOnFailure != asks("hookfailed") {
			t.Fatalf("the policy %q reads as %+v", policy, helms)
		}
		if err == nil {
			checkPhases(t, helms, words(phases))
		}
	})
}

// checkPhases derives a hook's turns from how its phases are spelled. None may be dropped in silence.
func checkPhases(t *testing.T, hook Hook, names []string) {
	occasions := map[string][]Occasion{
		"sync":     {Install, Upgrade, Rollback},
		"install":  {Install},
		"upgrade":  {Upgrade},
		"rollback": {Rollback},
		"delete":   {Removal},
	}
	for _, name := range names {
		phase := map[string]Phase{"pre": PreSync, "pos": PostSync}[name[:3]]
		for ending, wanted := range occasions {
			for _, occasion := range wanted {
				if strings.HasSuffix(name, ending) && name != "crd-install" && !slices.Contains(hook.Turns, Turn{occasion, phase}) {
					t.Fatalf("%q reads as %+v", names, hook)
				}
			}
		}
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
		got, err := Wave(map[string]string{waveKey: value, weightKey: weight}, true)
		if valid && (err != nil || int64(got) != want.Int64()) || !valid && (err == nil || !strings.Contains(err.Error(), waveKey)) {
			t.Fatalf("the wave %q reads as %d, %v", value, got, err)
		}
		// To helm, a weight that is not just a number is 0.
		if !valid || value != strings.TrimSpace(value) {
			want = new(big.Int)
		}
		if got, err := Wave(map[string]string{weightKey: value}, true); err != nil || int64(got) != want.Int64() {
			t.Fatalf("the weight %q reads as %d, %v", value, got, err)
		}
	})
}
