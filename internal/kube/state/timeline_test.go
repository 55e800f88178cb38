package state

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/kube"
)

// listed parses objects such as "web@10", whose UID is their name unless a third part gives it.
func listed(text string) (objects []*kube.Object) {
	for field := range strings.FieldsSeq(text) {
		parts := strings.Split(field, "@")
		parts = append(parts, parts[0])
		objects = append(objects, &kube.Object{ObjectMeta: metav1.ObjectMeta{Name: parts[0], ResourceVersion: parts[1], UID: types.UID(parts[2])}})
	}
	return objects
}

func TestAListShowsWhetherTheStateWasLost(t *testing.T) {
	for name, c := range map[string]struct{ objects, version, want string }{
		"nothing has changed":                   {"web@90 leaving@50", "100", ""},
		"a record was written, and one made":    {"web@110 leaving@50 new@105", "120", ""},
		"the writer deleted a record":           {"web@90", "120", ""},
		"somebody else deleted one":             {"leaving@50", "120", "web is gone"},
		"one was deleted and made again":        {"web@110@other leaving@50", "120", "web is gone"},
		"the revision is behind":                {"web@90 leaving@50", "95", "back in time"},
		"it has caught up, and a record is old": {"web@70 leaving@50", "5000", "back in time"},
		"a deleted record is back":              {"web@90 leaving@50 old@20", "5000", "back in time"},
	} {
		var lost error
		line := newTimeline(func(err error) { lost = err }, func(o *kube.Object) bool { return o.Name != "leaving" })
		line.Reset(listed("web@90 leaving@50"), "100")
		line.Reset(listed(c.objects), c.version)
		if c.want == "" && lost != nil || c.want != "" && (!errors.Is(lost, ErrStateLost) || !strings.Contains(lost.Error(), c.want)) {
			t.Errorf("%s: the error is %v, want %q", name, lost, c.want)
		}
	}
}

func TestAWriteWaitsUntilABrokenWatchHasListedAgain(t *testing.T) {
	for version, want := range map[string]error{"120": nil, "80": ErrStateLost} {
		synctest.Test(t, func(t *testing.T) {
			ctx, lose := context.WithCancelCause(t.Context())
			line := newTimeline(lose, func(*kube.Object) bool { return true })
			line.Reset(nil, "100")
			line.Interrupted(io.EOF)
			answer := make(chan error, 1)
			go func() { answer <- line.awaitCurrent(ctx) }()
			time.Sleep(time.Hour)
			if len(answer) > 0 {
				t.Fatal("the write did not wait")
			}
			line.Reset(nil, version)
			if err := <-answer; !errors.Is(err, want) {
				t.Errorf("after a list at %s, the error is %v, want %v", version, err, want)
			}
		})
	}
}
