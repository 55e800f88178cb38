package sync

import (
	"context"
	"errors"
	"fmt"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/eventlog"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/queue"
	"github.com/trimtab-dev/trimtab/sync/internal/restore"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// engine syncs one source to one cluster. Whoever has opened it publishes what is
// desired to its cache, and its queue then runs a pass over each App that this concerns.
type engine struct {
	cluster *Cluster
	job     Job
	source  *work.Source
	// client is for the Apps' objects, and has their service account if they have one.
	client   *kube.Client
	cache    *cache.Cache
	view     *live.View
	events   *live.Events
	search   *live.Search
	onlooker *live.Onlooker
	turns    *apply.Turns
	ways     *apply.Ways
	restores *restore.Detector
	// queue stays empty in a dry run.
	queue *queue.Queue
	// workers are by App. Each belongs to the pass that runs.
	workers shared.Map[*worker]

	// start runs a goroutine until the engine is closed.
	start func(func(context.Context))
	// close ends all of them, and may be called again.
	close func()
}

// engineOptions say what an engine works on.
type engineOptions struct {
	job Job
	// only limits the engine to these Apps, if it is not nil.
	only []string
	// confinedTo is the Home of a guest that is confined.
	confinedTo string
	dryRun     bool
	once       bool
	// unchanged is as in work.Source.
	unchanged map[string]bool

	// key is that of the digests in the records.
	key     []byte
	records []*inventory.Record
	// unrecorded are the Apps that have stored outputs and no record.
	unrecorded []string

	// stream, if set, is told the transitions.
	stream *event.Stream
	// loseState, if set, ends the engine for a loss of state.
	loseState func(loss error)
	// lease, if set, is held for each pass and not in between.
	lease *lease.Lease
}

// newEngine starts no pass until something is published. The caller must close it.
func (c *Cluster) newEngine(ctx context.Context, options engineOptions) (*engine, error) {
	job := options.job
	client, err := c.clientFor(job.ServiceAccount, options.confinedTo)
	if err != nil {
		return nil, refusal{err}
	}
	of, err := c.sourceOf(ctx, options)
	if err != nil {
		return nil, err
	}
	ofGuests := of.Name == AdHoc || job.Source == nil && job.Traces == nil
	milestones, err := restore.OpenMilestones(ctx, c.state, of, job.Traces, ofGuests)
	if err != nil {
		return nil, err
	}
	e := &engine{cluster: c, job: job, source: of, client: client, search: &live.Search{Client: c.client, Source: of}, turns: &apply.Turns{}, queue: queue.New(of)}
	e.ways = &apply.Ways{Wake: func(app string) { e.queue.Wake(app, queue.Afresh) }}
	var listener cache.Listener
	if !options.dryRun {
		listener = e.queue
	}
	e.cache = cache.New(of, options.records, options.unrecorded, listener)
	e.restores = &restore.Detector{Source: of, Store: c.store, Cache: e.cache, Milestones: milestones, Begun: e.queue.HasBegun, LoseState: options.loseState}
	if options.stream != nil {
		e.publishTransitions(options.stream)
	}
	e.run(ctx, options.lease)
	return e, nil
}

func (c *Cluster) sourceOf(ctx context.Context, options engineOptions) (of *work.Source, err error) {
	job := options.job
	of = &work.Source{
		Name:           job.SourceName(),
		Origin:         c.options.Origin,
		Cluster:        c.Name(),
		Builder:        desired.Builder{Digester: options.key, StateNamespace: c.options.StateNamespace},
		Only:           options.only,
		Adopt:          job.Adopt || job.Observe,
		ServiceAccount: job.ServiceAccount,
		DryRun:         options.dryRun,
		Observes:       job.Observe,
		Unchanged:      options.unchanged,
		Concurrency:    c.options.Concurrency,
	}
	if !options.once && !options.dryRun {
		of.FollowedSince = time.Now()
	}
	if job.Source != nil {
		of.Settings = job.settingsIn(c.Name(), options.key)
		of.UpgradedAt, err = storage.RevisionBeforeUpgrade(ctx, c.store, of.Name, options.records)
	}
	return of, err
}

func (e *engine) place() event.Place {
	return event.Place{Source: e.source.Name, Cluster: e.source.Cluster}
}

func (e *engine) publishTransitions(stream *event.Stream) {
	e.cache.Changes.Subscribe(func(change cache.Change) {
		if transition, changed := eventlog.TransitionOf(e.place(), change, e.cache.Requests()); changed {
			stream.Publish(transition)
		}
	})
}

// run joins the cluster's view, and works through the queue until the engine is closed.
func (e *engine) run(ctx context.Context, perPass *lease.Lease) {
	ctx, cancel := context.WithCancel(ctx)
	var running gosync.WaitGroup
	e.start = func(run func(context.Context)) { running.Go(func() { run(ctx) }) }
	view, leaveView := e.cluster.views.Join(e.source.Builder.Digester, e.source.Name, e.queue.ObjectChanged)
	e.view = view
	e.events = &live.Events{Client: e.client, Start: e.start}
	e.onlooker = &live.Onlooker{Client: e.client, Start: e.start, Changed: e.foreignChange}
	leaveCluster := e.cluster.engines.register(e)
	e.close = gosync.OnceFunc(func() {
		cancel()
		running.Wait()
		leaveCluster()
		leaveView()
	})
	e.start(func(ctx context.Context) {
		e.queue.Run(ctx, e.start, func(ctx context.Context, app string) {
			if e.workers.Get(app) == nil {
				e.workers.Set(app, newWorker(e, app))
			}
			e.workers.Get(app).run(ctx, perPass)
		})
	})
}

func (e *engine) atRest(wait bool) (resting bool) {
	e.cache.Read(func(in *cache.Contents) { resting = in.Desired.Known && !in.Desired.Rendering && e.queue.AtRest(wait) })
	return resting
}

// awaitRest returns once the engine is at rest, or once enough, which may be nil, reports true after a change.
func (e *engine) awaitRest(ctx context.Context, wait bool, enough func() bool) error {
	for {
		ended := e.queue.PassEnded.Next()
		changed := e.cache.Changes.Next()
		resting := e.atRest(wait) // before enough, which then sees nothing older
		if enough != nil && enough() || resting {
			return nil
		}
		select {
		case <-ended:
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// finish closes the engine. It returns the records of the Apps that it covers, and the failures that none could be made to show.
func (e *engine) finish() ([]*inventory.Record, error) {
	e.close()
	return list.Filter(e.cache.Records(), func(r *inventory.Record) bool { return e.source.Covers(r.App) }), e.unrecorded()
}

// unrecorded returns the failures that a closed engine could not make its records show.
func (e *engine) unrecorded() error {
	var failures []error
	for app, w := range e.workers.All {
		if w.recordErr != nil {
			failures = append(failures, fmt.Errorf("%s: %w", app, w.recordErr))
		}
	}
	return errors.Join(failures...)
}
