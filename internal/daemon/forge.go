package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/guest/preview"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// polled is a source whose Refresh has the forge polled too.
type polled struct {
	source.Source
	poll await.Signal
}

func (p polled) Refresh() {
	p.Source.Refresh()
	p.poll.Send()
}

// liaison is a source's dealings with its forge. No sync waits for it.
type liaison struct {
	*sourceRun
	forge forge.Forge
	name  string
	// links and jobs are by the name of the cluster.
	links map[string]*link
	jobs  map[string]trimsync.Job
	base  atomic.Pointer[source.Snapshot]
}

func (r *sourceRun) liaise(ctx context.Context, opened polled, jobs []trimsync.Job) {
	client, err := setup.Forge(r.source)
	if err != nil {
		r.refused("the forge cannot be used", err)
		return
	}
	l := &liaison{sourceRun: r, forge: client, name: r.plan.Origin + "/" + r.source.Name, links: map[string]*link{}, jobs: map[string]trimsync.Job{}}
	if len(r.plan.Clusters) > 1 && r.plan.Only != "" { // each cluster has a daemon of its own
		l.name += "@" + r.plan.Only
	}
	for i, c := range r.plan.Destinations(&r.source) {
		name := r.plan.links[c.Name].awaitName(ctx)
		l.links[name] = r.plan.links[c.Name]
		l.jobs[name] = jobs[i]
	}
	forStatuses := await.NewSignal()
	changed := func() { forStatuses.Send(); r.forPulls.Send() }
	defer r.board.subscribe(r.source.Name, changed)()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { l.postStatuses(ctx, forStatuses) })
	running.Go(func() { l.followPulls(ctx, jobs[0], opened.poll) })
	opened.Watch(ctx, func(snapshot *source.Snapshot, _ error) {
		if snapshot != nil {
			l.base.Store(snapshot)
			changed()
		}
	})
}

func (l *liaison) fleet() checks.Fleet {
	fleet := checks.Fleet{}
	all := l.board.all()
	for name := range l.links {
		fleet[name] = all[place{l.source.Name, name}]
	}
	return fleet
}

func (l *liaison) postStatuses(ctx context.Context, changed await.Signal) {
	branch := checks.Branch{Poster: checks.Poster{Forge: l.forge}, Name: l.name}
	var pause time.Duration
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
		// A sync that is over by then costs one status, not two.
		if !await.Sleep(ctx, max(pause, 500*time.Millisecond)) || l.base.Load() == nil || !l.board.has(l.source.Name) {
			continue
		}
		err := branch.Update(ctx, l.base.Load().Revision(), l.fleet())
		if err == nil || ctx.Err() != nil {
			pause = 0
			continue
		}
		if pause == 0 {
			slog.Warn("commit statuses cannot be posted, and syncing goes on", "source", l.source.Name, "error", err)
		}
		pause = min(max(2*pause, time.Second), time.Minute)
		changed.Send()
	}
}

// homeOf is the cluster that holds a source's previews, and its ledger of pull requests.
func (r *sourceRun) homeOf() v1alpha1.Cluster {
	all := r.plan.Destinations(nil)
	wanted := cmp.Or(r.source.Previews, &v1alpha1.Previews{}).Cluster
	if i := slices.IndexFunc(all, func(c v1alpha1.Cluster) bool { return c.Name == wanted }); i >= 0 {
		return all[i]
	}
	return r.plan.Destinations(&r.source)[0]
}

func (l *liaison) followPulls(ctx context.Context, job trimsync.Job, poll await.Signal) {
	home := l.homeOf()
	job.Vars = home.Vars
	options := preview.Options{
		Forge: l.forge, Source: l.source, Name: l.name, Jobs: l.jobs, Home: job, Labels: home.Labels, StateNamespace: l.plan.StateNamespace,
		Cluster: func(name string) *trimsync.Cluster { return l.links[name].cluster() },
		Base:    l.base.Load, Fleet: l.fleet, Changed: l.forPulls, Poll: poll,
	}
	if wanted := cmp.Or(l.source.Previews, &v1alpha1.Previews{}).Cluster; wanted != "" && wanted != home.Name {
		options.Source.Previews = nil // they are another daemon's
	}
	l.host(ctx, l.plan.links[home.Name], preview.SourceOf(l.source.Name), func(ctx context.Context, cluster *trimsync.Cluster, host *trimsync.Host) error {
		if err := l.checkName(ctx); err != nil {
			return err
		}
		options.Pools = func() *pool.Keeper { return l.keepers.Get(cluster.Name()) }
		return preview.Run(ctx, cluster, host, options)
	})
}
