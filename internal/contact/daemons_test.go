package contact

import (
	"errors"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
)

var (
	client = &state.Client{Origin: "test"}
	now    = time.Now().Truncate(time.Second)
)

func ago(seconds int) time.Time { return now.Add(-time.Duration(seconds) * time.Second) }

// seen is a cluster with the source src. A zero mark or renewal is none.
func seen(m mark, renewed time.Time, err error) Daemons {
	d := Daemons{Err: err, client: client, at: now, marks: map[string]mark{}, renewed: map[string]time.Time{client.LeaseName("src", ""): renewed}}
	d.notes = []Note{{Connection: Connection{Cluster: "eu", State: Connected}}}
	if m != (mark{}) {
		d.marks["src"] = m
	}
	return d
}

func TestAStatusIsStaleOnlyOnceItsDaemonIsKnownToBeGone(t *testing.T) {
	var never time.Time
	running, stopped, forbidden := mark{Started: ago(900)}, mark{Started: ago(900), Stopped: ago(3)}, errors.New("forbidden")
	for name, c := range map[string]struct {
		daemons        Daemons
		changed, stale time.Time
		connection     ConnectionState
	}{
		"only ever applied":           {seen(mark{}, never, nil), ago(500), never, ""},
		"followed":                    {seen(running, ago(39), nil), ago(500), never, Connected},
		"killed":                      {seen(running, ago(41), nil), ago(500), ago(41), Unknown},
		"killed after its last write": {seen(running, ago(41), nil), ago(38), ago(41), Unknown},
		"killed, and left no mark":    {seen(mark{}, ago(41), nil), ago(500), ago(41), Unknown},
		"killed, and its Lease lost":  {seen(running, never, nil), ago(500), ago(900), Unknown},
		"stopped":                     {seen(stopped, never, nil), ago(500), ago(3), Unknown},
		"stopped, and then deployed":  {seen(stopped, never, nil), ago(1), never, Unknown},
		"stopped, and succeeded":      {seen(stopped, ago(1), nil), ago(500), never, Connected},
		"no Leases to be read":        {seen(running, never, forbidden), ago(500), never, Unknown},
		"no Leases, and stopped":      {seen(stopped, never, forbidden), ago(500), ago(3), Unknown},
		"only another App followed":   {seen(mark{App: "db", Started: ago(90)}, ago(1), nil), ago(500), ago(90), Connected},
	} {
		t.Run(name, func(t *testing.T) {
			if got := c.daemons.Of("src", "web").StaleSince(c.changed); !got.Equal(c.stale) {
				t.Errorf("it is stale since %s, want %s", got, c.stale)
			}
			if got := append(c.daemons.Notes([]string{"src"}), Note{})[0].State; got != c.connection {
				t.Errorf("the cluster is %q, want %q", got, c.connection)
			}
		})
	}
}

func TestAReaderLooksAgainOnlyWhenRenewalsStop(t *testing.T) {
	var renewals Renewals
	d, name := seen(mark{Started: ago(900)}, ago(30), nil), client.LeaseName("src", "")
	if due := renewals.Due(d); !due.Equal(ago(30).Add(Silence)) {
		t.Errorf("with no renewal it is due at %s", due)
	}
	if !renewals.note(name, ago(6)) || renewals.note(name, ago(1)) {
		t.Error("a new Lease is no news, or its renewal is")
	}
	if due := renewals.Due(d); !due.Equal(ago(1).Add(Silence)) {
		t.Errorf("after a renewal it is due at %s", due)
	}
	if due := renewals.Due(seen(mark{Started: ago(900)}, ago(50), nil)); time.Until(due) < time.Minute {
		t.Errorf("a daemon that is known to be dead is looked for again at %s", due)
	}
}
