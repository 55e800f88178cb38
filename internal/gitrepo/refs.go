package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/trimtab-dev/trimtab/internal/versions"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// findRef resolves ref as a name, or else as a range of tags. A branch called
// 1.x that has been followed and is then deleted does not become a range.
func (r *Repo) findRef(refs storer.ReferenceStorer, ref string) (*plumbing.Reference, error) {
	found, err := findNamed(refs, ref)
	if err == nil {
		r.named = ref
	}
	if !errors.Is(err, ErrNoRef) || r.named == ref || !versions.IsRange(ref) {
		return found, err
	}
	all, err := refs.IterReferences()
	if err != nil {
		return nil, err
	}
	var tags []string
	if err := all.ForEach(func(candidate *plumbing.Reference) error {
		if name, isTag := strings.CutPrefix(candidate.Name().String(), "refs/tags/"); isTag {
			tags = append(tags, name)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if tag, _ := versions.Newest(tags, ref); tag != "" { // IsRange has parsed it
		return findNamed(refs, plumbing.NewTagReferenceName(tag).String())
	}
	return nil, fmt.Errorf("%w, and no tag in that range", noRef(ref))
}

// findNamed resolves ref as a full name, a branch or a tag, in that order.
func findNamed(refs storer.ReferenceStorer, ref string) (*plumbing.Reference, error) {
	names := []plumbing.ReferenceName{plumbing.NewBranchReferenceName(ref), plumbing.NewTagReferenceName(ref)}
	if ref == "" || ref == "HEAD" || strings.HasPrefix(ref, "refs/") {
		names = []plumbing.ReferenceName{plumbing.ReferenceName(cmp.Or(ref, "HEAD"))}
	}
	for _, name := range names {
		found, err := storer.ResolveReference(refs, name)
		if !errors.Is(err, plumbing.ErrReferenceNotFound) {
			return found, err
		}
	}
	return nil, noRef(ref)
}

func noRef(ref string) error {
	return fmt.Errorf("%q: %w", cmp.Or(ref, "HEAD"), ErrNoRef)
}

// findCommit resolves a whole or abbreviated commit ID among the objects at hand.
func (r *Repo) findCommit(id string) (Tip, error) {
	matches, err := r.commitsStarting(id)
	switch {
	case err != nil:
		return Tip{}, err
	case len(matches) == 0:
		return Tip{}, noRef(id)
	case len(matches) > 1:
		return Tip{}, fmt.Errorf("several commits start with %s; give more of the ID", id)
	}
	return r.peel(matches[0], "")
}

func (r *Repo) commitsStarting(id string) ([]plumbing.Hash, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if hash := plumbing.NewHash(id); plumbing.IsHash(id) && r.store.HasEncodedObject(hash) == nil {
		return []plumbing.Hash{hash}, nil
	}
	commits, err := r.store.IterEncodedObjects(plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	var matches []plumbing.Hash
	err = commits.ForEach(func(commit plumbing.EncodedObject) error {
		if strings.HasPrefix(commit.Hash().String(), id) {
			matches = append(matches, commit.Hash())
		}
		return nil
	})
	return matches, err
}
