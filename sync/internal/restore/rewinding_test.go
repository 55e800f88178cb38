package restore

import (
	"slices"
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestWhichRecordsTheTracesOfARenameRewind(t *testing.T) {
	const early, late = "k.p-1000", "k.p-2000"
	key := inventory.Key{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}
	trace := func(app string, milestone inventory.Milestone) inventory.Trace {
		return inventory.Trace{App: app, Milestone: milestone, Objects: []inventory.Key{key}}
	}
	for name, c := range map[string]struct {
		stored inventory.Milestone
		traces []inventory.Trace
		want   []string
	}{
		"nothing has run since":              {early, []inventory.Trace{trace("new", early)}, nil},
		"something has run since":            {early, []inventory.Trace{trace("new", late)}, []string{"old"}},
		"both names have a trace":            {early, []inventory.Trace{trace("old", early), trace("new", late)}, []string{"new"}},
		"a daemon has told the record of it": {late, []inventory.Trace{trace("old", early), trace("new", late)}, nil},
	} {
		old := &inventory.Record{App: "old", Progress: inventory.Progress{Milestone: c.stored}, Entries: []inventory.Entry{{Key: key}}}
		r := rewinding{stored: []*inventory.Record{old}, changed: map[string]*inventory.Record{}}
		r.heed(c.traces)
		var got []string
		for _, record := range r.records() {
			got = append(got, record.App)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q are rewound, want %q", name, got, c.want)
		}
	}
}

func TestAnotherAppsMilestoneOfTheSameMillisecondHidesNoRestore(t *testing.T) {
	const milestone = "k.p-2000"
	own, theirs := inventory.Key{Kind: "Job", Name: "own"}, inventory.Key{Kind: "Job", Name: "theirs"}
	r := rewinding{changed: map[string]*inventory.Record{}, stored: []*inventory.Record{
		{App: "old", Entries: []inventory.Entry{{Key: own}}},
		{App: "other", Entries: []inventory.Entry{{Key: theirs}}, Progress: inventory.Progress{Milestone: milestone}},
	}}
	r.heed([]inventory.Trace{
		{App: "new", Milestone: milestone, Objects: []inventory.Key{own}},
		{App: "other", Milestone: milestone, Objects: []inventory.Key{theirs}},
	})
	if got := r.records(); len(got) != 1 || got[0].App != "old" || !got[0].Progress.Lost {
		t.Errorf("got %+v", got)
	}
}

func TestUndoneProtectionHoldsNothingOfAPreviewOrAnInstance(t *testing.T) {
	stored := []*inventory.Record{{App: "web"}, {App: "preview", Terms: inventory.Terms{Home: "preview"}}}
	r := rewinding{stored: stored, changed: map[string]*inventory.Record{}}
	r.unprotect("k.p-1000")
	if got := r.records(); len(got) != 1 || got[0].App != "web" || !got[0].Progress.Unprotected {
		t.Errorf("got %+v", got)
	}
}
