package plan

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

var (
	webOwner      = marker.Owner{Origin: "trimtab", Source: "platform", App: "web"}
	configMapKind = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	podKind       = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	jobKind       = schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// situation is everything that the planner knows of one object. Its values
// come from small sets, so that they often agree.
type situation struct {
	object   desired.Object
	entry    inventory.Entry
	progress inventory.Progress
	live     *observed.Object
	thorough bool
}

// objectOf returns an object that is a hook of Helm's for some phases, or with none an ordinary one.
func objectOf(kind schema.GroupVersionKind, phases string) desired.Object {
	manifest := render.Object{GroupVersionKind: kind, Namespace: "web", Name: "x"}
	manifest.JSON = fmt.Appendf(nil, `{"kind": %q, "metadata": {"annotations": {"helm.sh/hook": %q}}}`, kind.Kind, phases)
	b, err := desired.Builder{}.Bundle(&render.Output{Objects: []render.Object{manifest}}, render.AppSpec{})
	if err != nil {
		panic(err)
	}
	object := *b.Objects[0]
	object.Digest = "new"
	if object.IsJob() {
		object.SpecDigest = "spec"
	}
	return object
}

func drawSituation(t *rapid.T) situation {
	s := situation{thorough: rapid.Bool().Draw(t, "thorough")}
	s.object = objectOf(oneOf(t, "kind", configMapKind, podKind, jobKind), oneOf(t, "hook", "", "pre-install", "pre-upgrade", "pre-install,pre-upgrade"))
	s.object.CreateOnly = rapid.Bool().Draw(t, "create only")
	s.progress = inventory.Progress{Target: "target", Change: rapid.IntRange(1, 3).Draw(t, "change"), Installing: rapid.Bool().Draw(t, "installing")}
	if !s.progress.Installing {
		s.progress.Installed = rapid.IntRange(0, s.progress.Change).Draw(t, "installed")
	}
	runs := []string{"", "spec", "old spec", s.progress.HookRunID(), inventory.Progress{Target: "earlier"}.HookRunID()}
	s.entry = inventory.Entry{
		UID: oneOf(t, "recorded uid", "", "a", "b"), Digest: oneOf(t, "recorded digest", "", "old", "new"),
		Fingerprint: oneOf(t, "recorded fingerprint", "", "f", "g"), Run: inventory.Run{ID: oneOf(t, "recorded run", runs...)},
	}
	if s.entry.Run.ID != "" {
		s.entry.Run.Result = oneOf(t, "result", "", inventory.Healthy, inventory.Degraded, inventory.Unknown)
	}
	if rapid.Bool().Draw(t, "exists") {
		s.live = &observed.Object{
			UID: "a", Fingerprint: "f", RunID: oneOf(t, "live run", runs...), Deleting: rapid.Bool().Draw(t, "deleting"),
			Owner: oneOf(t, "owner", webOwner, marker.Owner{}, marker.Owner{Origin: "trimtab", Source: "platform", App: "db"}),
		}
	}
	return s
}

func (s situation) step() *Step {
	step := &Step{Object: &s.object, Key: s.object.Key(), Live: s.live}
	step.takeTurn(s.entry, s.progress)
	step.Object = &s.object
	return step
}

func (s situation) run() string { return s.step().RunID }

func (s situation) verb() Verb { return verbOf(s.step(), s.entry, webOwner, s.thorough) }

// applied is the situation that a successful apply leaves.
func (s situation) applied() situation {
	run := s.run()
	s.live = &observed.Object{UID: "a", Fingerprint: "f", Owner: webOwner, RunID: run}
	s.entry.UID, s.entry.Fingerprint, s.entry.Digest = "a", "f", s.object.Digest
	if s.entry.Run.ID != run {
		s.entry.Run = inventory.Run{ID: run}
	}
	return s
}

// leavesHookAlone allows only that an earlier run is taken from another App as it is.
func (s situation) leavesHookAlone() bool {
	if s.live != nil && s.live.Owner.App == "db" && !s.live.Deleting {
		return s.verb() == Relabel && s.run() == ""
	}
	return s.verb() == None
}

// plain makes the object one that is neither run nor only created.
func (s situation) plain() situation {
	s.object = objectOf(configMapKind, "")
	return s
}

// hooked makes the object a Job that is a hook.
func (s situation) hooked(phases string) situation {
	s.object = objectOf(jobKind, phases)
	return s
}

func TestASettledObjectNeedsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t).applied()
		if got := s.verb(); got != None && (!s.thorough || got != Compare) {
			t.Fatalf("verb %s for %+v", got, s)
		}
	})
}

func TestAPausedObjectIsNeverWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t)
		if s.live == nil {
			s = s.applied()
		}
		s.live.Paused = "kustomize.toolkit.fluxcd.io/reconcile: disabled"
		if got := s.verb(); got != None {
			t.Fatalf("verb %s for %+v, live %+v", got, s, s.live)
		}
	})
}

func TestAnObjectThatIsBeingDeletedIsNeverWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t)
		if s.live == nil {
			s = s.applied()
		}
		s.live.Deleting = true
		if got := s.verb(); got.Changes() || got.Repairs() {
			t.Fatalf("verb %s for %+v, live %+v", got, s, s.live)
		}
	})
}

func TestAnExistingCreateOnlyObjectIsNeverUpdated(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t)
		s.object.CreateOnly = true
		if got := s.verb(); s.live != nil && (got == Update || got == Create || got.Repairs()) {
			t.Fatalf("verb %s for %+v, live %+v", got, s, s.live)
		}
	})
}

func TestEveryDisturbanceOfASettledObjectIsAnswered(t *testing.T) {
	for name, c := range map[string]struct {
		disturb func(*situation)
		want    Verb
	}{
		"a new manifest":            {func(s *situation) { s.object.Digest = "newer" }, Update},
		"an edit":                   {func(s *situation) { s.live.Fingerprint = "edited" }, Compare},
		"lost labels":               {func(s *situation) { s.live.Owner = marker.Owner{} }, Compare},
		"a full check":              {func(s *situation) { s.thorough = true }, Compare},
		"a deletion":                {func(s *situation) { s.live = nil }, Restore},
		"a deletion and a manifest": {func(s *situation) { s.live, s.object.Digest = nil, "newer" }, Create},
		"a stranger in its place":   {func(s *situation) { s.live = &observed.Object{UID: "other"} }, Update},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			s := drawSituation(t).plain().applied()
			c.disturb(&s)
			if got := s.verb(); got != c.want {
				t.Fatalf("verb %s, want %s, for %+v", got, c.want, s)
			}
		}))
	}
}

func TestAFinishedJobRunsAgainOnlyForANewSpec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t).hooked("").applied()
		s.entry.Run.Result = oneOf(t, "ending", inventory.Healthy, inventory.Degraded, inventory.Unknown)
		s.object.Digest = oneOf(t, "digest", s.object.Digest, "relabelled")
		s.progress.Change += rapid.IntRange(0, 2).Draw(t, "later changes")
		if got := s.verb(); got == Create || got == Restore || got == Rerun {
			t.Fatalf("verb %s while it is still there: %+v", got, s)
		}
		s.live = nil
		if s.verb() != None {
			t.Fatalf("verb %s once it is gone: %+v", s.verb(), s)
		}
		s.object.SpecDigest, s.object.Digest = "new spec", "newer"
		if s.verb() != Create {
			t.Fatalf("verb %s for a new spec: %+v", s.verb(), s)
		}
	})
}

func TestAHookRunsOnceForEachChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t).hooked("pre-install,pre-upgrade").applied()
		s.entry.Run.Result = oneOf(t, "ending", "", inventory.Healthy, inventory.Degraded)
		want := Rerun
		if rapid.Bool().Draw(t, "deleted") {
			s.live, want = nil, Create
		}
		if got := s.verb(); got != None || !(inventory.Run{ID: s.run()}).OfHook() {
			t.Fatalf("verb %s and run %q within one change: %+v", got, s.run(), s)
		}
		// The target stays, as it does when a commit is reverted.
		s.progress.Change += 2
		if s.verb() != want {
			t.Fatalf("verb %s, want %s, at a later change: %+v", s.verb(), want, s)
		}
	})
}

func TestAnInstallHookRunsUntilItSucceedsAndNeverAfterTheInstall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t).hooked("pre-install")
		s.progress.Installing = false
		if !s.leavesHookAlone() {
			t.Fatalf("verb %s after the install: %+v", s.verb(), s)
		}
		s.progress.Installing, s.entry.Run = true, inventory.Run{}
		s = s.applied()
		s.progress.Change++
		for result, want := range map[inventory.Health]Verb{inventory.Healthy: None, inventory.Degraded: Rerun} {
			s.entry.Run.Result = result
			if s.verb() != want {
				t.Fatalf("verb %s, want %s, for a fix during the install: %+v", s.verb(), want, s)
			}
		}
	})
}

func TestAnUpgradeHookIsDueOnlyForChangesAfterTheInstall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSituation(t).hooked("pre-upgrade")
		upgrading := !s.progress.Installing && s.progress.Change > s.progress.Installed
		if due := s.run() != ""; due != upgrading || !due && !s.leavesHookAlone() {
			t.Fatalf("run %q and verb %s for %+v", s.run(), s.verb(), s)
		}
	})
}
