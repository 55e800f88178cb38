package desired

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// changes are the occasions on which an App's output is applied.
var changes = []marker.Occasion{marker.Install, marker.Upgrade, marker.Rollback}

// Runs reports whether the objects of a kind run to an end.
func Runs(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Job.batch", "Pod", "Workflow.argoproj.io"}, kind.String())
}

// holdsOthers reports whether the deletion of an object of a kind takes data or other objects along. No delete policy applies to it.
func holdsOthers(kind schema.GroupKind) bool {
	return stageOf(kind) == stageDefinitions || slices.Contains([]string{"PersistentVolumeClaim", "PersistentVolume"}, kind.String())
}

// IsHook is false for a Namespace or CRD that comes before all hooks, whatever it is marked as.
func (o *Object) IsHook() bool { return o.Hook.Turns != nil && o.Order.Phase() != PhaseDefinitions }

// IsRunHook is true for a hook that is made anew for each of its turns. Any
// other hook lasts, and is an ordinary object from its first turn on.
func (o *Object) IsRunHook() bool {
	return o.IsHook() && (Runs(o.Manifest.GroupKind()) || o.Hook.DeleteOnSuccess || o.aside)
}

// IsRun is true for an object whose creation starts something that cannot be taken back.
func (o *Object) IsRun() bool { return o.IsJob() || o.IsRunHook() }

// isOfChanges is false for a hook that runs only on other occasions.
func (o *Object) isOfChanges() bool { return o.Hook.Turns == nil || o.Hook.On(changes...) }

// withTests has a hook that is a test run after each install and upgrade too.
func withTests(hook marker.Hook) marker.Hook {
	if hook.On(marker.Testing) {
		hook.Turns = append(hook.Turns, marker.Turn{Occasion: marker.Install, Phase: marker.Test}, marker.Turn{Occasion: marker.Upgrade, Phase: marker.Test})
	}
	return hook
}

// twin is a copy of a hook under another name.
type twin struct {
	suffix string
	hook   marker.Hook
}

var twinSuffixes = map[marker.Phase]string{marker.Sync: "-sync", marker.PostSync: "-post", marker.Test: "-test"}

// splitArgoHook leaves a hook of Argo CD its first phase. One that runs gets a twin for each
// other, so that the logs of every run remain. One of another kind stays for the whole change.
func splitArgoHook(hook marker.Hook, kind schema.GroupKind) (marker.Hook, []twin) {
	phases := hook.Phases(changes...)
	if hook.Helm || phases == nil {
		return hook, nil
	}
	suffixOf := func(turn marker.Turn) string {
		switch {
		case turn.Occasion == marker.Failure:
			return "-fail"
		case slices.Contains(changes, turn.Occasion) && turn.Phase != phases[0]:
			return twinSuffixes[turn.Phase]
		}
		return ""
	}
	under := func(suffix string) marker.Hook {
		part := hook
		part.Turns = list.Filter(hook.Turns, func(turn marker.Turn) bool { return suffixOf(turn) == suffix })
		return part
	}
	var twins []twin
	for _, suffix := range []string{"-sync", "-post", "-test", "-fail"} {
		if part := under(suffix); part.Turns != nil && Runs(kind) {
			twins = append(twins, twin{suffix, part})
		}
	}
	if Runs(kind) {
		return under(""), twins
	}
	return hook, nil
}

func renamed(manifest render.Object, suffix string) render.Object {
	content := manifest.Content()
	manifest.Name = naming.Derive(manifest.Name + suffix)
	content.SetName(manifest.Name)
	manifest.JSON, _ = json.Marshal(content.Object) // it was decoded from JSON
	return manifest
}

// digests returns what an object adds to the digest of its bundle, which stored records hold. A hook
// that runs in two phases counts once for each, and one that no install or upgrade runs not at all.
func (o *Object) digests(key Digester) []string {
	phases := o.Hook.Phases(marker.Install, marker.Upgrade)
	if o.Hook.Turns != nil && phases == nil {
		return nil
	}
	all := []string{o.Digest}
	for i := 1; i < len(phases) && Runs(o.Manifest.GroupKind()); i++ {
		all = append(all, o.digestOf(renamed(o.Manifest, twinSuffixes[phases[i]]), key))
	}
	return all
}

// sequence gives each of Helm's hooks a stage of its own. helm runs those of one weight by name, and then by kind.
func sequence(objects []*Object) {
	place := func(o *Object) int {
		if i := slices.Index(releaseutil.InstallOrder, o.Manifest.Kind); i >= 0 {
			return i
		}
		return len(releaseutil.InstallOrder)
	}
	hooks := list.Filter(objects, func(o *Object) bool { return o.IsHook() && o.Hook.Helm })
	slices.SortStableFunc(hooks, func(a, b *Object) int {
		return cmp.Or(strings.Compare(a.Manifest.Name, b.Manifest.Name), place(a)-place(b), strings.Compare(a.Manifest.Kind, b.Manifest.Kind))
	})
	for i, o := range hooks {
		o.Order = o.Order.AtStage(StageAdmission + 1 + i)
	}
}

