package pool

import (
	"context"
	"errors"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
)

// Archive is a file that outlasts the daemon's machine.
type Archive interface {
	Read(ctx context.Context) ([]byte, error)
	// Amend stores what change makes of its content. It may call that more than once.
	Amend(ctx context.Context, change func([]byte) []byte) error
}

// entry is a use as an Archive has it.
type entry struct {
	use
	// Reserve is how far Expires may have been put off since. It spares a claim that is renewed all the time a write for each.
	Reserve time.Time `json:"reserve,omitzero"`
}

// reserveShare is the part of a claim's time that a renewal reserves.
const reserveShare = 10

// covers reports whether whoever reads the entry will honour a tenure.
func (e entry) covers(t tenure) bool {
	isReserved := t.Expires.After(e.Expires) && !t.Expires.After(e.Reserve)
	return e.User == t.User && e.Retired == t.Retired && (t.Expires.Equal(e.Expires) || isReserved)
}

// following returns what takes the entry's place, which may be none yet.
func (e entry) following(u use) entry {
	switch {
	case e.covers(u.tenure) && e.Gone.Equal(u.Gone):
		return e
	case e.User == u.User && u.living() && !u.Expires.IsZero() && !u.Renewed.IsZero():
		return entry{u, u.Expires.Add(u.Expires.Sub(u.Renewed) / reserveShare).Truncate(time.Second)}
	}
	return entry{use: u}
}

// recalledBy returns what a daemon goes by that has a copy of its own, which may be none.
// Where they differ in the user, the daemon's was never granted.
func (e entry) recalledBy(own use) use {
	if own.Name == "" || own.User != e.User {
		own = e.use
	}
	own.catchUp(e.tenure)
	if !e.Reserve.IsZero() && !lastsUntil(own.Expires, e.Reserve) {
		own.renew(e.Reserve)
	}
	return own
}

const (
	// archiveTimeout bounds a write, and the first read. The Keeper does nothing else meanwhile.
	archiveTimeout = 10 * time.Second
	// archiveEvery is how often it gets what is not urgent, and whatever somebody has taken out of it.
	archiveEvery = time.Minute
	// lastArchiveTime is what it gets when the Keeper is stopping.
	lastArchiveTime = 4 * time.Second
)

var archiveBackoff = await.Backoff(2*time.Second, archiveEvery)

// archiver keeps an Archive ahead of what one Keeper grants.
type archiver struct {
	// archive is nil if there is none. Then all counts as archived.
	archive Archive
	seal    seal
	uses    uses

	// entries are those that the archive was last seen to have, and nil until it has been read.
	entries map[string]entry
	// illegible are the instances of which it has a line that cannot be opened.
	illegible map[string]bool
	// failure is that of the last read or write. failures counts the writes that have failed in a row.
	failure  error
	failures int
	// due is when the next write is.
	due time.Time
}

// recall must have succeeded before a pool's state is mended. A source that has no pool in the cluster yet has nothing to recall.
func (a *archiver) recall(ctx context.Context, isNew bool) error {
	if a.archive == nil || a.entries != nil {
		return nil
	}
	if a.failure == nil { // so that a hang is soon told of
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, archiveTimeout)
		defer cancel()
	}
	var content []byte
	a.failure = nil
	if !isNew {
		content, a.failure = a.archive.Read(ctx)
	}
	if a.failure != nil {
		return a.failure
	}
	a.entries, a.illegible = a.seal.read(content)
	a.due = time.Now().Add(archiveEvery)
	for name, e := range a.entries {
		a.uses[name] = e.recalledBy(a.uses[name])
	}
	a.uses.forgetOld()
	return nil
}

// covers reports whether the next daemon will honour an instance's tenure, whatever becomes of this one and of etcd.
func (a *archiver) covers(name string, t tenure) bool {
	return a.archive == nil || a.entries[name].covers(t)
}

func (a *archiver) isBehind() bool {
	for name, u := range a.uses {
		if u.Gone.IsZero() && !a.covers(name, u.tenure) {
			return true
		}
	}
	return false
}

// follow writes the archive if that is due, and returns how long it may be until the Keeper's next round.
func (a *archiver) follow(ctx context.Context) time.Duration {
	if a.archive == nil {
		return time.Hour
	}
	if time.Now().Before(a.due) && (a.failure != nil || !a.isBehind()) {
		return time.Until(a.due)
	}
	ctx, cancel := context.WithTimeout(ctx, archiveTimeout)
	defer cancel()
	a.failure = a.write(ctx, entry.following)
	if a.failure != nil {
		a.failures++
		a.due = time.Now().Add(await.Pause(archiveBackoff, a.failures))
	} else {
		a.failures = 0
		a.due = time.Now().Add(archiveEvery)
	}
	return 0
}

// close leaves the archive whole and with no reserves, unless another daemon may be drawing on them. ctx has ended.
func (a *archiver) close(ctx context.Context) {
	if a.entries == nil || len(a.uses) == 0 || errors.Is(context.Cause(ctx), lease.ErrLost) {
		return
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastArchiveTime)
	defer cancel()
	_ = a.write(last, func(_ entry, u use) entry { return entry{use: u} }) // it has had all that was promised
}

func (a *archiver) write(ctx context.Context, replace func(entry, use) entry) error {
	var wanted map[string]entry
	err := a.archive.Amend(ctx, func(content []byte) []byte {
		found, _ := a.seal.read(content)
		for name, e := range found {
			if _, known := a.uses[name]; !known {
				a.uses[name] = e.use
			}
		}
		a.uses.forgetOld()
		wanted = map[string]entry{}
		for name, u := range a.uses {
			wanted[name] = replace(found[name], u)
		}
		return a.seal.rewrite(content, wanted)
	})
	if err == nil {
		a.entries = wanted
	}
	return err
}
