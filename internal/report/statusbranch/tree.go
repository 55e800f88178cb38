package statusbranch

import (
	"errors"
	"path"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
)

// listing is a tree's files by path. Below the depth of the status files, a
// folder is one entry, and so is kept as it is.
type listing map[string]object.TreeEntry

const statusDepth = 4 // origin, cluster, source, App

func (l listing) read(repo *gitrepo.Repo, dir string, tree plumbing.Hash) error {
	entries, err := repo.Tree(tree)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		if entry.Mode != filemode.Dir || strings.Count(name, "/") == statusDepth-1 {
			l[name] = entry
		} else if err := l.read(repo, name, entry.Hash); err != nil {
			return err
		}
	}
	return err
}

// commitBuilder gathers the new objects of one commit.
type commitBuilder struct {
	objects *memory.Storage
	err     error
}

func newCommitBuilder() *commitBuilder { return &commitBuilder{objects: memory.NewStorage()} }

func (b *commitBuilder) add(encode func(plumbing.EncodedObject) error) plumbing.Hash {
	encoded := b.objects.NewEncodedObject()
	err := encode(encoded)
	hash, stored := b.objects.SetEncodedObject(encoded)
	b.err = errors.Join(b.err, err, stored)
	return hash
}

func (b *commitBuilder) file(content []byte) object.TreeEntry {
	return object.TreeEntry{Mode: filemode.Regular, Hash: b.add(func(blob plumbing.EncodedObject) error {
		blob.SetType(plumbing.BlobObject)
		w, err := blob.Writer()
		if err == nil {
			_, err = w.Write(content)
		}
		return err
	})}
}

func (b *commitBuilder) tree(files listing) plumbing.Hash {
	var tree object.Tree
	folders := map[string]listing{}
	for name, entry := range files {
		if folder, rest, nested := strings.Cut(name, "/"); !nested {
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: entry.Mode, Hash: entry.Hash})
		} else if folders[folder] == nil {
			folders[folder] = listing{rest: entry}
		} else {
			folders[folder][rest] = entry
		}
	}
	for name, folder := range folders {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: b.tree(folder)})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return b.add(tree.Encode)
}

func (b *commitBuilder) commit(files listing, parent plumbing.Hash, message string) plumbing.Hash {
	author := object.Signature{Name: "trimtab", Email: "trimtab@noreply.invalid", When: time.Now()}
	commit := object.Commit{Author: author, Committer: author, Message: message, TreeHash: b.tree(files)}
	if !parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	return b.add(commit.Encode)
}
