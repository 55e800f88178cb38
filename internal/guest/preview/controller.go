// Package preview follows the pull requests of a source: it tells each what
// merging it would do, runs its previews, and tells it how the merge went.
//
// One goroutine does all of it, in the loop of the controller. The tracker learns
// from the forge which pull requests there are. For each that is open, the reviewer
// compares it with the base branch, the deployer has its previews built and run, and
// the reporter posts both results. The registry lists the previews that there are,
// and the policy holds the operator's terms for them.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/inventory"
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

// Run follows the pull requests until ctx ends. host holds the previews, in home.
func Run(ctx context.Context, home *trimsync.Cluster, host *trimsync.Host, options Options) error {
	started := time.Now()
	key, err := home.Inventory().State().Key(ctx)
	if err != nil {
		return err
	}
	renderers := &renderers{options: options.Home.Render, byCluster: map[string]*render.Renderer{}}
	defer renderers.close()
	base := &baseBranch{newest: options.Base, job: options.Home, renderers: renderers}
	policy := policy{terms: options.Source.Previews, stateNamespace: options.StateNamespace, started: started}
	registry := &registry{host: host, base: base, name: options.Name, source: options.Source.Name}
	builder := &builder{
		cluster: home, job: options.Home, labels: options.Labels, source: options.Source.Name,
		base: base, policy: policy, renderers: renderers, key: key,
	}
	_, sourceReachesHome := options.Jobs[home.Name()]
	log := &errorLog{source: options.Source.Name, logged: map[string]time.Time{}}
	c := &controller{
		base: base, policy: policy, registry: registry, log: log,
		tracker: &tracker{forge: options.Forge, settings: options.Source.Forge, base: base, log: log, pulls: map[int64]*pull{}},
		reviewer: &reviewer{
			forge: options.Forge, jobs: options.Jobs, cluster: options.Cluster, poll: options.Poll,
			base: base, policy: policy, builder: builder, renderers: renderers, key: key,
		},
		deployer: &deployer{
			host: host, cluster: home.Name(), job: options.Home, sourceReachesCluster: sourceReachesHome,
			base: base, policy: policy, registry: registry, builder: builder,
		},
		reporter: &reporter{
			forge: options.Forge, poster: checks.Poster{Forge: options.Forge},
			name: options.Name, source: options.Source.Name, base: base, fleet: options.Fleet,
		},
		forks:    forkGate{forge: options.Forge, settings: options.Source.Forge},
		stopgaps: &stopgaps{cluster: home, policy: policy, registry: registry},
		ledger:   &ledger{store: home.Inventory(), source: SourceOf(options.Source.Name), log: log},
		fleet:    options.Fleet, pools: options.Pools,
		changed: options.Changed, poll: options.Poll, recorded: host.Changed(),
	}
	return c.run(ctx)
}

// controller decides what is due for each pull request, and when.
type controller struct {
	base     *baseBranch
	policy   policy
	tracker  *tracker
	forks    forkGate
	reviewer *reviewer
	registry *registry
	deployer *deployer
	stopgaps *stopgaps
	reporter *reporter
	ledger   *ledger
	log      *errorLog

	// These are as in Options.
	fleet         func() checks.Fleet
	pools         func() *pool.Keeper
	changed, poll await.Signal
	// recorded is signalled when the record of a preview has changed.
	recorded <-chan struct{}
}

const (
	// retryAfter is when work that failed is tried again, if nothing else happens first.
	retryAfter = 15 * time.Second
	// mergeTimeout is how long a merge whose deployment neither ends nor fails is followed.
	mergeTimeout = 7 * 24 * time.Hour
)

func (c *controller) run(ctx context.Context) error {
	saved, err := c.ledger.load(ctx)
	if err != nil {
		return err
	}
	for number, s := range saved {
		c.tracker.track(number).saved = s
	}
	pollAt := time.Now()
	for {
		c.updateLender()
		next := c.expirePreviews()
		moved, unread := c.base.update()
		if err := errors.Join(c.stopgaps.reconcile(ctx), unread); err != nil {
			c.log.warn(ctx, err)
			next = earliest(next, time.Now().Add(retryAfter))
		}
		if c.base.snapshot != nil {
			if moved || !time.Now().Before(pollAt) {
				pollAt = c.tracker.poll(ctx)
			}
			next = earliest(next, pollAt, c.reconcileAll(ctx))
			if err := c.ledger.save(ctx, c.tracker.pulls); err != nil {
				next = earliest(next, time.Now().Add(retryAfter))
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.poll:
			pollAt = time.Now()
		case <-c.changed:
		case <-c.recorded:
		case <-time.After(time.Until(next)):
		}
	}
}

func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }

// never is later than anything that is waited for.
func never() time.Time { return time.Now().AddDate(10, 0, 0) }

// updateLender has the previews deployed again when the pools start anew, as they do after a loss.
func (c *controller) updateLender() {
	var lender *pool.Lender
	if keeper := c.pools(); keeper != nil {
		lender = keeper.Lender
	}
	if lender == c.registry.lender {
		return
	}
	c.registry.lender = lender
	for _, p := range c.tracker.pulls {
		clear(p.deployed)
	}
}

