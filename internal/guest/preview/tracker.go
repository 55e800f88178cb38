package preview

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// tracker learns from the forge which pull requests there are, and how each stands.
type tracker struct {
	forge    forge.Forge
	settings *v1alpha1.Forge
	base     *baseBranch
	log      *errorLog

	pulls map[int64]*pull
	// searched is the last commit whose pull request has been looked for.
	searched string
}

// track returns the pull request of a number, which is followed from now on.
func (t *tracker) track(number int64) *pull {
	if t.pulls[number] == nil {
		t.pulls[number] = &pull{request: forge.PullRequest{Number: number}, deployed: map[string]string{}}
	}
	return t.pulls[number]
}

// sorted returns the pull requests in the order of their numbers.
func (t *tracker) sorted() (all []*pull) {
	for _, number := range slices.Sorted(maps.Keys(t.pulls)) {
		all = append(all, t.pulls[number])
	}
	return all
}

// affects reports whether the review of any pull request has an App.
func (t *tracker) affects(app string) bool {
	for _, p := range t.pulls {
		if p.review != nil && slices.Contains(p.review.apps(), app) {
			return true
		}
	}
	return false
}

// poll learns how each pull request stands, and returns when the next poll is due.
// What it cannot learn stays as it was.
func (t *tracker) poll(ctx context.Context) time.Time {
	err := t.list(ctx)
	if limited, ok := errors.AsType[*forge.RateLimitError](err); ok {
		t.log.warn(ctx, err)
		return limited.Until
	}
	interval := t.settings.Interval.Duration
	switch {
	case err != nil:
		t.log.warn(ctx, err)
		return time.Now().Add(min(cmp.Or(interval, retryAfter), time.Minute))
	case interval == 0:
		return never()
	}
	return time.Now().Add(interval)
}

func (t *tracker) list(ctx context.Context) error {
	open, err := t.forge.Open(ctx, t.base.snapshot.Branch())
	if err != nil {
		return err
	}
	listed := map[int64]bool{}
	for i, request := range open {
		listed[request.Number] = true
		if i >= len(open)-limit.PullRequests || t.pulls[request.Number] != nil {
			p := t.track(request.Number)
			p.request = request
			p.missing = false
		}
	}
	// Only the pull request itself can say that it is closed.
	for _, p := range t.sorted() {
		mayBeOpen := p.request.State == "" || p.request.State == forge.StateOpen
		if listed[p.request.Number] || !mayBeOpen {
			continue
		}
		request, err := t.forge.PullRequest(ctx, p.request.Number)
		p.missing = errors.Is(err, forge.ErrNotFound)
		if err == nil {
			p.request = request
		} else if !p.missing {
			return err
		}
	}
	return t.findMerges(ctx)
}

// findMerges finds the pull request that was opened and merged between two polls,
// and a commit that holds every merge that is known.
func (t *tracker) findMerges(ctx context.Context) (err error) {
	branch := t.base.snapshot.Branch()
	commit := t.base.snapshot.Revision()
	if t.searched != commit {
		request, err := t.forge.Merged(ctx, commit)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
		t.searched = commit
		if err == nil && request.Base == branch {
			t.track(request.Number).request = request
		}
	}
	for _, p := range t.pulls {
		if p.request.State == forge.StateMerged && !p.landed && p.request.Merge != commit {
			p.holder, err = t.forge.Tip(ctx, branch)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
