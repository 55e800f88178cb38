package work

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

func TestAnAnswerIsAwaitedFromAChangeOfTheSpecUntilTheStatusChanges(t *testing.T) {
	canary := inventory.Key{Kind: "Canary", Namespace: "shop", Name: "web"}
	target := inventory.Key{Kind: "Deployment", Namespace: "shop", Name: "web"}
	at := func(generation int64, phase string) *observed.Object {
		return &observed.Object{
			Generation: generation,
			Custom:     &unstructured.Unstructured{Object: map[string]any{"status": phase}},
			Reaction:   health.Reaction{Within: time.Minute, Others: []string{health.Subject(target.Kind, target.Name)}},
		}
	}
	var answers Answers
	now := time.Now()
	expect := func(when, phase string, want time.Time) {
		t.Helper()
		if got := answers.Due(canary, at(2, phase)); !got.Equal(want) {
			t.Errorf("%s, it is due at %v, want %v", when, got, want)
		}
	}
	answers.NoteChange(canary, at(1, "Ready"), at(1, "Ready"), now)
	expect("after a change of labels", "Ready", time.Time{})
	answers.NoteChange(canary, at(1, "Ready"), at(2, "Ready"), now)
	expect("after a change of the spec", "Ready", now.Add(time.Minute))
	expect("with another status", "Updating", time.Time{})
	expect("with the first status again", "Ready", time.Time{})
	answers.NoteChange(target, &observed.Object{Generation: 1}, &observed.Object{Generation: 2}, now.Add(time.Hour))
	expect("after a change of its target", "Ready", now.Add(time.Hour+time.Minute))
	answers.Forget()
	expect("once the App has been healthy", "Ready", time.Time{})
}
