package daemon

import (
	"cmp"
	"context"
	"maps"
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

// forgeReporter keeps a source's forge informed: of its commits, and of its pull requests. No sync waits for it.
type forgeReporter struct {
	run   *sourceRun
	forge forge.Forge
	// name is that of its commit statuses.
	name string
	// links and jobs are by the name of the cluster.
	links    map[string]*link
	jobs     map[string]trimsync.Job
	base     atomic.Pointer[source.Snapshot]
	statuses checks.Follower
}

func (r *sourceRun) reportToForge(ctx context.Context, opened polled, jobs []trimsync.Job) {
	client, err := setup.Forge(r.source)
	if err != nil {
		r.refused("the forge cannot be used", err)
		return
	}
	s := r.inForce.setup
	f := &forgeReporter{run: r, forge: client, name: s.Config.Origin + "/" + r.source.Name, links: map[string]*link{}, jobs: map[string]trimsync.Job{}}
	if len(s.Config.Clusters) > 1 && s.Only != "" { // each cluster has a daemon of its own
		f.name += "@" + s.Only
	}
	for i, c := range s.Destinations(&r.source) {
		l := r.inForce.links[c.Name]
		name := l.awaitName(ctx)
		f.links[name] = l
		f.jobs[name] = jobs[i]
	}
	f.statuses = checks.Follower{Stream: r.daemon.stream, Source: r.source.Name, Clusters: slices.Collect(maps.Keys(f.links)), Tip: f.base.Load, Changed: await.NewSignal()}

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { f.statuses.Run(ctx, &checks.Branch{Poster: checks.Poster{Forge: client}, Name: f.name}) })
	running.Go(func() { f.relayTransitions(ctx) })
	running.Go(func() { f.followPulls(ctx, jobs[0], opened.poll) })
	opened.Watch(ctx, func(snapshot *source.Snapshot, _ error) {
		if snapshot != nil {
			f.base.Store(snapshot)
			f.statuses.Changed.Send()
			r.forPulls.Send()
		}
	})
}

// relayTransitions has the pull requests looked at after transitions, but not after each: a first sync makes a thousand.
func (f *forgeReporter) relayTransitions(ctx context.Context) {
	changed := await.NewSignal()
	defer f.run.daemon.stream.Signal(f.run.source.Name, changed.Send)()
	for {
		f.run.forPulls.Send()
		await.Sleep(ctx, 50*time.Millisecond)
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// homeOf is the cluster that holds a source's previews, and its ledger of pull requests.
func (r *sourceRun) homeOf() v1alpha1.Cluster {
	all := r.inForce.setup.Destinations(nil)
	if i := slices.IndexFunc(all, func(c v1alpha1.Cluster) bool { return c.Name == r.previewsCluster() }); i >= 0 {
		return all[i]
	}
	return r.inForce.setup.Destinations(&r.source)[0]
}

func (r *sourceRun) previewsCluster() string {
	return cmp.Or(r.source.Previews, &v1alpha1.Previews{}).Cluster
}

func (f *forgeReporter) followPulls(ctx context.Context, job trimsync.Job, poll await.Signal) {
	r := f.run
	home := r.homeOf()
	job.Vars = home.Vars
	options := preview.Options{
		Forge:          f.forge,
		Source:         r.source,
		Name:           f.name,
		Jobs:           f.jobs,
		Home:           job,
		Labels:         home.Labels,
		StateNamespace: r.inForce.setup.Config.StateNamespace,
		Cluster:        func(name string) *trimsync.Cluster { return f.links[name].cluster() },
		Base:           f.base.Load,
		Fleet:          f.statuses.Fleet,
		Changed:        r.forPulls,
		Poll:           poll,
	}
	if wanted := r.previewsCluster(); wanted != "" && wanted != home.Name {
		options.Source.Previews = nil // they are another daemon's
	}
	r.host(ctx, r.inForce.links[home.Name], preview.SourceOf(r.source.Name), func(ctx context.Context, cluster *trimsync.Cluster, host *trimsync.Host) error {
		if err := f.checkName(ctx); err != nil {
			return err
		}
		options.Pools = func() *pool.Keeper { return r.keepers.Get(cluster.Name()) }
		return preview.Run(ctx, cluster, host, options)
	})
}
