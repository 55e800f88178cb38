// Package statedir is the daemon's folder on disk. It holds a cache, an identity,
// and the token and certificate that the daemon generates. Deleting it loses the
// quick resumption of a Lease, and has those two generated anew.
package statedir

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Dir is a state directory that this process has to itself.
type Dir struct {
	Path string
	// ID stays the same for as long as the directory does.
	ID string
	// Cache is an empty folder.
	Cache string

	lock *flock.Flock
}

// Default returns a folder with a name, distinct for each scope.
func Default(name string, scope ...string) string {
	parent, err := os.UserCacheDir()
	if err != nil {
		parent = os.TempDir()
	}
	sum := sha256.Sum256([]byte(strings.Join(scope, "\n")))
	return filepath.Join(parent, "trimtab", fmt.Sprintf("%s-%x", name, sum[:4]))
}

// Lock waits until no other process uses the directory, which it creates if need be.
func Lock(ctx context.Context, path string) (*Dir, error) {
	// The names are trimtab's own, in case the folder holds other things too.
	d := &Dir{Path: path, Cache: filepath.Join(path, "trimtab.cache"), lock: flock.New(filepath.Join(path, "trimtab.lock"))}
	if err := d.take(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("the state directory: %w; name another with --state-dir", err), d.lock.Close())
	}
	return d, nil
}

func (d *Dir) take(ctx context.Context) error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	locked, err := d.lock.TryLock()
	if err == nil && !locked {
		slog.Warn("waiting for another daemon to let go of the state directory", "directory", d.Path)
		_, err = d.lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return err
	}
	idFile := filepath.Join(d.Path, "trimtab.id")
	id, err := os.ReadFile(idFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(strings.ToLower(rand.Text()[:12]))
		err = os.WriteFile(idFile, id, 0o600)
	}
	d.ID = string(id)
	// A cache that a crash may have left half written is not worth checking.
	return errors.Join(err, os.RemoveAll(d.Cache), os.Mkdir(d.Cache, 0o700))
}

// Close lets go of the directory.
func (d *Dir) Close() error { return d.lock.Close() }
