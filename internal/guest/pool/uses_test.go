package pool

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

var (
	past   = time.Unix(1000, 0).UTC()
	sooner = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	later  = sooner.Add(time.Hour)
)

func stateOf(instances ...instance) poolState {
	p := poolState{Pool: "workspace", Instances: instances}
	p.Max = 10
	return p
}

func TestAPoolGetsBackWhatARestoreHasUndone(t *testing.T) {
	for name, c := range map[string]struct{ noted, restored, want tenure }{
		"a claim":                  {noted: tenure{User: "one"}, want: tenure{User: "one"}},
		"a claim that was redone":  {tenure{User: "one"}, tenure{User: "two", Retired: true}, tenure{User: "one"}},
		"a loan":                   {noted: tenure{User: "pr-1", Lent: true}, want: tenure{User: "pr-1", Lent: true}},
		"a release":                {tenure{User: "one", Retired: true}, tenure{User: "one"}, tenure{User: "one", Retired: true}},
		"a renewal":                {tenure{User: "one", Expires: later, Renewed: sooner}, tenure{User: "one", Expires: past, Renewed: past}, tenure{User: "one", Expires: later, Renewed: sooner}},
		"a renewal for ever":       {tenure{User: "one", Renewed: sooner}, tenure{User: "one", Expires: past, Renewed: past}, tenure{User: "one", Renewed: sooner}},
		"a renewal with no stamp":  {tenure{User: "one", Expires: later}, tenure{User: "one", Expires: past}, tenure{User: "one", Expires: later}},
		"nothing of a newer claim": {tenure{User: "one", Expires: sooner, Renewed: past}, tenure{User: "one", Expires: later}, tenure{User: "one", Expires: later}},
	} {
		file := filepath.Join(t.TempDir(), "used")
		OpenUsed(file).note(stateOf(instance{Name: "used", tenure: c.noted}, instance{Name: "idle"}))
		restored := stateOf(instance{Name: "used", tenure: c.restored}, instance{Name: "idle"})
		OpenUsed(file).uses.mend(&restored)
		if got := restored.Instances; got[0].tenure != c.want || !got[1].idle() {
			t.Errorf("%s: got %+v, want %+v and an idle one", name, got, c.want)
		}
	}
}

func TestAnInstanceIsRememberedForAMonthAfterItHasGone(t *testing.T) {
	known := uses{}
	known.note(stateOf(instance{Name: "released", tenure: tenure{User: "one", Retired: true}}, instance{Name: "undone", tenure: tenure{User: "two"}}))
	known.note(stateOf())
	restored := stateOf(instance{Name: "released"}, instance{Name: "undone"})
	known.mend(&restored)
	if got := restored.Instances; !got[0].Retired || got[1].tenure != (tenure{User: "two"}) {
		t.Errorf("got %+v", got)
	}
	known["released"] = use{Name: "released", Gone: time.Now().Add(-usesLast - time.Hour)}
	known.note(stateOf())
	if len(known) != 1 {
		t.Errorf("it remembers %+v", known)
	}
}

func TestAClaimBeforeTheDaemonIsBackCostsNobodyTheirInstance(t *testing.T) {
	known := uses{}
	known.note(stateOf(instance{Name: "renewed", tenure: tenure{User: "one", Expires: later, Renewed: sooner}}))
	p := stateOf(instance{Name: "renewed", Handed: true, tenure: tenure{User: "one", Expires: past, Renewed: past}}, instance{Name: "idle"})
	idle := &inventory.Record{Status: inventory.Status{Phase: inventory.Synced, Health: inventory.Healthy}}
	second, err := p.claim("one", false, map[string]*inventory.Record{"idle": idle})
	if err != nil || second.Name != "idle" || second.Handed {
		t.Fatalf("the claim got %+v (%v)", second, err)
	}
	known.mend(&p)
	want := []instance{{Name: "renewed", Handed: true, tenure: known["renewed"].tenure}, {Name: "idle"}}
	if !slices.Equal(p.Instances, want) {
		t.Errorf("got  %+v\nwant %+v", p.Instances, want)
	}
}

func TestAClaimUnderAShorterTTLStands(t *testing.T) {
	known, p := uses{}, stateOf()
	for _, ttl := range []time.Duration{8 * time.Hour, time.Minute} {
		p.ClaimTTL.Duration = ttl
		claimed, err := p.claim("one", false, nil)
		if err != nil {
			t.Fatal(err)
		}
		promised := claimed.Expires
		known.mend(&p)
		known.note(p)
		if got := p.Instances[0].Expires; !got.Equal(promised) {
			t.Errorf("a claim until %s lasts until %s", promised, got)
		}
	}
}
