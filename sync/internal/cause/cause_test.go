package cause_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/sync/internal/cause"
)

// testCase is one of testdata/causes.yaml, whose first lines explain the fields.
type testCase struct {
	Of     string
	Pods   []corev1.Pod
	Events []testEvent
	Now    int
	Cause  string
}

type testEvent struct {
	About, UID, Container, Reason, Message string
	First, Last                            int
}

func at(second int) time.Time { return time.Date(2026, 1, 1, 0, 0, second, 0, time.UTC) }

func subjectOf(name string) cause.Subject {
	kind, name, _ := strings.Cut(name, "/")
	return cause.Subject{Kind: kind, Name: name}
}

func (c testCase) find() string {
	events := map[cause.Subject][]cause.Event{}
	for i, e := range c.Events {
		subject := subjectOf(e.About)
		whole := &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{ResourceVersion: strconv.Itoa(i + 1)},
			InvolvedObject: corev1.ObjectReference{Kind: subject.Kind, Name: subject.Name, UID: types.UID(e.UID)},
			Reason:         e.Reason,
			Message:        e.Message,
			FirstTimestamp: metav1.NewTime(at(e.First)),
			LastTimestamp:  metav1.NewTime(at(max(e.First, e.Last))),
		}
		if e.Container != "" {
			whole.InvolvedObject.FieldPath = "spec.containers{" + e.Container + "}"
		}
		if event, matters := cause.EventOf(whole); matters {
			events[subject] = append([]cause.Event{event}, events[subject]...)
		}
	}
	evidence := cause.Evidence{Subject: subjectOf(c.Of), UID: "own", Events: func(s cause.Subject) []cause.Event { return events[s] }, Now: at(c.Now)}
	for _, pod := range c.Pods {
		evidence.Pods = append(evidence.Pods, cause.PodOf(&pod))
	}
	found := evidence.Find()
	text := strings.TrimPrefix(found.Pod+": "+found.Text, ": ")
	if found.Fault {
		return "FAULT " + text
	}
	return text
}

func TestTheCauseIsThePresentOne(t *testing.T) {
	content, err := os.ReadFile("testdata/causes.yaml")
	testenv.Check(t, err)
	var times []string
	for second := range 1000 {
		times = append(times, fmt.Sprintf("<%d>", second), at(second).Format(`"`+time.RFC3339+`"`))
	}
	var file struct{ Cases map[string]testCase }
	testenv.Check(t, yaml.Unmarshal([]byte(strings.NewReplacer(times...).Replace(string(content))), &file))
	if len(file.Cases) == 0 {
		t.Fatal("no case was read")
	}
	for name, c := range file.Cases {
		if got := c.find(); got != c.Cause {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.Cause)
		}
	}
}
