package source

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// scan reads a directory into nodes. It keeps digests, not content: a file is
// read again when it is wanted, and must then be the same.
type scan struct {
	root string
	// hinted holds the paths that events named, and their parents.
	hinted map[string]bool
	// partial trusts the hints, and passes over every other folder.
	partial bool
	// enter is called for each folder before it is listed.
	enter func(dir string)

	started, newest time.Time
	seen            int
}

func (s *scan) folder(name string, before *node, depth int) (*node, error) {
	if depth > limit.FolderDepth {
		return unreadable(fs.ModeDir, errTooDeep), nil
	}
	dir := filepath.Join(s.root, name)
	s.enter(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadable(fs.ModeDir, cause(err)), nil
	}
	if len(entries) == 0 && s.isSubmodule(name) {
		return unreadable(fs.ModeDir, errors.New("it is a submodule that is not checked out; run git submodule update --init")), nil
	}
	s.seen += len(entries)
	if s.seen > limit.SourceFiles {
		return nil, errTooMany
	}
	children := make(map[string]*node, len(entries))
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		old := before.children[entry.Name()]
		if old == nil {
			old = &node{}
		}
		children[entry.Name()], err = s.entry(path.Join(name, entry.Name()), old, depth)
		if err != nil {
			return nil, err
		}
	}
	return newFolder(children)
}

func (s *scan) entry(name string, before *node, depth int) (*node, error) {
	if s.partial && !s.hinted[name] && before.children != nil {
		return before, nil
	}
	info, err := os.Lstat(filepath.Join(s.root, name))
	if err != nil {
		// It may have been a folder, which no reader must pass over.
		return unreadable(fs.ModeDir, cause(err)), nil
	}
	s.saw(info)
	switch {
	case info.IsDir():
		return s.folder(name, before, depth+1)
	case info.Mode().Type() == fs.ModeSymlink:
		return s.link(name), nil
	case !info.Mode().IsRegular():
		return unreadable(0, errors.New("it is not a regular file; remove it, or list it in .trimtabignore")), nil
	case info.Size() > limit.FileBytes:
		return unreadable(0, gitrepo.ErrTooLarge), nil
	case !s.hinted[name] && sameFile(before.info, info):
		return before, nil
	}
	return s.file(name, info), nil
}

func (s *scan) saw(info fs.FileInfo) {
	if info.ModTime().After(s.newest) {
		s.newest = info.ModTime()
	}
}

func sameFile(a, b fs.FileInfo) bool {
	return a != nil && os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

func (s *scan) link(name string) *node {
	link := filepath.Join(s.root, name)
	target, err := os.Readlink(link)
	if err != nil {
		return unreadable(fs.ModeDir, cause(err))
	}
	if strings.HasPrefix(target, s.root+"/") {
		target, _ = filepath.Rel(filepath.Dir(link), target) // both are absolute
	}
	return newLink(target)
}

func (s *scan) file(name string, info fs.FileInfo) *node {
	full := filepath.Join(s.root, name)
	content, err := readFile(full)
	if err != nil {
		return unreadable(0, cause(err))
	}
	digest := sha256.Sum256(content)
	n := &node{content: string(digest[:]), read: func() ([]byte, error) {
		content, err := readFile(full)
		if err != nil || sha256.Sum256(content) != digest {
			return nil, ErrStale
		}
		return content, nil
	}}
	// A file written just now could be written again within the same tick of
	// the file system's clock.
	if s.started.Sub(info.ModTime()) > 2*time.Second {
		n.info = info
	}
	return n
}

// readFile neither follows nor blocks on a link or pipe that has just taken
// the file's place.
func readFile(name string) ([]byte, error) {
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit.FileBytes+1))
}

// cause drops the absolute path from an error. Something listed and then
// missing is not absent, but in the midst of a change.
func cause(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrStale
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
