package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/internal/statedir"
)

// Archive is a file that outlasts the daemon's machine.
type Archive interface {
	// Read fails if the file is away, and the caller must not do without it.
	Read(ctx context.Context, hasCopy bool) ([]byte, error)
	// Amend stores what change makes of its content. It may call that more than once.
	Amend(ctx context.Context, change func([]byte) []byte) error
}

// Used remembers, outside the cluster, the instances that have had a user. A restore of etcd can
// make one look idle again, but does not empty its volumes. It is for one Keeper at a time.
type Used struct {
	file string
	// archive may be nil.
	archive Archive
	// changed is signalled when the archive is behind, and added when it lacks an instance.
	changed, added await.Signal

	// These belong to the Keeper's rounds. recalled is the key with which the archive was last read.
	hasFile  bool
	recalled []byte

	mu   sync.Mutex
	uses uses
}

// OpenUsed reads what earlier daemons have left in a file. archive may be nil.
func OpenUsed(file string, archive Archive) *Used {
	u := &Used{file: file, archive: archive, changed: await.NewSignal(), added: await.NewSignal(), uses: uses{}}
	var kept uses
	content, _ := os.ReadFile(file) // there may be none
	u.hasFile = json.Unmarshal(content, &kept) == nil
	u.uses.merge(kept)
	return u
}

// recall must have succeeded before a book is mended. A source that has no pool in the cluster yet has nothing to recall.
func (u *Used) recall(ctx context.Context, s seal, isNew bool) (err error) {
	if u.archive == nil || bytes.Equal(u.recalled, s.key) {
		return nil
	}
	var content []byte
	if !isNew {
		content, err = u.archive.Read(ctx, u.hasFile)
	}
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uses.merge(s.read(content))
	u.recalled = s.key
	u.save()
	return nil
}

func (u *Used) mend(b *book) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uses.mend(b)
}

// note takes a book that has been stored.
func (u *Used) note(b book) {
	u.mu.Lock()
	defer u.mu.Unlock()
	before := maps.Clone(u.uses)
	u.uses.note(b)
	if !maps.Equal(before, u.uses) {
		u.changed.Send()
	} else if _, err := os.Stat(u.file); err == nil {
		return
	}
	for name := range u.uses {
		if _, known := before[name]; !known {
			u.added.Send()
		}
	}
	u.save()
}

func (u *Used) save() {
	content, _ := json.Marshal(u.uses) // it is only text
	// The source's sync tells of a state directory that cannot be written.
	u.hasFile = statedir.Replace(u.file, content) == nil
}

const (
	// An archive gets a new claim after archiveQuiet, and a renewal or a release within archiveEvery.
	archiveQuiet = time.Second
	archiveEvery = time.Minute
	// lastArchiveTime is what it gets when the Keeper is stopping.
	lastArchiveTime = 4 * time.Second
)

// keepArchive has the archive follow until ctx ends.
func (u *Used) keepArchive(ctx context.Context, s seal) {
	var failure error
	for behind := u.archive != nil; behind; {
		if !await.Sleep(ctx, archiveQuiet) {
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastArchiveTime)
			defer cancel()
			_ = u.writeArchive(last, s) // the next Keeper writes it
			return
		}
		err := u.writeArchive(ctx, s)
		if err != nil && failure == nil && ctx.Err() == nil {
			slog.Warn("the claims of the pools cannot be copied to the status branch; trying again", "error", err)
		}
		failure = err
		behind = u.awaitChange(ctx, err != nil)
	}
}

// awaitChange returns when the archive is due, or false when ctx ends and it is not behind.
func (u *Used) awaitChange(ctx context.Context, behind bool) bool {
	rested := time.After(archiveEvery)
	for !behind || rested != nil {
		select {
		case <-ctx.Done():
			return behind || len(u.changed) > 0
		case <-u.added:
			return true
		case <-u.changed:
			behind = true
		case <-rested:
			rested = nil
		}
	}
	return true
}

func (u *Used) writeArchive(ctx context.Context, s seal) error {
	return u.archive.Amend(ctx, func(content []byte) []byte {
		theirs := s.read(content)
		u.mu.Lock()
		u.uses.merge(theirs)
		u.changed.Clear()
		u.added.Clear()
		wanted := maps.Clone(u.uses)
		u.mu.Unlock()
		return s.rewrite(content, wanted)
	})
}
