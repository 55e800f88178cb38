package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/fetch/gitrepo"
)

type gitSource struct {
	commits *commitReader
	remotes *Remotes
	options Options
	refresh await.Signal
}

var scpLike = regexp.MustCompile(`^[^/@]+@[^/:]+:`)

// isGit is true of a URL, a bare repository, and whatever is given with a ref.
func isGit(location string, options Options) bool {
	if options.Ref != "" || strings.Contains(location, "://") || scpLike.MatchString(location) {
		return true
	}
	for _, name := range []string{"HEAD", "objects", "refs"} {
		if _, err := os.Stat(filepath.Join(location, name)); err != nil {
			return false
		}
	}
	return true
}

func openGit(url string, options Options) (Source, error) {
	remotes := newRemotes(url, options)
	repo, err := gitrepo.Open(url, options.CacheDir, remotes.policy)
	if err != nil {
		return nil, err
	}
	commits := &commitReader{repo: repo, url: url, remotes: remotes, keyFiles: options.KeyFiles}
	return &gitSource{commits: commits, remotes: remotes, options: options, refresh: await.NewSignal()}, nil
}

func (g *gitSource) Location() string  { return g.commits.repo.Location() }
func (g *gitSource) Remotes() *Remotes { return g.remotes }
func (g *gitSource) Refresh()          { g.refresh.Send() }

func (g *gitSource) Close() error {
	g.remotes.close()
	return g.commits.repo.Close()
}

func (g *gitSource) Snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot, err := g.commits.read(ctx, g.options.Ref)
	switch {
	case !errors.Is(err, gitrepo.ErrNoRef):
		return snapshot, err
	case g.options.Ref == "":
		return nil, fmt.Errorf("%w; push a commit to the default branch, or name a branch with --ref", err)
	}
	return nil, fmt.Errorf("%w; push it, or name another with --ref (if it is gone on purpose, trimtab teardown deletes its Apps)", err)
}

func (g *gitSource) Watch(ctx context.Context, found func(*Snapshot, error)) {
	changes := changeFilter{found: found}
	var delay pollDelay
	for {
		snapshot, err := g.Snapshot(ctx)
		changes.report(ctx, snapshot, err)
		wait := delay.next(g.options.Interval, err != nil && !errors.Is(err, ErrUntrusted))
		damaged := g.commits.repo.Damaged()
		if err != nil {
			damaged = nil // the next try is soon enough
		}
		select {
		case <-damaged:
		case <-ctx.Done():
			return
		case <-time.After(wait):
		case <-g.refresh:
		}
	}
}
