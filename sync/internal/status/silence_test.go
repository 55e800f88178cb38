package status

import (
	"testing"

	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

func TestTheWaitStartsAnewOnlyAroundASilence(t *testing.T) {
	widget, operator := inventory.Key{Kind: "Widget"}, inventory.Key{Kind: "Deployment"}
	silent := Problem{Key: widget, Live: &observed.Object{}, State: health.Progressing, Silence: health.MayNeverReport}
	answered := Problem{Key: widget, Live: &observed.Object{}, State: health.Progressing}
	both := []inventory.Problem{{Key: widget, Health: inventory.Progressing}, {Key: operator, Health: inventory.Progressing}}
	givenUp := []inventory.Problem{{Key: widget, Health: inventory.Unknown}}
	for name, c := range map[string]struct {
		before []inventory.Problem
		now    Problem
		want   bool
	}{
		"the operator has become ready":          {both, silent, true},
		"a controller answers at last":           {givenUp, answered, true},
		"the silence goes on":                    {givenUp, silent, false},
		"one of two slow objects is now healthy": {both, answered, false},
	} {
		if got := restartsWait(c.before, []Problem{c.now}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALaterWaveSharesThePatienceOfAnEarlierOne(t *testing.T) {
	problems := []Problem{{Live: &observed.Object{}, Patient: true}, {}, {Live: &observed.Object{}}}
	sharePatience(&work.App{}, problems)
	if !problems[1].Patient || problems[2].Patient {
		t.Errorf("got %+v, want only what is not created yet to be patient too", problems)
	}
}
