package source

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
)

// Proposal is a commit that somebody wants merged, and that is not trusted.
type Proposal struct {
	// Head is the commit itself, and Merged what the branch would be with it.
	Head, Merged *Snapshot
	// Conflicts are the files that cannot be merged. Merged has them as Head does.
	Conflicts []string
	// Remotes fetches what its files refer to. It has the source's credentials
	// only for the repositories and charts that the source has used itself.
	Remotes *Remotes

	repos []*gitrepo.Repo
}

// Propose reads ref from the repository of s, which is the tip of a branch.
// ancestor is the newest commit that the two share. The caller must close the result.
func (s *Snapshot) Propose(ctx context.Context, ref, ancestor string) (_ *Proposal, err error) {
	if s.url == "" {
		return nil, errors.New("only a git repository has pull requests")
	}
	own := s.remotes
	p := &Proposal{Remotes: remotesUnder(own.policy, own.options)}
	p.Remotes.trust = &trust{own, remotesUnder(own.policy.Anonymous(), own.options)}
	defer func() {
		if err != nil {
			_ = p.Close()
		}
	}()
	read := func(ref string) (*Snapshot, error) {
		repo, err := gitrepo.Open(s.url, own.options.CacheDir, own.policy)
		if err != nil {
			return nil, err
		}
		p.repos = append(p.repos, repo)
		return (&commitReader{repo: repo, url: s.url, remotes: p.Remotes}).read(ctx, ref)
	}
	p.Head, err = read(ref)
	if err != nil {
		return nil, err
	}
	p.Merged = p.Head
	if ancestor == s.id {
		return p, nil
	}
	shared, err := read(ancestor)
	if err != nil {
		return nil, err
	}
	var m merger
	merged := *p.Head
	merged.root, err = m.merge(".", shared.root, s.root, p.Head.root)
	if err != nil {
		return nil, err
	}
	merged.mounts = &sync.Map{}
	merged.modules = onceSuccessful(merged.readModules)
	p.Merged = &merged
	p.Conflicts = slices.Sorted(slices.Values(m.conflicts))
	return p, nil
}

// Close removes what was fetched. The snapshots cannot be read afterwards.
func (p *Proposal) Close() (err error) {
	p.Remotes.close()
	p.Remotes.trust.anonymous.close()
	for _, repo := range p.repos {
		err = errors.Join(err, repo.Close())
	}
	return err
}
