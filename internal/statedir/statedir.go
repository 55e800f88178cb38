// Package statedir is the daemon's folder on disk. It holds caches, an identity,
// and the token and certificate that the daemon generates. Deleted under a running
// daemon, it is put back. Deleted between two, it loses the quick resumption of a
// Lease and the copies of pinned remotes, milestones and pools' claims, and has those two generated anew.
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
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// The names are trimtab's own, in case the folder holds other things too.
const (
	lockFile = "trimtab.lock"
	idFile   = "trimtab.id"
)

// Dir is a state directory that this process has to itself.
type Dir struct {
	Path string
	// ID stays the same for as long as the directory, or this process, does.
	ID string
	// Cache is a folder that each process starts empty, and Pinned one that it
	// inherits. Whoever writes in either creates it if need be.
	Cache, Pinned string
	// Milestones is a folder like Pinned, for what tells that a cluster has been restored.
	Milestones string

	mu   sync.Mutex
	lock *flock.Flock
	// generated is what each of generatedFiles last held.
	generated map[string][]byte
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
	d := &Dir{
		Path: path, Cache: filepath.Join(path, "trimtab.cache"), Pinned: filepath.Join(path, "trimtab.pinned"),
		Milestones: filepath.Join(path, "trimtab.milestones"),
		lock:       flock.New(filepath.Join(path, lockFile)), generated: map[string][]byte{},
	}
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
	id, err := os.ReadFile(filepath.Join(d.Path, idFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(strings.ToLower(rand.Text()[:12]))
		err = os.WriteFile(filepath.Join(d.Path, idFile), id, 0o600)
	}
	d.ID = string(id)
	// A cache that a crash may have left half written is not worth checking.
	return errors.Join(err, os.RemoveAll(d.Cache), os.Mkdir(d.Cache, 0o700))
}

// Close lets go of the directory.
func (d *Dir) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lock.Close()
}
