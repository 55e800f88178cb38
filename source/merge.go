package source

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"path"

	"github.com/aymanbagabas/go-udiff"
)

// mergeBytes bounds a file that is merged line by line. A larger one counts as a conflict.
const mergeBytes = 1 << 20

// merger joins two trees that have grown from a third. Unlike git, it follows no rename.
type merger struct{ conflicts []string }

// merge takes nil for what is absent.
func (m *merger) merge(name string, shared, ours, theirs *node) (*node, error) {
	switch {
	case sameNode(shared, theirs), sameNode(ours, theirs):
		return ours, nil
	case sameNode(shared, ours):
		return theirs, nil
	case isFolderOrNil(ours) && isFolderOrNil(theirs):
		return m.folder(name, childrenOf(shared), childrenOf(ours), childrenOf(theirs))
	}
	merged, err := mergeLines(shared, ours, theirs)
	if merged == nil {
		merged = theirs
		m.conflicts = append(m.conflicts, name)
	}
	return merged, err
}

func sameNode(a, b *node) bool {
	return a == b || a != nil && b != nil && a.mode == b.mode && a.content == b.content
}

func isFolderOrNil(n *node) bool { return n == nil || n.children != nil }

func childrenOf(n *node) map[string]*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (m *merger) folder(name string, shared, ours, theirs map[string]*node) (*node, error) {
	children := map[string]*node{}
	maps.Copy(children, ours)
	maps.Copy(children, theirs)
	for child := range children {
		merged, err := m.merge(path.Join(name, child), shared[child], ours[child], theirs[child])
		if err != nil {
			return nil, err
		}
		children[child] = merged
		if merged == nil {
			delete(children, child)
		}
	}
	if len(children) == 0 && name != "." { // git keeps no empty folder
		return nil, nil
	}
	return newFolder(children)
}

// mergeLines returns nil for a conflict.
func mergeLines(versions ...*node) (*node, error) {
	var texts []string
	for _, version := range versions {
		if version == nil || version.read == nil || version.mode != fs.FileMode(0) {
			return nil, nil
		}
		content, err := version.read()
		if errors.Is(err, ErrStale) {
			return nil, err
		}
		if err != nil || len(content) > mergeBytes {
			return nil, nil
		}
		texts = append(texts, string(content))
	}
	edits, clean := udiff.Merge(udiff.Lines(texts[0], texts[1]), udiff.Lines(texts[0], texts[2]))
	if !clean {
		return nil, nil
	}
	text, err := udiff.Apply(texts[0], edits)
	sum := sha256.Sum256([]byte(text))
	return &node{content: string(sum[:]), read: func() ([]byte, error) { return []byte(text), nil }}, err
}
