package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/await"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/report"
	"github.com/trimtab-dev/trimtab/internal/setup"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// sourceRun syncs one source to each of its clusters.
type sourceRun struct {
	*daemon
	plan        *plan
	source      v1alpha1.Source
	predecessor string
	// keepers holds the *pool.Keeper of each cluster that has one at work, and forPulls is signalled after its rounds.
	keepers  sync.Map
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
	opened, err := setup.Open(r.source, r.dir.Cache)
	if err != nil {
		r.refused(err)
		return
	}
	defer opened.Close()
	r.forPulls = await.NewSignal()
	watched := polled{opened, await.NewSignal()}
	r.refreshers.Store(r.source.Name, watched.Refresh)
	defer r.refreshers.Delete(r.source.Name)
	var running sync.WaitGroup
	defer running.Wait()
	jobs := r.plan.Jobs(r.source, watched)
	if r.source.Forge != nil && r.App == "" && jobs != nil {
		running.Go(func() { r.liaise(ctx, watched, jobs) })
	}
	for i, job := range jobs {
		job.App = r.App
		l := r.plan.links[r.plan.Destinations(&r.source)[i].Name]
		running.Go(func() { r.deliver(ctx, l, job) })
		if r.App == "" {
			running.Go(func() { r.keepPools(ctx, l, job) })
		}
	}
}

// deliver syncs to one cluster, through every session of its link.
func (r *sourceRun) deliver(ctx context.Context, l *link, job trimsync.Job) {
	at := place{job.SourceName(), l.awaitName(ctx)}
	repo, err := setup.StatusRepo(r.source, r.dir.Cache)
	if err != nil {
		r.refused(err)
		return
	}
	defer r.board.forget(at)
	job.Progress = r.progress(at)
	options := trimsync.RunOptions{ID: r.dir.ID, Succeeds: r.predecessor, Events: *r.plan.Events.Enabled, Observe: func(state trimsync.State) { r.board.post(at, state) }}
	if repo != nil {
		defer repo.Close()
		branch := &report.Branch{
			Repo: repo, Name: *r.source.Status.Branch, SameRepo: repo.Location() == job.Source.Location(),
			Origin: r.plan.Origin, Cluster: at.cluster, Source: at.source,
		}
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
			if err := cluster.Run(ctx, job, options); err != nil {
				r.refused(err)
				await.Sleep(ctx, time.Minute)
			}
		})
	}
}

func (r *sourceRun) refused(err error) {
	if r.needsPerson(err); r.Path != "" {
		slog.Error("the source cannot be synced", "source", r.source.Name, "error", err)
	}
}
