package gitrepo

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	objectcache "github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// Each fetch adds a pack, and go-git cannot repack shallow history. So the
// cache starts again from one commit at maxPacks, or when the later packs hold
// maxGrowth times as much as the first, and at least minGrowthBytes.
const (
	maxPacks       = 50
	maxGrowth      = 3
	minGrowthBytes = 64 << 10
)

// cache is the folder of packs fetched from a remote repository.
type cache struct {
	parent, dir string
	store       *filesystem.Storage
	packs       int
	onDisk      int   // how many of them were not empty, or the same as another
	room        int64 // the bytes that later packs may still add

	wanted plumbing.Hash // the commit or tag object that the ref last named
	pinned string        // the commit ID that was fetched in place of a ref
	tip    Tip
}

func (c *cache) reusable() bool { return !c.tip.Commit.IsZero() && c.packs < maxPacks && c.room > 0 }

// forget has the next fetch start from nothing. Until then, the packs stay readable.
func (c *cache) forget() {
	c.wanted = plumbing.ZeroHash
	c.pinned = ""
	c.tip = Tip{}
}

// present reports whether the packs are still on disk.
func (c *cache) present() bool {
	if c.store == nil {
		return false
	}
	packs, err := c.store.ObjectPacks()
	return err == nil && len(packs) >= c.onDisk
}

func (c *cache) remove() error {
	if c.store == nil {
		return nil
	}
	err := errors.Join(c.store.Close(), os.RemoveAll(c.dir))
	c.store = nil
	c.packs = 0
	return err
}

// keep stores a downloaded pack, in place of all earlier ones if it is whole.
// The pack is spooled first, so that a slow server holds up no reader.
func (r *Repo) keep(pack io.Reader, whole bool) error {
	if r.cache.parent != "" {
		if err := os.MkdirAll(r.cache.parent, 0o700); err != nil {
			return err
		}
	}
	spool, err := os.CreateTemp(r.cache.parent, "trimtab-pack-")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, io.LimitReader(pack, limit.FetchBytes+1))
	if err != nil {
		return err
	}
	if size > limit.FetchBytes {
		return fmt.Errorf("the download is past the limit of %d MiB; keep manifests in a repository of their own", limit.FetchBytes>>20)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	c := &r.cache
	if whole {
		if err := c.remove(); err != nil {
			return err
		}
		c.dir, err = os.MkdirTemp(c.parent, "trimtab-git-")
		if err != nil {
			return err
		}
		c.store = filesystem.NewStorageWithOptions(osfs.New(c.dir), objectcache.NewObjectLRU(8*objectcache.MiByte),
			filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: limit.FileBytes})
		r.store = c.store
		c.room = max(maxGrowth*size, minGrowthBytes)
	} else {
		c.room -= size
	}
	c.packs++
	err = packfile.UpdateObjectStorage(c.store, io.NewSectionReader(spool, 0, size))
	if err != nil && !errors.Is(err, packfile.ErrEmptyPackfile) {
		return err
	}
	packs, err := c.store.ObjectPacks()
	c.onDisk = len(packs)
	return err
}
