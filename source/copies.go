package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/fetch/pinned"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// storeOf returns where a source keeps its pinned remotes, or nil. The scope
// holds all that decides what the source can fetch.
func storeOf(location string, options Options) *pinned.Store {
	if options.PinnedDir == "" {
		return nil
	}
	hosts := slices.Sorted(slices.Values(options.AllowedHosts))
	scope := fmt.Sprintf("%q %#v %#v %q", location, options.Auth, options.Credentials, hosts)
	if len(options.Mirrors) > 0 {
		scope += fmt.Sprintf(" %q", options.Mirrors)
	}
	return &pinned.Store{Dir: options.PinnedDir, Scope: scope, Bytes: limit.PinnedBytes}
}

// codec turns a remote's content into bytes, and back.
type codec struct {
	write func(fetched, io.Writer) error
	read  func(io.Reader) (fetched, error)
}

// diskCopy is one remote's copy on disk. A nil one keeps nothing.
type diskCopy struct {
	store *pinned.Store
	// key is for the store, and name for the log.
	key, name string
	codec     *codec
	// saved and tooLarge are digests of content.
	saved, tooLarge string
	warned          bool
}

func (r *Remotes) copyOf(key remoteKey, f fetcher) *diskCopy {
	if r.store == nil || f.codec == nil {
		return nil
	}
	return &diskCopy{store: r.store, key: key.stored(), name: key.name, codec: f.codec}
}

func (c *diskCopy) exists() bool { return c != nil && c.store.Touch(c.key) }

func (c *diskCopy) load() (found fetched, ok bool) {
	err := c.store.Get(c.key, func(content io.Reader) (err error) {
		found, err = c.codec.read(content)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("the copy of a remote on disk cannot be used", "remote", redact.URLs(c.name), "error", err)
	}
	if err != nil {
		return fetched{}, false
	}
	c.saved = found.digest
	return found, true
}

// update makes the copy agree with what the server has answered, which is zero for a ref that is gone.
func (c *diskCopy) update(answer fetched) {
	switch {
	case c == nil:
		return
	case !answer.pinned:
		c.store.Remove(c.key)
		return
	case answer.digest == c.tooLarge, answer.digest == c.saved && c.store.Touch(c.key):
		return
	}
	err := c.store.Put(c.key, func(w io.Writer) error { return c.codec.write(answer, w) })
	if err == nil {
		c.saved = answer.digest
		return
	}
	c.store.Remove(c.key) // it may be of earlier content
	if errors.Is(err, pinned.ErrTooLarge) {
		c.tooLarge = answer.digest
	}
	if !c.warned {
		c.warned = true
		slog.Warn("a remote cannot be kept on disk, so a restart will need its server", "remote", redact.URLs(c.name), "error", err)
	}
}
