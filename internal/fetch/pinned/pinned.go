// Package pinned keeps copies of pinned charts and bases on disk, from one process to the next.
package pinned

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// partial starts the name of a file that is being written.
	partial = "partial-"
	// abandonedAfter is the age at which such a file is taken for the remains of a crash.
	abandonedAfter = time.Hour
)

// ErrTooLarge means that one copy would take more than a quarter of the Store.
var ErrTooLarge = errors.New("it is too large to be kept on disk")

// Store is one scope's view of a folder of copies. Each file is named after its
// scope and key, and ends in a checksum of that name and its content. A Store is
// safe for concurrent use, and its folder may be deleted at any time.
type Store struct {
	Dir string
	// Scope says with which rights the copies were fetched. No other scope finds them.
	Scope string
	// Bytes bounds the folder, for all scopes together. What was used longest ago goes first.
	Bytes int64
}

func (s Store) file(key string) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", s.Scope, key))))
}

func checksumOf(file string) hash.Hash {
	sum := sha256.New()
	sum.Write([]byte(filepath.Base(file)))
	return sum
}

// Put stores all that write writes, or nothing.
func (s Store) Put(key string, write func(io.Writer) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(s.Dir, partial)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	file := s.file(key)
	sum := checksumOf(file)
	if err := write(&boundedWriter{io.MultiWriter(draft, sum), s.Bytes / 4}); err != nil {
		return err
	}
	_, err = draft.Write(sum.Sum(nil))
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), file); err != nil {
		return err
	}
	return s.trim()
}

type boundedWriter struct {
	to   io.Writer
	room int64
}

func (w *boundedWriter) Write(content []byte) (int, error) {
	w.room -= int64(len(content))
	if w.room < 0 {
		return 0, ErrTooLarge
	}
	return w.to.Write(content)
}

// Get hands a copy to read, once it has been found whole. It removes one that is not.
func (s Store) Get(key string, read func(io.Reader) error) error {
	file, err := os.Open(s.file(key))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size := max(info.Size()-sha256.Size, 0)
	sum := checksumOf(file.Name())
	if _, err := io.CopyN(sum, file, size); err != nil {
		return err
	}
	stated, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if !bytes.Equal(stated, sum.Sum(nil)) {
		s.Remove(key)
		return fmt.Errorf("%s does not match its checksum", file.Name())
	}
	return read(io.NewSectionReader(file, 0, size))
}

// Touch marks a copy as in use, and reports whether there is one.
func (s Store) Touch(key string) bool {
	return os.Chtimes(s.file(key), time.Time{}, time.Now()) == nil
}

// Remove drops a copy, if there is one.
func (s Store) Remove(key string) { _ = os.Remove(s.file(key)) }

func (s Store) trim() error {
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // else another writer has just removed it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := s.Bytes
	for _, info := range files {
		unwanted := time.Since(info.ModTime()) > abandonedAfter
		if !strings.HasPrefix(info.Name(), partial) {
			room -= info.Size()
			unwanted = room < 0
		}
		if unwanted {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.Dir, info.Name())))
		}
	}
	return err
}
