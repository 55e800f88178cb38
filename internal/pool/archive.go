package pool

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/trimtab-dev/trimtab/internal/await"
)

// Archive is a file that outlasts the daemon's machine.
type Archive interface {
	// Read fails if the file is away, and the caller must not do without it.
	Read(ctx context.Context, hasCopy bool) ([]byte, error)
	// Amend stores what change makes of its content. It may call that more than once.
	Amend(ctx context.Context, change func([]byte) []byte) error
}

const (
	// An archive gets a new claim after archiveQuiet. Each archiveEvery it gets
	// the renewals and releases, and whatever somebody has taken out of it.
	archiveQuiet = time.Second
	archiveEvery = time.Minute
	// lastArchiveTime is what it gets when the Keeper is stopping.
	lastArchiveTime = 4 * time.Second
)

// keepArchive has the archive follow until ctx ends.
func (u *Used) keepArchive(ctx context.Context, s seal) {
	if u.archive == nil {
		return
	}
	for warned := false; await.Sleep(ctx, archiveQuiet); {
		err := u.writeArchive(ctx, s)
		if err != nil && !warned && ctx.Err() == nil {
			slog.Warn("the claims of the pools cannot be copied to the status branch; trying again", "error", err)
		}
		warned = err != nil
		select {
		case <-ctx.Done():
		case <-u.added:
		case <-time.After(archiveEvery):
		}
	}
	if u.unarchived.Load() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastArchiveTime)
		defer cancel()
		_ = u.writeArchive(last, s) // the next Keeper writes it
	}
}

func (u *Used) writeArchive(ctx context.Context, s seal) error {
	u.unarchived.Store(false)
	err := u.archive.Amend(ctx, func(content []byte) []byte { return s.rewrite(content, u.with(s.read(content))) })
	if err != nil {
		u.unarchived.Store(true)
	}
	return err
}

// with takes in another copy, and returns all that is then known.
func (u *Used) with(other uses) uses {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.uses.merge(other)
	return maps.Clone(u.uses)
}