// withoutForerunners merges the hook by which a chart makes an object, such as
// a ServiceAccount, exist early with the object itself, which takes its turn.
func withoutForerunners(objects []*Object) []*Object {
	isEarly := func(o *Object) bool { return o.Hook.Turns != nil && !Runs(o.Manifest.GroupKind()) }
	for _, hook := range list.Filter(objects, isEarly) {
		i := slices.IndexFunc(objects, func(o *Object) bool { return o.Hook.Turns == nil && o.Key() == hook.Key() })
		if i < 0 {
			continue
		}
		if hook.Order.Compare(objects[i].Order) < 0 {
			objects[i].Order = hook.Order
			objects[i].Unawaited = hook.Unawaited
		}
		objects = slices.DeleteFunc(objects, func(o *Object) bool { return o == hook })
	}
	return objects
}

// withTurns gives each hook its turns. Where a chart declares one hook twice, for
// different turns, the first stands for both.
func withTurns(objects []*Object) (merged []*Object) {
	hooks := map[string]*Object{}
	for _, o := range objects {
		if !o.IsHook() {
			merged = append(merged, o)
			continue
		}
		name := fmt.Sprint(o.Manifest.Version, o.Key().Group, o.Key())
		first := hooks[name]
		if first == nil || first.sharesTurn(o) {
			first = o
			first.turns = map[marker.Occasion][]*Object{}
			hooks[name] = first
			merged = append(merged, first)
		}
		first.addTurnsOf(o)
	}
	return merged
}

func (o *Object) sharesTurn(other *Object) bool {
	return slices.ContainsFunc(other.Hook.Turns, func(turn marker.Turn) bool {
		return slices.ContainsFunc(o.turns[turn.Occasion], func(own *Object) bool { return own.Order.Phase() == int(turn.Phase) })
	})
}

func (o *Object) addTurnsOf(hook *Object) {
	for _, occasion := range changes {
		phases := hook.Hook.Phases(occasion)
		if len(phases) > 1 && (!hook.IsRunHook() || !hook.Hook.Helm) {
			phases = phases[:1] // it is still there in the later ones
		}
		for _, phase := range phases {
			o.turns[occasion] = append(o.turns[occasion], hook.in(phase))
		}
		slices.SortFunc(o.turns[occasion], func(a, b *Object) int { return a.Order.Compare(b.Order) })
		for i, turn := range o.turns[occasion] {
			turn.CreateOnly = turn.CreateOnly && i == 0
		}
	}
}

// in returns the hook as it runs in a phase.
func (o *Object) in(phase marker.Phase) *Object {
	moved := *o
	moved.Order[0] = int(phase)
	return &moved
}

// Turn is a hook as it runs at one time in a change.
type Turn struct {
	Object *Object
	// Earlier and Later count the hook's other turns in that change.
	Earlier, Later int
}

// TurnOn returns the turn that a hook has come to on an occasion, once some phases have passed. It returns false if it has none.
func (o *Object) TurnOn(occasion marker.Occasion, passed int) (Turn, bool) {
	turns := o.turns[occasion]
	for i, turn := range turns {
		if later := len(turns) - 1 - i; later == 0 || turn.Order.Phase() >= int(marker.PreSync)+passed {
			return Turn{Object: turn, Earlier: i, Later: later}, true
		}
	}
	return Turn{}, false
}

// Aside returns a bundle of the hooks for one phase of an occasion that is no change.
// While the App's ordinary objects are there, a hook that has the name of one is left out.
func (b *Bundle) Aside(occasion marker.Occasion, phase marker.Phase) *Bundle {
	aside := &Bundle{Spec: b.Spec, Digest: b.Digest, Kinds: b.Kinds, Secrets: b.Secrets}
	turn := marker.Turn{Occasion: occasion, Phase: phase}
	areGone := turn == marker.Turn{Occasion: marker.Removal, Phase: marker.PostSync}
	for _, o := range b.standby {
		namesake := b.Object(o.Key())
		isThere := namesake != nil && (!namesake.IsHook() || occasion == marker.Failure) && !areGone
		if slices.Contains(o.Hook.Turns, turn) && !isThere {
			hook := o.in(phase)
			hook.aside = true
			hook.CreateOnly = false
			aside.Objects = append(aside.Objects, hook)
		}
	}
	slices.SortStableFunc(aside.Objects, func(a, b *Object) int { return a.Order.Compare(b.Order) })
	aside.index()
	return aside
}

// WithHooksOf returns a bundle that has the hooks for failures, removals and tests of only some releases. "" is that of no chart.
func (b *Bundle) WithHooksOf(wanted func(release string) bool) *Bundle {
	narrowed := *b
	narrowed.standby = list.Filter(b.standby, func(o *Object) bool { return wanted(o.Manifest.Release) })
	return &narrowed
}

// HookOn returns the first of the hooks for an occasion that is no change, or nil. A nil Bundle has none.
func (b *Bundle) HookOn(occasion marker.Occasion) *Object {
	if b == nil {
		return nil
	}
	if i := slices.IndexFunc(b.standby, func(o *Object) bool { return o.Hook.On(occasion) }); i >= 0 {
		return b.standby[i]
	}
	return nil
}
