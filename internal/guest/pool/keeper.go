package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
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

// Keeper starts and destroys the instances.
type Keeper struct {
	Options
	cluster  *trimsync.Cluster
	host     *trimsync.Host
	source   string
	key      []byte
	renderer *render.Renderer

	// These belong to the goroutine of Run.
	base    *source.Snapshot
	ledgers map[string]state.Ledger
	// guests are the instances as they were last Set.
	guests    map[string]trimsync.Guest
	archivist archivist
	strays    strays
	// retryAt is when templates that could not be rendered are tried again.
	retryAt time.Time
	// stale is true when ledgers must be read again.
	stale atomic.Bool

	mu sync.Mutex
	// templates is nil until a snapshot has said which pools there are.
	templates map[string]*template
	loans     map[string]*Loan
}

// NewKeeper returns the keeper of the instances that host has.
func NewKeeper(cluster *trimsync.Cluster, host *trimsync.Host, options Options) *Keeper {
	return &Keeper{
		Options: options, cluster: cluster, host: host, source: SourceOf(options.Job.SourceName()), renderer: render.New(options.Job.Render),
		guests: map[string]trimsync.Guest{}, loans: map[string]*Loan{},
	}
}

const retryAfter = 5 * time.Second

// Run keeps the pools until ctx ends.
func (k *Keeper) Run(ctx context.Context) (err error) {
	defer k.renderer.Close()
	k.key, err = k.cluster.Inventory().State().Key(ctx)
	if err != nil {
		return err
	}
	k.archivist = archivist{archive: k.Archive, uses: k.Used.uses}
	k.archivist.seal, err = sealOf(k.key)
	if err != nil {
		return err
	}
	defer k.archivist.close(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	k.stale.Store(true)
	watching.Go(func() {
		k.cluster.Inventory().State().WatchLedgers(ctx, k.source, func() { k.stale.Store(true); k.Changed.Send() })
	})
	for complaint, begun := "", false; ; {
		next, err := k.round(ctx)
		begun = begun || err == nil && k.templates != nil
		if begun {
			k.Tended(k)
		}
		switch {
		case isRace(err):
			next = 0
		case err != nil && ctx.Err() == nil:
			next = min(next, retryAfter)
			if err.Error() != complaint {
				complaint = err.Error()
				slog.Warn("pools cannot be kept; trying again", "source", k.Job.SourceName(), "cluster", k.cluster.Name(), "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-k.Changed:
		case <-k.host.Changed():
		case <-time.After(next):
		}
	}
}

func isRace(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// round returns how long it may be until the next.
func (k *Keeper) round(ctx context.Context) (next time.Duration, err error) {
	err = k.takeBase(ctx)
	if k.stale.Swap(false) {
		all, err := k.cluster.Inventory().State().Ledgers(ctx, k.source)
		if err != nil {
			k.stale.Store(true)
			return retryAfter, err
		}
		k.ledgers = map[string]state.Ledger{}
		for _, ledger := range all {
			k.ledgers[ledger.Name] = ledger
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(k.ledgers)), maps.Keys(k.templates))
	guests := map[string]trimsync.Standing{}
	for _, guest := range k.host.Guests() {
		guests[guest.Record.App] = guest
		if guest.Record.Declaration.Set != "" {
			names = append(names, guest.Record.Declaration.Set)
		}
	}
	k.strays = k.host.Strays()
	if unread := k.archivist.recall(ctx, len(k.ledgers)+len(guests)+len(k.strays) == 0); unread != nil {
		return retryAfter, k.halt(ctx, unread)
	}
	maps.DeleteFunc(k.guests, func(name string, _ trimsync.Guest) bool { return guests[name].Record == nil })
	next = time.Hour
	if !k.retryAt.IsZero() {
		next = max(time.Until(k.retryAt), time.Second) // an unsettled base leaves it due
	}
	if k.templates != nil {
		names = k.strays.withTheirPools(names, k.Used.uses)
	}
	var stored []book
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		b, failure := k.tend(ctx, name, guests)
		if err = errors.Join(err, failure); failure == nil {
			stored = append(stored, b)
		}
	}
	k.refuseUnknown()
	// Somebody may wait for the archive, which is quicker while no instance starts.
	if !isRace(err) {
		next = min(next, k.archivist.follow(ctx))
	}
	for _, b := range stored {
		err = errors.Join(err, k.carryOut(ctx, b, k.templates[b.Pool], guests))
		for _, in := range b.Instances {
			if !in.Expires.IsZero() && !in.Retired {
				next = min(next, time.Until(in.Expires))
			}
		}
	}
	return next, err
}

// takeBase renders the templates of a new snapshot. One that does not say which pools there are changes nothing.
func (k *Keeper) takeBase(ctx context.Context) error {
	base := k.Base()
	if base == nil || !base.Settled() || base == k.base && (k.retryAt.IsZero() || time.Now().Before(k.retryAt)) {
		return nil
	}
	pools, err := declared(k.Job, k.cluster.Name(), base)
	_, other := k.Job.Declared(base)
	if failure := errors.Join(err, other); errors.Is(failure, source.ErrStale) {
		return failure // the same snapshot may be readable in a moment
	}
	if err != nil || other != nil {
		k.base = base
		k.retryAt = time.Time{}
		if other == nil { // else the sync reports it
			slog.Error("the pools stay as they are", "source", k.Job.SourceName(), "error", err)
		}
		return nil
	}
	templates := map[string]*template{}
	retryAt := time.Time{}
	for _, pool := range pools {
		templates[pool.Name], err = k.load(ctx, pool, base)
		if err != nil {
			return err
		}
		// It may read what another App has yet to provide.
		if templates[pool.Name].Err != nil && pool.Err == nil {
			retryAt = time.Now().Add(4 * retryAfter)
		}
	}
	var apps []render.App
	for _, pool := range pools {
		apps = append(apps, pool.App)
	}
	k.renderer.Keep(apps)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.base = base
	k.templates = templates
	k.retryAt = retryAt
	return nil
}

// tend writes down what is to happen to a pool's instances. None of it is done before that is stored.
func (k *Keeper) tend(ctx context.Context, name string, guests map[string]trimsync.Standing) (book, error) {
	t := k.templates[name]
	b, _ := bookIn(k.ledgers[name]) // one that is lost or damaged is made again from the records
	b.Source = k.Job.SourceName()
	b.Pool = name
	records := b.reconcile(guests, k.strays)
	k.strays.enter(&b, k.Used.uses)
	k.Used.uses.mend(&b)
	k.archivist.withholdIllegible(&b)
	k.noteFailure(&b)
	digest := ""
	switch {
	case k.templates == nil:
	case t == nil:
		b.Size = render.Size{ClaimTTL: b.ClaimTTL}
		b.Error = ""
	case t.Err != nil:
		if b.Error != t.Err.Error() {
			slog.Error("the pool can start no instance", "source", b.Source, "pool", name, "error", t.Err)
		}
		b.Error = t.Err.Error()
	default:
		b.Size = t.Size
		b.Error = ""
		digest = t.digest
	}
	refusals := k.lend(&b, records)
	k.archivist.grant(&b, digest != "")
	b.retireExpired()
	if b.Max > 0 || k.templates != nil && t == nil {
		b.balance(digest, records)
	}
	content, _ := json.Marshal(b) // it is only text and numbers
	if k.templates != nil && t == nil && len(b.Instances) == 0 {
		content = nil
	}
	if err := k.store(ctx, name, content); err != nil {
		return b, err
	}
	k.Used.note(b)
	k.noteLoans(b, refusals)
	return b, nil
}

// store writes a pool's ledger if it differs, or with no content deletes it.
func (k *Keeper) store(ctx context.Context, name string, content []byte) error {
	ledger := k.ledgers[name]
	if bytes.Equal(content, ledger.Content) {
		return nil
	}
	ledger.Source = k.source
	ledger.Name = name
	ledger.Content = content
	if err := k.cluster.Inventory().State().SaveLedger(ctx, &ledger); err != nil {
		k.stale.Store(true)
		return err
	}
	k.ledgers[name] = ledger
	if content == nil {
		delete(k.ledgers, name)
	}
	return nil
}
