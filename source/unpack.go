package source

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/limit"
)

// nameBytes is the longest path that Linux takes.
const nameBytes = 4096

var errUnpacksTooLarge = fmt.Errorf("it unpacks to more than the limit of %d MiB; keep manifests in an artifact of their own", limit.FetchBytes>>20)

// unpacker reads a tar+gzip archive into nodes. No name in the archive reaches
// the file system: the content of all its files goes to the end of one spool.
type unpacker struct {
	spool *os.File
	// end is the spool's size.
	end  int64
	root draft
	// seen counts the entries and the folders that they imply, and bytes what they say that they hold.
	seen  int
	bytes int64
}

// draft is a node whose children may still change. Only a folder has them, and no leaf.
type draft struct {
	leaf     *node
	children map[string]*draft
}

// unpack reads the archive that makes up a spool so far, which has a size.
func unpack(spool *os.File, size int64) (*node, error) {
	unzipped, err := gzip.NewReader(io.NewSectionReader(spool, 0, size))
	if err != nil {
		return nil, notAnArchive(err)
	}
	// Headers count too, and those between two entries are seen by nothing else.
	bounded := &io.LimitedReader{R: unzipped, N: limit.FetchBytes}
	archive := tar.NewReader(bounded)
	u := unpacker{spool: spool, end: size, root: draft{children: map[string]*draft{}}}
	for {
		header, err := archive.Next()
		switch {
		case bounded.N == 0:
			return nil, errUnpacksTooLarge
		case errors.Is(err, io.EOF):
			return u.root.finish()
		case err != nil:
			return nil, notAnArchive(err)
		}
		if err := u.add(header, archive); err != nil {
			return nil, err
		}
	}
}

// notAnArchive hides its cause, since an early end must not pass for a server that hung up.
func notAnArchive(cause error) error {
	return fmt.Errorf("its layer is not a whole tar+gzip archive (%s); push it again", cause.Error())
}

func (u *unpacker) add(header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	u.seen++
	u.bytes += min(header.Size, limit.FetchBytes+1)
	switch {
	case u.seen > limit.SourceFiles:
		return errTooMany
	case u.bytes > limit.FetchBytes:
		return errUnpacksTooLarge
	case header.Typeflag == tar.TypeXGlobalHeader, name == "." && header.Typeflag == tar.TypeDir:
		return nil
	case len(header.Name) > nameBytes || len(header.Linkname) > nameBytes:
		return fmt.Errorf("the path or link %.60q is longer than %d bytes; shorten it", header.Name, nameBytes)
	case name == "." || name == ".." || path.IsAbs(name) || strings.HasPrefix(name, "../"):
		return fmt.Errorf("the path %q leads outside the artifact; pack it with paths that are relative to its folder", header.Name)
	}
	parent, err := u.folder(path.Dir(name))
	if parent == nil {
		return err
	}
	base := path.Base(name)
	before := parent.children[base]
	isFolder := header.Typeflag == tar.TypeDir
	switch {
	case before != nil && before.isFolder() != isFolder:
		return errBothKinds(name)
	case isFolder && before == nil:
		parent.children[base] = newDraftFolder(strings.Count(name, "/") + 1)
	case !isFolder: // as in tar, the last of a name wins
		leaf, err := u.leaf(header, content)
		parent.children[base] = &draft{leaf: leaf}
		return err
	}
	return nil
}

func errBothKinds(name string) error {
	return fmt.Errorf("%q is in it both as a folder and as a file or link; pack it again", name)
}

func newDraftFolder(depth int) *draft {
	if depth > limit.FolderDepth {
		return &draft{leaf: unreadable(fs.ModeDir, errTooDeep)}
	}
	return &draft{children: map[string]*draft{}}
}

func (d *draft) isFolder() bool { return d.leaf == nil || d.leaf.mode.IsDir() }

// folder makes the folders of a path. It returns nil if they nest too deeply to be read.
func (u *unpacker) folder(name string) (*draft, error) {
	at := &u.root
	if name == "." {
		return at, nil
	}
	steps := strings.Split(name, "/")
	for i, step := range steps {
		if at.children[step] == nil {
			u.seen++
			at.children[step] = newDraftFolder(i + 1)
		}
		at = at.children[step]
		if !at.isFolder() {
			return nil, errBothKinds(path.Join(steps[:i+1]...))
		}
		if at.children == nil {
			return nil, nil
		}
	}
	return at, nil
}

func (u *unpacker) leaf(header *tar.Header, content io.Reader) (*node, error) {
	switch {
	case header.Typeflag == tar.TypeSymlink:
		return newLink(header.Linkname), nil
	case header.Typeflag == tar.TypeLink:
		return u.hardLink(header.Linkname), nil
	case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse:
		return unreadable(0, errors.New("it is not a regular file; remove it, or list it in .trimtabignore")), nil
	case header.Size > limit.FileBytes:
		return unreadable(0, gitrepo.ErrTooLarge), nil
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(u.spool, sum), content)
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return nil, err
	}
	if err != nil {
		return nil, notAnArchive(err)
	}
	spool := u.spool
	offset := u.end
	u.end += size
	return &node{content: string(sum.Sum(nil)), read: func() ([]byte, error) {
		content := make([]byte, size)
		_, err := spool.ReadAt(content, offset)
		return content, cause(err)
	}}, nil
}

// hardLink returns the file that an earlier entry has brought.
func (u *unpacker) hardLink(target string) *node {
	at := &u.root
	for step := range strings.SplitSeq(path.Clean(target), "/") {
		if at != nil {
			at = at.children[step]
		}
	}
	if at == nil || at.isFolder() {
		return unreadable(0, fmt.Errorf("it is a hard link to %q, which is not a file of the artifact; pack the file itself", target))
	}
	return at.leaf
}

func (d *draft) finish() (*node, error) {
	if d.leaf != nil {
		return d.leaf, nil
	}
	children := make(map[string]*node, len(d.children))
	for name, child := range d.children {
		finished, err := child.finish()
		if err != nil {
			return nil, err
		}
		children[name] = finished
	}
	return newFolder(children)
}
