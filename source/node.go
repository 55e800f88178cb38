package source

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

// node is a file, folder or link. Nodes never change, so that snapshots share
// whatever is the same in both.
type node struct {
	mode fs.FileMode
	// content identifies the node and everything under it.
	content string
	// err says why the node cannot be read.
	err error

	read   func() ([]byte, error) // a file
	target string                 // a link

	commit string // a submodule

	children map[string]*node // a folder
	listing  string           // identifies the children's names and types
	below    int              // how many nodes are under it

	info fs.FileInfo // what a directory source saw on disk, if it can be trusted
}

var (
	errTooMany = fmt.Errorf("the source is past the limit of %d files; point trimtab at a smaller folder or repository", limit.SourceFiles)
	errTooDeep = fmt.Errorf("folders nest past the limit of %d; flatten them, or list them in .trimtabignore", limit.FolderDepth)
)

func newFolder(children map[string]*node) (*node, error) {
	n := &node{mode: fs.ModeDir, children: children}
	listing := sha256.New()
	content := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(children)) {
		child := children[name]
		fmt.Fprintf(listing, "%s\x00%d\x00", name, child.mode)
		fmt.Fprintf(content, "%s\x00%d\x00%s\x00", name, child.mode, child.content)
		n.below += 1 + child.below
	}
	if n.below > limit.SourceFiles {
		return nil, errTooMany
	}
	n.listing = string(listing.Sum(nil))
	n.content = string(content.Sum(nil))
	return n, nil
}

func newLink(target string) *node {
	return &node{mode: fs.ModeSymlink, content: target, target: target}
}

// unreadable stands for something that is there but cannot be read. Reading it
// is an error, so that it is never taken for empty or absent.
func unreadable(mode fs.FileMode, err error) *node {
	return &node{mode: mode, content: err.Error(), err: err}
}

// descendant returns what is at a path of plain folders, and nil for all that needs
// a Snapshot's walk. Each commit asks this of every file that any App has read.
func (n *node) descendant(name string) *node {
	for step := range strings.SplitSeq(name, "/") {
		n = n.children[step]
		if n == nil || n.mode == fs.ModeSymlink || n.commit != "" {
			return nil
		}
	}
	return n
}
