package pool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Options tie a source's pools in one cluster to the daemon.
type Options struct {
	Job trimsync.Job
	// Base returns the source's newest snapshot or nil, and Changed is signalled when there is a new one.
	Base    func() *source.Snapshot
	Changed await.Signal
	// Used outlasts the Keeper.
	Used *Used
	// Archive may be nil.
	Archive Archive
	// Tended is called after each round from the first in which all went well. It must not block.
	Tended func(*Keeper)
}

// Keeper is the controller of a source's pools in one cluster. In each round it writes
// down in their ledgers what is to happen to the instances, and then has that done.
type Keeper struct {
	// Lender serves the previews that run on instances.
	Lender *Lender

	options   Options
	cluster   *trimsync.Cluster
	host      *trimsync.Host
	templates *templates

	// These belong to the goroutine of Run.
	ledgers  *ledgerCache
	runner   *runner
	archiver archiver
}

// NewKeeper returns the keeper of the instances that host has.
func NewKeeper(cluster *trimsync.Cluster, host *trimsync.Host, options Options) *Keeper {
	job := options.Job
	templates := &templates{job: job, cluster: cluster, renderer: render.New(job.Render)}
	return &Keeper{
		Lender:    &Lender{host: host, cluster: cluster.Name(), templates: templates, changed: options.Changed, loans: map[string]*Loan{}},
		options:   options,
		cluster:   cluster,
		host:      host,
		templates: templates,
		ledgers:   &ledgerCache{store: cluster.Inventory(), source: SourceOf(job.SourceName())},
		runner:    &runner{host: host, templates: templates, serviceAccount: job.ServiceAccount, guests: map[string]trimsync.Guest{}},
	}
}

const retryAfter = 5 * time.Second

// Run keeps the pools until ctx ends.
func (k *Keeper) Run(ctx context.Context) error {
	defer k.templates.renderer.Close()
	key, err := k.cluster.Inventory().State().Key(ctx)
	if err != nil {
		return err
	}
	k.templates.key = key
	k.archiver = archiver{archive: k.options.Archive, uses: k.options.Used.uses}
	k.archiver.seal, err = sealOf(key)
	if err != nil {
		return err
	}
	defer k.archiver.close(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { k.ledgers.watch(ctx, k.options.Changed) })
	begun := false
	logged := ""
	for {
		next, err := k.round(ctx)
		begun = begun || err == nil && k.templates.areKnown()
		if begun {
			k.options.Tended(k)
		}
		switch {
		case isRace(err):
			next = 0
		case err != nil && ctx.Err() == nil:
			next = min(next, retryAfter)
			if err.Error() != logged {
				logged = err.Error()
				slog.Warn("pools cannot be kept; trying again", "source", k.options.Job.SourceName(), "cluster", k.cluster.Name(), "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-k.options.Changed:
		case <-k.host.Changed():
		case <-time.After(next):
		}
	}
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// round returns how long it may be until the next.
func (k *Keeper) round(ctx context.Context) (next time.Duration, err error) {
	err = k.templates.update(ctx, k.options.Base())
	if err := k.ledgers.refresh(ctx); err != nil {
		return retryAfter, err
	}
	names := slices.AppendSeq(k.templates.names(), maps.Keys(k.ledgers.byPool))
	guests := map[string]trimsync.Standing{}
	for _, guest := range k.host.Guests() {
		guests[guest.Record.App] = guest
		if guest.Record.Declaration.Set != "" {
			names = append(names, guest.Record.Declaration.Set)
		}
	}
	unrecorded := strays(k.host.Strays())
	isNew := len(k.ledgers.byPool)+len(guests)+len(unrecorded) == 0
	if err := k.archiver.recall(ctx, isNew); err != nil {
		return retryAfter, k.halt(ctx, err)
	}
	k.runner.forgetGone(guests)
	next = time.Hour
	if retryAt := k.templates.retryAt; !retryAt.IsZero() {
		next = max(time.Until(retryAt), time.Second) // an unsettled base leaves it due
	}
	if k.templates.areKnown() {
		names = unrecorded.withTheirPools(names, k.options.Used.uses)
	}
	var stored []poolState
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		p, failure := k.plan(ctx, name, guests, unrecorded)
		err = errors.Join(err, failure)
		if failure == nil {
			stored = append(stored, p)
		}
	}
	k.Lender.refuseUnknown()
	// Somebody may wait for the archive, which is quicker while no instance starts.
	if !isRace(err) {
		next = min(next, k.archiver.follow(ctx))
	}
	for _, p := range stored {
		err = errors.Join(err, k.runner.apply(ctx, p, guests, unrecorded))
		for _, in := range p.Instances {
			if !in.Expires.IsZero() && !in.Retired {
				next = min(next, time.Until(in.Expires))
			}
		}
	}
	return next, err
}

// plan writes down what is to happen to a pool's instances. None of it is done before that is stored.
func (k *Keeper) plan(ctx context.Context, name string, guests map[string]trimsync.Standing, unrecorded strays) (poolState, error) {
	t := k.templates.of(name)
	isRemoved := t == nil && k.templates.areKnown()
	p, _ := stateIn(k.ledgers.byPool[name]) // one that is lost or damaged is made again from the records
	p.Source = k.options.Job.SourceName()
	p.Pool = name
	records := p.reconcile(guests, unrecorded)
	unrecorded.enter(&p, k.options.Used.uses)
	k.options.Used.uses.mend(&p)
	k.archiver.withholdIllegible(&p)
	k.archiver.noteFailure(&p)
	digest := ""
	switch {
	case isRemoved:
		p.Size = render.Size{ClaimTTL: p.ClaimTTL}
		p.Error = ""
	case t == nil:
	case t.pool.App.Err != nil:
		if p.Error != t.pool.App.Err.Error() {
			slog.Error("the pool can start no instance", "source", p.Source, "pool", name, "error", t.pool.App.Err)
		}
		p.Error = t.pool.App.Err.Error()
	default:
		p.Size = t.pool.Size
		p.Error = ""
		digest = t.digest
	}
	refusals := k.Lender.lend(&p, records)
	k.archiver.grant(&p, digest != "")
	p.retireExpired()
	if p.Max > 0 || isRemoved {
		p.balance(digest, records)
	}
	content, _ := json.Marshal(p) // it is only text and numbers
	if isRemoved && len(p.Instances) == 0 {
		content = nil
	}
	if err := k.ledgers.save(ctx, name, content); err != nil {
		return p, err
	}
	k.options.Used.note(p)
	k.Lender.note(p, refusals)
	return p, nil
}

// halt tells those who claim why nothing is granted, and returns that cause.
func (k *Keeper) halt(ctx context.Context, cause error) error {
	const halted = "no claim is granted or ended until the status branch, which would show a restore of the cluster, has been read"
	cause = fmt.Errorf("%s: %w", halted, cause)
	for name, ledger := range k.ledgers.byPool {
		if p, ok := stateIn(ledger); ok && !strings.HasPrefix(p.Notice, halted) {
			p.Notice = cause.Error()
			content, _ := json.Marshal(p) // it is only text and numbers
			if err := k.ledgers.save(ctx, name, content); err != nil {
				return errors.Join(cause, err)
			}
		}
	}
	return cause
}
