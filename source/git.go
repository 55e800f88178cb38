package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
)

type gitSource struct {
	commitReader
	bell
	options Options
}

func openGit(url string, options Options) (Source, error) {
	remotes := newRemotes(url, options)
	repo, err := gitrepo.Open(url, options.CacheDir, remotes.policy)
	if err != nil {
		return nil, err
	}
	return &gitSource{commitReader{repo: repo, url: url, remotes: remotes, keyFiles: options.KeyFiles}, newBell(), options}, nil
}

func (g *gitSource) Location() string  { return g.repo.Location() }
func (g *gitSource) Remotes() *Remotes { return g.remotes }

func (g *gitSource) Close() error {
	g.remotes.close()
	return g.repo.Close()
}

func (g *gitSource) Snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot, err := g.read(ctx, g.options.Ref)
	switch {
	case !errors.Is(err, gitrepo.ErrNoRef):
		return snapshot, err
	case g.options.Ref == "":
		return nil, fmt.Errorf("%w; push a commit to the default branch, or name a branch with --ref", err)
	}
	return nil, fmt.Errorf("%w; push it, or name another with --ref (if it is gone on purpose, trimtab teardown deletes its Apps)", err)
}

func (g *gitSource) Watch(ctx context.Context, found func(*Snapshot, error)) {
	changes := changes{found: found}
	var polls pace
	for {
		snapshot, err := g.Snapshot(ctx)
		changes.report(ctx, snapshot, err)
		wait := polls.next(g.options.Interval, err != nil && !errors.Is(err, ErrUntrusted))
		damaged := g.repo.Damaged()
		if err != nil {
			damaged = nil // the next try is soon enough
		}
		select {
		case <-damaged:
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-g.rung:
		}
	}
}
