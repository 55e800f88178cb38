package gitrepo

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/trimtab-dev/trimtab/internal/fetch/versions"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// findRef resolves ref as a name, or else as a range of tags. A whole commit ID
// is never a name, whatever a branch or tag is called.
func (r *Repo) findRef(refs storer.ReferenceStorer, ref string) (*plumbing.Reference, error) {
	if plumbing.IsHash(ref) {
		return nil, noRef(ref)
	}
	matches, err := findNamed(refs, ref)
	if err != nil {
		return nil, err
	}
	if len(matches) > 0 {
		return r.choose(ref, matches)
	}
	// A branch called 1.x that has been followed and is then deleted does not become a range.
	if r.followed.ref == ref || !versions.IsRange(ref) {
		return nil, noRef(ref)
	}
	return findInRange(refs, ref)
}

// followed is what a Repo remembers of the last ref that it found by name.
type followed struct {
	ref string
	// tag is true once it has named a tag and nothing else.
	tag bool
	// ambiguous is true while it names several refs.
	ambiguous bool
}

// choose takes the first of the refs that a name matches, as git does.
func (r *Repo) choose(ref string, matches []*plumbing.Reference) (*plumbing.Reference, error) {
	if r.followed.ref != ref {
		r.followed = followed{ref: ref}
	}
	first := matches[0]
	ambiguous := len(matches) > 1
	// To move a tag is to delete it for a moment, in which no branch may take its place.
	if r.followed.tag && !first.Name().IsTag() {
		return nil, fmt.Errorf("the tag %w (to follow the branch, name it as %s)", noRef(ref), first.Name())
	}
	if ambiguous && !r.followed.ambiguous {
		slog.Warn("a ref is ambiguous, and is read as git reads it; give its full name to choose",
			"repository", r.location, "ref", ref, "read", first.Name().String(), "ignored", matches[1].Name().String())
	}
	r.followed.ambiguous = ambiguous
	r.followed.tag = r.followed.tag || first.Name().IsTag() && !ambiguous
	return first, nil
}

func findInRange(refs storer.ReferenceStorer, ref string) (*plumbing.Reference, error) {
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
		return storer.ResolveReference(refs, plumbing.NewTagReferenceName(tag))
	}
	return nil, fmt.Errorf("%w, and no tag in that range", noRef(ref))
}

// shortNames are the places where git looks for a short name, in its order: see gitrevisions(7).
var shortNames = []string{"refs/%s", "refs/tags/%s", "refs/heads/%s", "refs/remotes/%s", "refs/remotes/%s/HEAD"}

// findNamed returns the refs that a name matches, best first. A full name matches only itself.
func findNamed(refs storer.ReferenceStorer, ref string) (matches []*plumbing.Reference, err error) {
	ref = cmp.Or(ref, "HEAD")
	patterns := shortNames
	if ref == "HEAD" || strings.HasPrefix(ref, "refs/") {
		patterns = []string{"%s"}
	}
	for _, pattern := range patterns {
		found, err := storer.ResolveReference(refs, plumbing.ReferenceName(fmt.Sprintf(pattern, ref)))
		if errors.Is(err, plumbing.ErrReferenceNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, found)
	}
	return matches, nil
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
