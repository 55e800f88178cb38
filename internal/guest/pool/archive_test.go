package pool

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// memoryArchive counts the changes of its content.
type memoryArchive struct {
	content []byte
	changes int
	refuses bool
}

func (m *memoryArchive) Read(context.Context) ([]byte, error) { return m.content, nil }

func (m *memoryArchive) Amend(_ context.Context, change func([]byte) []byte) error {
	if m.refuses {
		return errors.New("refused")
	}
	if changed := change(m.content); !bytes.Equal(changed, m.content) {
		m.content = changed
		m.changes++
	}
	return nil
}

// startOn returns the archiver of a daemon that has a copy of its own.
func startOn(t *testing.T, archive Archive, key string, own uses) *archiver {
	a := &archiver{archive: archive, seal: sealWith(t, key), uses: own}
	testenv.Check(t, a.recall(t.Context(), false))
	return a
}

// round does to a pool's state what a round of a Keeper does.
func (a *archiver) round(ctx context.Context, p *poolState) {
	a.uses.mend(p)
	a.withholdIllegible(p)
	a.grant(p, true)
	a.uses.note(*p)
	a.follow(ctx)
}

func asked(name, user string) instance {
	return instance{Name: name, Asked: "asked", tenure: tenure{User: user}}
}

func TestAClaimIsGrantedOnlyOnceTheNextDaemonWouldKnowOfIt(t *testing.T) {
	archive, p := &memoryArchive{}, stateOf(asked("warm", "one"))
	a := startOn(t, archive, "key", uses{})
	for _, want := range []string{"asked", ""} {
		a.round(t.Context(), &p)
		if p.Instances[0].Asked != want || archive.changes != 1 {
			t.Fatalf("after %d changes of the archive, the instance is %+v", archive.changes, p.Instances[0])
		}
	}
	for name, c := range map[string]struct {
		key  string
		own  uses
		user string
	}{
		"a new daemon":                       {"key", uses{}, "one"},
		"one that never granted another":     {"key", uses{"warm": {Name: "warm", tenure: tenure{User: "two"}}}, "one"},
		"one that had meant to destroy it":   {"key", uses{"warm": {Name: "warm", tenure: tenure{Retired: true}}}, "one"},
		"one whose cluster has lost its key": {"another key", uses{}, unknownUser("warm")},
	} {
		restored := stateOf(asked("warm", "two"))
		startOn(t, &memoryArchive{content: archive.content}, c.key, c.own).round(t.Context(), &restored)
		if got := restored.Instances[0].tenure; got != (tenure{User: c.user}) {
			t.Errorf("%s has made it %+v", name, got)
		}
	}
}

func TestWhileTheArchiveIsAwayANewUserGetsAnInstanceThatWasNeverIdle(t *testing.T) {
	own := asked("own", "one")
	own.Handed = true
	p := stateOf(own, asked("warm", "two"))
	a := startOn(t, &memoryArchive{refuses: true}, "key", uses{})
	for range 3 {
		a.round(t.Context(), &p)
	}
	first, second := p.of("one", false), p.of("two", false)
	if first.Name != "own" || first.Asked != "" || !second.Cold || second.Asked != "" || !p.named("warm").Retired {
		t.Errorf("got %+v", p.Instances)
	}
}

func TestAPreviewThatRunsKeepsItsInstanceWhileTheArchiveIsAway(t *testing.T) {
	p := stateOf(instance{Name: "workspace-lent", tenure: tenure{User: "pr-1", Lent: true}})
	p.reconcile(map[string]trimsync.Standing{"workspace-lent": {Record: &inventory.Record{Terms: inventory.Terms{Confined: true}}}}, nil)
	a := startOn(t, &memoryArchive{refuses: true}, "key", uses{})
	for range 3 {
		a.round(t.Context(), &p)
	}
	if len(p.Instances) != 1 || !p.Instances[0].Handed {
		t.Errorf("got %+v", p.Instances)
	}
}

func TestARenewalIsPromisedOnlyOnceTheArchiveHasIt(t *testing.T) {
	archive, p := &memoryArchive{}, stateOf(instance{Name: "warm", Handed: true, tenure: tenure{User: "one", Expires: sooner}})
	a := startOn(t, archive, "key", uses{})
	a.round(t.Context(), &p)
	p.Instances[0].Expires = later
	for _, want := range []time.Time{sooner, later} {
		archive.refuses, a.due = want.Equal(sooner), time.Time{}
		a.round(t.Context(), &p)
		a.round(t.Context(), &p)
		if got := p.Instances[0].promised(later); !got.Equal(want) {
			t.Errorf("%s is promised, want %s", got, want)
		}
	}
}

func TestAReleaseIsAnsweredOnlyOnceTheArchiveHasIt(t *testing.T) {
	archive, p := &memoryArchive{}, stateOf(asked("workspace-cold", "one"))
	a := startOn(t, archive, "key", uses{})
	a.round(t.Context(), &p)
	p.release("one")
	for round, isAnswered := range []bool{false, true} {
		p.reconcile(nil, nil) // it has not been started
		a.round(t.Context(), &p)
		if len(p.Instances) != 1 || (p.Instances[0].Asked == "") != isAnswered {
			t.Fatalf("after round %d, the instances are %+v", round, p.Instances)
		}
	}
	restored := stateOf(asked("workspace-cold", "one"))
	startOn(t, archive, "key", uses{}).round(t.Context(), &restored)
	if !restored.Instances[0].Retired {
		t.Errorf("a restore has brought back %+v", restored.Instances[0])
	}
}

func TestAnArchiveThatWasEmptiedIsWholeAgainAfterAStop(t *testing.T) {
	archive, p := &memoryArchive{}, stateOf(asked("warm", "one"))
	a := startOn(t, archive, "key", uses{})
	a.round(t.Context(), &p)
	archive.content = nil
	a.close(t.Context())
	if got := startOn(t, archive, "key", uses{}).uses; got["warm"].User != "one" {
		t.Errorf("it has %+v", got)
	}
}

func TestRenewalsAreCoveredByFewWrites(t *testing.T) {
	const ttl = 10 * time.Hour
	archive, p := &memoryArchive{}, stateOf(asked("warm", "one"))
	a := startOn(t, archive, "key", uses{})
	renewal := func(minute int) tenure {
		at := sooner.Add(time.Duration(minute) * time.Minute)
		return tenure{User: "one", Renewed: at, Expires: at.Add(ttl)}
	}
	for minute := range 100 {
		p.Instances[0].tenure = renewal(minute)
		a.round(t.Context(), &p)
	}
	if archive.changes != 3 {
		t.Errorf("100 renewals made %d changes", archive.changes)
	}
	recalled := func() time.Time {
		restored := stateOf(instance{Name: "warm", Handed: true, tenure: renewal(0)})
		startOn(t, archive, "key", uses{}).uses.mend(&restored)
		return restored.Instances[0].Expires
	}
	promised := renewal(99).Expires
	if got := recalled(); got.Before(promised) || got.After(promised.Add(ttl/reserveShare)) {
		t.Errorf("after a crash, a claim until %s lasts until %s", promised, got)
	}
	a.close(t.Context())
	if got := recalled(); !got.Equal(promised) {
		t.Errorf("after a stop, a claim until %s lasts until %s", promised, got)
	}
}