// expirePreviews has the pull request of every preview tracked, and removes those
// that have expired, for which it needs no forge. It returns when the next one does.
func (c *controller) expirePreviews() time.Time {
	next := never()
	for _, preview := range c.registry.all() {
		end := preview.record.Terms.Expires
		p := c.trackOwner(preview)
		if p != nil {
			end = c.policy.end(preview, p)
		}
		// A restart may have come between the deletion of the namespace and that of the record.
		if (inventory.Terms{Expires: end}).Expired() || preview.record.Status.Phase == inventory.Deleting {
			preview.remove()
		} else if !end.IsZero() {
			next = earliest(next, end)
		}
	}
	return next
}

// trackOwner returns the pull request of a preview, or nil if its owner names none.
func (c *controller) trackOwner(preview preview) *pull {
	number, err := strconv.ParseInt(strings.TrimPrefix(preview.owner, ownerPrefix), 10, 64)
	if err != nil {
		return nil
	}
	if c.tracker.pulls[number] == nil {
		c.poll.Send()
	}
	p := c.tracker.track(number)
	if p.saved.Told == "" && preview.runs() {
		p.saved.Told = forgottenHead
	}
	return p
}

// reconcileAll returns when it should be called again at the latest.
func (c *controller) reconcileAll(ctx context.Context) time.Time {
	next := never()
	heads := map[string]bool{}
	for _, p := range c.tracker.sorted() {
		heads[p.request.Head] = true
		if p.retry.holdsBack(p.request) {
			next = earliest(next, p.retry.at)
			continue
		}
		done, err := c.reconcile(ctx, p)
		switch {
		case err != nil:
			c.log.warn(ctx, fmt.Errorf("pull request %d: %w", p.request.Number, err))
			p.retry.schedule(p.request)
			next = earliest(next, p.retry.at)
		case done:
			delete(c.tracker.pulls, p.request.Number)
		default:
			p.retry.failures = 0
		}
	}
	c.reviewer.random.keep(func(app string) bool { return c.tracker.affects(app) || c.base.apps[app].Name != "" })
	c.reporter.poster.Keep(func(commit string) bool { return heads[commit] })
	return next
}

// reconcile does what is due, and reports whether there is no more to do.
func (c *controller) reconcile(ctx context.Context, p *pull) (done bool, err error) {
	request := p.request
	targetsBase := request.Base == c.base.snapshot.Branch()
	switch {
	case p.missing || request.State == "" || request.State == forge.StateOpen && request.Head == "":
		return p.missing && len(c.registry.of(p)) == 0, nil
	case request.State == forge.StateOpen && targetsBase:
		p.saved.Ended = time.Time{}
		p.landed = false
		return false, c.reconcileOpen(ctx, p)
	}
	c.deployer.withdraw(p)
	if p.saved.Ended.IsZero() {
		p.saved.Ended = time.Now().UTC()
		p.review = nil
	}
	done = true
	if request.State == forge.StateMerged && targetsBase {
		done, err = c.reporter.reportMerged(ctx, p)
	} else if p.saved.Told != "" {
		err = c.reporter.reportClosed(ctx, p)
	}
	if time.Since(p.saved.Ended) > mergeTimeout {
		done = true
		err = nil
	}
	return done && len(c.registry.of(p)) == 0, err
}

func (c *controller) reconcileOpen(ctx context.Context, p *pull) error {
	trusted := c.forks.trusts(ctx, p)
	if !trusted {
		return c.reconcileUntrusted(ctx, p)
	}
	var opened *source.Proposal
	proposal := sync.OnceValues(func() (_ *source.Proposal, err error) {
		opened, err = c.reviewer.propose(ctx, p.request)
		return opened, err
	})
	defer func() {
		if opened != nil {
			_ = opened.Close() // it is only a cache
		}
	}()
	// A forge that takes no status must not keep the previews from following.
	var unposted error
	fleet := c.fleet()
	if c.reviewer.isOutdated(p, fleet) {
		unposted = c.reporter.reportComparing(ctx, p)
		proposed, err := proposal()
		if err != nil {
			return err
		}
		p.review = c.reviewer.compare(ctx, proposed)
		p.review.key = c.reviewer.keyOf(p, fleet)
	}
	previews, err := c.deployer.reconcile(ctx, p, proposal)
	if errors.Is(err, errEarly) {
		return nil
	}
	return errors.Join(unposted, err, p.review.failure, c.reporter.reportOpen(ctx, p, previews))
}

// reconcileUntrusted is for a fork whose head may not be read.
func (c *controller) reconcileUntrusted(ctx context.Context, p *pull) error {
	if !c.forks.settings.Forks {
		c.deployer.withdraw(p)
		return nil
	}
	previewsHead := p.saved.Previewed == p.request.Head
	// It was approved before the restart, and the forge has not said otherwise.
	if p.approval.unverified != nil && previewsHead {
		return p.approval.unverified
	}
	// The previews of an earlier commit stay for as long as its label does.
	p.review = nil
	if previewsHead || !p.hasApprovalLabel(p.saved.Previewed) || !c.policy.allows(p) {
		c.deployer.withdraw(p)
	}
	return errors.Join(p.approval.unverified, c.reporter.reportUnapproved(ctx, p, c.deployer.earlier(p)))
}
