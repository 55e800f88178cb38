// Package preview follows the pull requests of a source: it tells each what
// merging it would do, runs its previews, and tells it how the merge went.
package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Options tie a source's pull requests to the daemon.
type Options struct {
	Forge  forge.Forge
	Source v1alpha1.Source
	// Name starts the names of the statuses, and marks the comments.
	Name string
	// Jobs are the source's, by the name of their cluster.
	Jobs map[string]trimsync.Job
	// Cluster returns nil for one that is away.
	Cluster func(name string) *trimsync.Cluster
	// Home is the job as it would be in the cluster of the previews, and Labels are that cluster's.
	Home           trimsync.Job
	Labels         map[string]string
	StateNamespace string
	// Base returns the newest snapshot of the tracked branch or nil, and Fleet how it is deployed.
	Base  func() *source.Snapshot
	Fleet func() checks.Fleet
	// Pools returns the keeper of the pools in the previews' cluster, or nil while there is none.
	Pools func() *pool.Keeper
	// Changed is signalled when any of these has, and Poll when the forge should be asked at once.
	Changed, Poll await.Signal
}

// desk is the state of Run.
type desk struct {
	Options
	home   *trimsync.Cluster
	host   *trimsync.Host
	poster checks.Poster
	key    []byte
	// started is when Run began, which it also does after stored state was lost.
	started time.Time
	// renderers are by cluster, and that of the previews under "".
	renderers map[string]*render.Renderer
	drawn     drawn
	ledger    ledger
	pulls     map[int64]*pull
	// keeper is the one that has been given the previews on its instances.
	keeper *pool.Keeper
	// stopgaps says, of each namespace that has been seen to, whether it has one.
	stopgaps map[string]bool

	base *source.Snapshot
	// declared are the Apps of base, by name.
	declared map[string]render.App
	// asked is the last commit whose pull request has been looked for.
	asked string
	// complaints holds when each error was last logged.
	complaints map[string]time.Time
}

// retryAfter is when work that failed is tried again, if nothing else happens first.
const retryAfter = 15 * time.Second

