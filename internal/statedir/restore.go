package statedir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
)

// generatedFiles are the server's token and certificate, with their modes. Its clients have copies of them.
var generatedFiles = map[string]fs.FileMode{"trimtab.token": 0o600, "trimtab.crt": 0o644}

var errTaken = errors.New("it was deleted, and another daemon has taken its place")

// Keep calls Restore every second, until ctx ends.
func (d *Dir) Keep(ctx context.Context) {
	var failing bool
	for await.Sleep(ctx, time.Second) {
		err := d.Restore()
		if err != nil && !failing {
			slog.Error("the state directory cannot be restored; trying again", "directory", d.Path, "error", err)
		}
		failing = err != nil
	}
}

// Restore puts back what has been deleted since the last call: the folder, the
// lock, the ID, the token and the certificate. It writes only under the lock, so
// that no other daemon comes by this one's ID.
func (d *Dir) Restore() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.holdsLock() {
		if err := d.lockAgain(); err != nil {
			return err
		}
		slog.Warn("the state directory was deleted, and is restored", "directory", d.Path)
	}
	var err error
	id, _ := os.ReadFile(filepath.Join(d.Path, idFile)) // writing it reports what is wrong
	if string(id) != d.ID {
		err = os.WriteFile(filepath.Join(d.Path, idFile), []byte(d.ID), 0o600)
	}
	for name, mode := range generatedFiles {
		err = errors.Join(err, d.restoreFile(name, mode))
	}
	return err
}

// holdsLock is false once the locked file is no longer the one that another process would open.
func (d *Dir) holdsLock() bool {
	held, heldErr := d.lock.Stat()
	current, err := os.Stat(d.lock.Path())
	return heldErr == nil && err == nil && os.SameFile(held, current)
}

func (d *Dir) lockAgain() error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	lock := flock.New(d.lock.Path())
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("locking it: %w", err)
	}
	if !locked {
		return errTaken
	}
	_ = d.lock.Close() // its file is gone
	d.lock = lock
	return nil
}

// restoreFile takes what a file holds as it is, since writing it is how it is rotated.
func (d *Dir) restoreFile(name string, mode fs.FileMode) error {
	file := filepath.Join(d.Path, name)
	content, err := os.ReadFile(file)
	switch {
	case len(content) > 0:
		d.generated[name] = content
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case d.generated[name] != nil:
		return os.WriteFile(file, d.generated[name], mode)
	}
	return nil
}
