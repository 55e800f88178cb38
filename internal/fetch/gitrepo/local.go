package gitrepo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/memory"
)

// openLocal opens the repository afresh, since git may have repacked it.
func (r *Repo) openLocal() (*git.Repository, error) {
	return git.PlainOpenWithOptions(r.endpoint.Path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
}

func (r *Repo) fetchLocal(ref string) (Tip, error) {
	repository, err := r.openLocal()
	if err != nil {
		return Tip{}, err
	}
	found, err := r.findRef(repository.Storer, ref)
	r.mu.Lock()
	r.store = repository.Storer
	r.mu.Unlock()
	switch {
	case errors.Is(err, ErrNoRef) && commitID.MatchString(ref):
		return r.findCommit(ref)
	case err != nil:
		return Tip{}, err
	}
	return r.peel(found.Hash(), found.Name())
}

func (r *Repo) pushLocal(branch plumbing.ReferenceName, parent, commit plumbing.Hash, objects *memory.Storage) error {
	repository, err := r.openLocal()
	if err != nil {
		return err
	}
	store := repository.Storer.(*filesystem.Storage)
	_, bare := repository.Worktree()
	if head, err := store.Reference(plumbing.HEAD); err == nil && bare == nil && head.Target() == branch {
		return fmt.Errorf("%s is checked out; switch to another branch", branch.Short())
	}
	for _, object := range objects.Objects {
		if _, err := store.SetEncodedObject(object); err != nil {
			return err
		}
	}
	heads, err := store.Filesystem().Chroot("refs/heads")
	if err != nil {
		return err
	}
	return swapRef(filepath.Join(heads.Root(), branch.Short()), commit, func() error {
		current, err := store.Reference(branch)
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			current = plumbing.NewHashReference(branch, plumbing.ZeroHash)
			err = nil
		}
		if err == nil && current.Hash() != parent {
			return fmt.Errorf("%s has moved", branch.Short())
		}
		return err
	})
}

// swapRef writes a ref under git's own lock file. go-git's CheckAndSetReference
// takes a lock that git does not know, and leaves a packed ref as an empty file.
func swapRef(path string, commit plumbing.Hash, check func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(lock, commit)
	err = errors.Join(err, lock.Close(), check())
	if err == nil {
		err = os.Rename(lock.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return nil
}