// Run follows the pull requests until ctx ends. host holds the previews, in home.
func Run(ctx context.Context, home *trimsync.Cluster, host *trimsync.Host, options Options) (err error) {
	d := &desk{Options: options, home: home, host: host, poster: checks.Poster{Forge: options.Forge}, renderers: map[string]*render.Renderer{}, pulls: map[int64]*pull{}}
	d.complaints = map[string]time.Time{}
	d.started = time.Now()
	defer func() {
		for _, r := range d.renderers {
			r.Close()
		}
	}()
	d.key, err = home.Inventory().State().Key(ctx)
	if err != nil {
		return err
	}
	if err := d.recall(ctx); err != nil {
		return err
	}
	for pollAt := time.Now(); ; {
		d.takeKeeper()
		next := d.survey()
		moved, unread := d.takeBase()
		if err := errors.Join(d.keepStopgaps(ctx), unread); err != nil {
			d.complain(ctx, err)
			next = earliest(next, time.Now().Add(retryAfter))
		}
		if d.base != nil {
			if moved || !time.Now().Before(pollAt) {
				pollAt = d.poll(ctx)
			}
			next = earliest(next, pollAt, d.tendAll(ctx))
			if d.ledger.save(ctx, d) != nil {
				next = earliest(next, time.Now().Add(retryAfter))
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-d.Poll:
			pollAt = time.Now()
		case <-d.Changed:
		case <-host.Changed():
		case <-time.After(time.Until(next)):
		}
	}
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// never is later than anything that is waited for.
func never() time.Time { return time.Now().AddDate(10, 0, 0) }

// takeKeeper has the previews placed again when the pools start anew, as they do after a loss.
func (d *desk) takeKeeper() {
	if keeper := d.Pools(); keeper != d.keeper {
		d.keeper = keeper
		for _, p := range d.pulls {
			clear(p.placed)
		}
	}
}

// takeBase reports whether the tracked branch has moved. After an error it must be called again.
func (d *desk) takeBase() (bool, error) {
	base := d.Base()
	if base == d.base || base == nil || base.Branch() == "" {
		return false, nil
	}
	apps, err := d.Home.Declared(base) // the sync reports any other error
	if errors.Is(err, source.ErrStale) {
		return false, err
	}
	d.base = base
	if apps != nil {
		d.declared = map[string]render.App{}
	}
	for _, app := range apps {
		d.declared[app.Name] = app
	}
	if apps != nil {
		d.renderer("").Keep(apps)
	}
	return true, nil
}

// poll learns how each pull request stands, and returns when the next poll is due.
// What it cannot learn stays as it was.
func (d *desk) poll(ctx context.Context) time.Time {
	err := d.list(ctx)
	if limited, ok := errors.AsType[*forge.RateLimitError](err); ok {
		d.complain(ctx, err)
		return limited.Until
	}
	interval := d.Source.Forge.Interval.Duration
	switch {
	case err != nil:
		d.complain(ctx, err)
		return time.Now().Add(min(cmp.Or(interval, retryAfter), time.Minute))
	case interval == 0:
		return never()
	}
	return time.Now().Add(interval)
}

func (d *desk) list(ctx context.Context) error {
	open, err := d.Forge.Open(ctx, d.base.Branch())
	if err != nil {
		return err
	}
	listed := map[int64]bool{}
	for i, pr := range open {
		listed[pr.Number] = true
		if i >= len(open)-limit.PullRequests || d.pulls[pr.Number] != nil {
			p := d.pull(pr.Number)
			p.PullRequest = pr
			p.missing = false
		}
	}
	// Only the pull request itself can say that it is closed.
	for _, number := range slices.Sorted(maps.Keys(d.pulls)) {
		if p := d.pulls[number]; !listed[number] && (p.State == "" || p.State == forge.StateOpen) {
			pr, err := d.Forge.PullRequest(ctx, number)
			p.missing = errors.Is(err, forge.ErrNotFound)
			if err == nil {
				p.PullRequest = pr
			} else if !p.missing {
				return err
			}
		}
	}
	return d.findMerges(ctx)
}

// findMerges finds the pull request that was opened and merged between two polls,
// and a commit that holds every merge that is known.
func (d *desk) findMerges(ctx context.Context) (err error) {
	if commit := d.base.Revision(); d.asked != commit {
		pr, err := d.Forge.Merged(ctx, commit)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
		d.asked = commit
		if err == nil && pr.Base == d.base.Branch() {
			d.pull(pr.Number).PullRequest = pr
		}
	}
	for _, p := range d.pulls {
		if p.State == forge.StateMerged && !p.landed && p.Merge != d.base.Revision() {
			p.holder, err = d.Forge.Tip(ctx, d.base.Branch())
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// tendAll returns when it should be called again at the latest.
func (d *desk) tendAll(ctx context.Context) time.Time {
	next := never()
	heads := map[string]bool{}
	for _, number := range slices.Sorted(maps.Keys(d.pulls)) {
		p := d.pulls[number]
		heads[p.Head] = true
		if time.Now().Before(p.retryAt) && p.failed == p.Head+string(p.State) {
			next = earliest(next, p.retryAt)
			continue
		}
		done, err := d.tend(ctx, p)
		switch {
		case err != nil:
			d.complain(ctx, fmt.Errorf("pull request %d: %w", number, err))
			p.pause = min(max(2*p.pause, time.Second), time.Minute)
			p.retryAt = time.Now().Add(p.pause)
			p.failed = p.Head + string(p.State)
			next = earliest(next, p.retryAt)
		case done:
			delete(d.pulls, number)
		default:
			p.pause = 0
		}
	}
	d.drawn.keep(d.knows)
	d.poster.Keep(func(commit string) bool { return heads[commit] })
	return next
}

// knows reports whether the base, or a pull request that is followed, has an App.
func (d *desk) knows(app string) bool {
	for _, p := range d.pulls {
		if p.review != nil && slices.Contains(p.review.apps(), app) {
			return true
		}
	}
	return d.declared[app].Name != ""
}

func (d *desk) complain(ctx context.Context, err error) {
	if text := err.Error(); time.Since(d.complaints[text]) > 10*time.Minute && ctx.Err() == nil {
		maps.DeleteFunc(d.complaints, func(_ string, at time.Time) bool { return time.Since(at) > 10*time.Minute })
		d.complaints[text] = time.Now()
		slog.Warn("pull requests are not up to date, and syncing goes on", "source", d.Source.Name, "error", err)
	}
}

func (d *desk) renderer(name string) *render.Renderer {
	if d.renderers[name] == nil {
		d.renderers[name] = render.New(d.Home.Render)
	}
	return d.renderers[name]
}
