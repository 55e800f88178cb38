package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/report/statusbranch"
	"github.com/trimtab-dev/trimtab/internal/setup"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// sourceRun syncs one source to each of its clusters.
type sourceRun struct {
	*daemon
	plan        *plan
	source      v1alpha1.Source
	predecessor string
	// keepers holds that of each cluster that has one at work, and forPulls is signalled after its rounds.
	keepers  shared.Map[*pool.Keeper]
	forPulls await.Signal
}

func (r *sourceRun) digest() string {
	var links []string
	for _, c := range r.plan.Destinations(&r.source) {
		links = append(links, fmt.Sprintf("%p", r.plan.links[c.Name]))
	}
	if r.source.Forge != nil && links != nil {
		links = append(links, fmt.Sprintf("%p", r.plan.links[r.homeOf().Name]))
	}
	return digest(r.source, r.plan.Clusters, r.plan.Render, r.plan.Events, links)
}

func (r *sourceRun) run(ctx context.Context) {
	opened, err := setup.Open(r.source, setup.Folders{Cache: r.dir.Cache, Pinned: r.dir.Pinned})
	if err != nil {
		r.refused(unsynced, err)
		return
	}
	defer opened.Close()
	r.forPulls = await.NewSignal()
	watched := polled{opened, await.NewSignal()}
	r.refreshers.Set(r.source.Name, watched.Refresh)
	defer r.refreshers.Delete(r.source.Name)
	defer r.fallback.proofs.Delete(r.source.Name)
	var running sync.WaitGroup
	defer running.Wait()
	jobs := r.plan.Jobs(r.source, watched)
	if r.source.Forge != nil && r.App == "" && jobs != nil {
		running.Go(func() { r.liaise(ctx, watched, jobs) })
	}
	for i, job := range jobs {
		job.App = r.App
		l := r.plan.links[r.plan.Destinations(&r.source)[i].Name]
		running.Go(func() { r.serve(ctx, l, job) })
	}
}

// serve keeps the source's Apps and pools in one cluster.
func (r *sourceRun) serve(ctx context.Context, l *link, job trimsync.Job) {
	branch, err := statusbranch.OpenBranch(r.source, job, r.plan.Origin, l.awaitName(ctx), r.dir.Cache)
	if err != nil {
		r.refused(unsynced, err)
		return
	}
	if branch != nil {
		defer branch.Repo.Close()
	}
	var pools sync.WaitGroup
	defer pools.Wait()
	if r.App == "" {
		pools.Go(func() { r.keepPools(ctx, l, job, branch) })
	}
	r.deliver(ctx, l, job, branch)
}

// deliver syncs to one cluster, through every session of its link. branch may be nil.
func (r *sourceRun) deliver(ctx context.Context, l *link, job trimsync.Job, branch *statusbranch.Branch) {
	at := place{job.SourceName(), l.awaitName(ctx)}
	defer r.board.forget(at)
	job.Progress = r.progress(at)
	options := trimsync.RunOptions{ID: r.dir.ID, Succeeds: r.predecessor, Events: *r.plan.Events.Enabled}
	options.Observe = func(state trimsync.State) { r.board.post(at, state) }
	options.OwnConfiguration = r.fallback.judge(r.source)
	if branch != nil {
		options.Report = func(ctx context.Context, state trimsync.State) error {
			return r.metrics.reported(at, branch.Report(ctx, state))
		}
		var marking sync.WaitGroup
		defer marking.Wait()
		marking.Go(func() { markStale(ctx, l, branch) })
	}
	for ctx.Err() == nil {
		l.with(ctx, func(ctx context.Context, cluster *trimsync.Cluster) {
			slog.Info("starting", "version", r.Version, "source", at.source, "location", job.Source.Location(), "cluster", at.cluster)
			job.Traces = statusbranch.OpenTraces(r.plan.Setup, cluster, job, branch, r.dir.Milestones)
			if err := cluster.Run(ctx, job, options); err != nil {
				r.refused(unsynced, err)
				await.Sleep(ctx, time.Minute)
			}
		})
	}
}

const unsynced = "the source cannot be synced"

func (r *sourceRun) refused(what string, err error) {
	r.needsPerson(err)
	if r.Path != "" {
		slog.Error(what, "source", r.source.Name, "error", err)
	}
}

// markStale has the status branch say when a cluster is away, which its engine cannot.
func markStale(ctx context.Context, l *link, branch *statusbranch.Branch) {
	var marked contact.ConnectionState
	for warned := false; ; {
		_, state, changed := l.current()
		// One failed attempt is not worth a commit.
		away := state.State
		retry := (<-chan time.Time)(nil)
		if state.Attempts < 2 {
			away = ""
		}
		if away != marked {
			err := branch.MarkAway(ctx, away)
			if err == nil {
				marked = away
			} else if retry = time.After(30 * time.Second); !warned && ctx.Err() == nil {
				slog.Warn("the status branch cannot be told how the cluster stands; trying again", "source", branch.Source, "cluster", branch.Cluster, "error", err)
			}
			warned = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-retry:
		}
	}
}
