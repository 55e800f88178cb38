package work_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

var (
	canary = inventory.Key{Kind: "Canary", Namespace: "shop", Name: "web"}
	target = inventory.Key{Kind: "Deployment", Namespace: "shop", Name: "web"}
)

// passOver begins a pass that knows nothing but a record, as after a restart.
func passOver(record inventory.Record) *work.App {
	return &work.App{Source: &work.Source{}, Desired: &desired.State{Known: true}, Memory: &work.Memory{}, Draft: work.NewDraft(record)}
}

func reporting(version string, generation int64, phase string) *observed.Object {
	states := map[string]health.State{"Updating": health.Progressing, "Failed": health.Degraded}
	return &observed.Object{
		UID:        "uid",
		Version:    version,
		Generation: generation,
		Health:     health.Result{State: states[phase]},
		Age:        health.Undated,
		Custom:     &unstructured.Unstructured{Object: map[string]any{"status": phase}},
		Reaction:   health.Reaction{Within: 10 * time.Second, Others: []string{health.Subject(target.Kind, target.Name)}},
	}
}

func look(a *work.App, object *observed.Object) health.State {
	entry := a.Draft.Entry(canary)
	result := a.HealthOf(entry, object)
	a.NoteAnswer(entry, object, result)
	return result.State
}

func TestAnAnswerIsAwaitedFromAChangeOfTheSpecUntilTheStatusChanges(t *testing.T) {
	a := passOver(inventory.Record{Entries: []inventory.Entry{{Key: canary, UID: "uid", AppliedAt: 1}}})
	expect := func(when, phase string, want health.State) {
		t.Helper()
		if got := look(a, reporting("9", 2, phase)); got != want {
			t.Errorf("%s, it is %v, want %v", when, got, want)
		}
		a = passOver(*a.Draft.Current())
	}
	a.NoteChange(canary, reporting("1", 1, "Ready"), reporting("2", 1, "Ready"))
	expect("after a change of labels", "Ready", health.Healthy)
	a.NoteChange(canary, reporting("2", 1, "Ready"), reporting("3", 2, "Ready"))
	expect("after a change of the spec", "Ready", health.Progressing)
	expect("in the next pass", "Ready", health.Progressing)
	expect("with another status", "Succeeded", health.Healthy)
	expect("with the first status again", "Ready", health.Healthy)

	a.Draft.Edit(canary, func(entry *inventory.Entry) { entry.Change.Time = time.Now().Add(-time.Hour) })
	a.NoteChange(target, reporting("1", 1, ""), reporting("2", 2, ""))
	expect("after a change of its target", "Ready", health.Progressing)
	expect("in the pass after that", "Ready", health.Progressing)
	expect("with an answer to that", "Succeeded", health.Healthy)

	same := reporting("4", 3, "Ready")
	same.AppliedAt = 1
	a.NoteChange(canary, same, same)
	expect("after a write that changed nothing", "Ready", health.Healthy)
	same.AppliedAt = 2
	a.NoteChange(canary, same, same)
	expect("after a change that a crash kept out of the record", "Ready", health.Progressing)
}

func TestBadNewsOfAChangeWithinTheTimeoutMakesItNoRollbackTarget(t *testing.T) {
	answers := func(phases ...string) func(*work.App) {
		return func(a *work.App) {
			for _, phase := range phases {
				look(a, reporting("3", 2, phase))
			}
		}
	}
	failed := func(ago time.Duration) func(*work.App) {
		return func(a *work.App) {
			object := reporting("3", 2, "Failed")
			object.ReportedAt = time.Now().Add(-ago)
			object.Reaction = health.Reaction{} // it names its generation
			look(a, object)
		}
	}
	crashed := func(a *work.App) { a.NoteCrash(canary, time.Now()) }
	for name, c := range map[string]struct {
		ago  time.Duration
		news func(*work.App)
		want string
	}{
		"silence":                           {time.Minute, answers("Ready"), "with"},
		"a failure":                         {time.Minute, answers("Ready", "Failed"), "before"},
		"work under way":                    {time.Minute, answers("Updating"), "before"},
		"a failure after a good answer":     {time.Minute, answers("Succeeded", "Failed"), "with"},
		"a failure after the timeout":       {time.Hour, failed(time.Minute), "with"},
		"a timely failure that nobody saw":  {time.Hour, failed(59 * time.Minute), "before"},
		"a crash":                           {time.Minute, crashed, "before"},
		"a crash after the timeout":         {time.Hour, crashed, "with"},
		"trouble that is no crash of a run": {time.Minute, func(a *work.App) { a.NoteCrash(canary, time.Time{}) }, "with"},
	} {
		changed := time.Now().Add(-c.ago)
		a := passOver(inventory.Record{Progress: inventory.Progress{Seen: "3"}, Outputs: []inventory.OutputRef{
			{Revision: "after", Digest: "3", Healthy: true, HealthyAt: changed.Add(20 * time.Second)},
			{Revision: "with", Digest: "2", Healthy: true, HealthyAt: changed.Add(10 * time.Second)},
			{Revision: "before", Digest: "1", Healthy: true},
		}})
		a.NoteChange(canary, reporting("1", 1, "Ready"), reporting("2", 2, "Ready"))
		a.Draft.Edit(canary, func(entry *inventory.Entry) {
			entry.UID = "uid"
			entry.Change.Time = changed
		})
		a = passOver(*a.Draft.Current())
		c.news(a)
		if to, err := a.Draft.Record.RollbackTarget(""); to.Revision != c.want {
			t.Errorf("after %s, a rollback goes to %q (%v), want %q", name, to.Revision, err, c.want)
		}
	}
}
