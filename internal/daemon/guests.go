package daemon

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/guest/adhoc"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/report/statusbranch"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/event"
)

func (d *daemon) keepAdHoc(ctx context.Context, l *link) {
	for ctx.Err() == nil {
		l.with(ctx, func(ctx context.Context, cluster *trimsync.Cluster) {
			at := event.Place{Source: trimsync.AdHoc, Cluster: cluster.Name()}
			defer d.metrics.Forget(at)
			adhoc.Keep(ctx, cluster, d.stream.Progress(at), trimsync.RunOptions{ID: d.dir.ID, Stream: d.stream})
		})
	}
}

// host runs work on the guests of a source, through every session of a link.
func (r *sourceRun) host(ctx context.Context, l *link, name string, work func(context.Context, *trimsync.Cluster, *trimsync.Host) error) {
	for ctx.Err() == nil {
		l.with(ctx, func(ctx context.Context, cluster *trimsync.Cluster) {
			at := event.Place{Source: name, Cluster: cluster.Name()}
			defer r.daemon.metrics.Forget(at)
			options := r.runOptions()
			options.Report = r.destinations(at, cluster, nil).Start
			err := cluster.Host(ctx, name, r.daemon.stream.Progress(at), options, func(ctx context.Context, host *trimsync.Host) error { return work(ctx, cluster, host) })
			if err != nil {
				r.refused("previews or pools cannot be kept", err)
				await.Sleep(ctx, time.Minute)
			}
		})
	}
}

// hasLeftovers reports whether a cluster has anything of the pools that are recorded under a name.
func hasLeftovers(ctx context.Context, cluster *trimsync.Cluster, name string) (bool, error) {
	ledgers, err := cluster.Inventory().State().Ledgers(ctx, name)
	if err != nil || len(ledgers) > 0 {
		return len(ledgers) > 0, err
	}
	records, noRecords := cluster.Inventory().Records(ctx, name, "")
	homes, noHomes := cluster.Homes(ctx, name)
	return len(records)+len(homes) > 0, errors.Join(noRecords, noHomes)
}

// keepPools takes no Lease and starts no watch until the source has a pool in the cluster, or has had one.
func (r *sourceRun) keepPools(ctx context.Context, l *link, job trimsync.Job, branch *statusbranch.Branch) {
	var base atomic.Pointer[source.Snapshot]
	var watching sync.WaitGroup
	defer watching.Wait()
	changed := await.NewSignal()
	name := pool.SourceOf(job.SourceName())
	watching.Go(func() {
		job.Source.Watch(ctx, func(snapshot *source.Snapshot, _ error) {
			if snapshot != nil {
				base.Store(snapshot)
				changed.Send()
			}
		})
	})
	for needed := false; !needed && ctx.Err() == nil; {
		l.with(ctx, func(ctx context.Context, cluster *trimsync.Cluster) {
			left, err := hasLeftovers(ctx, cluster, name)
			if err != nil {
				await.Sleep(ctx, 5*time.Second)
				return
			}
			for needed = left; !needed && ctx.Err() == nil; {
				select {
				case <-ctx.Done():
				case <-changed:
					needed = pool.Declared(job, cluster.Name(), base.Load()) != nil
				}
			}
		})
	}
	var archive pool.Archive
	if branch != nil {
		archive = statusbranch.Claims{Branch: branch}
	}
	used := pool.OpenUsed(filepath.Join(r.daemon.dir.Milestones, l.awaitName(ctx), name, "used"))
	r.host(ctx, l, name, func(ctx context.Context, cluster *trimsync.Cluster, host *trimsync.Host) error {
		if err := checkPoolsName(ctx, cluster, job, base.Load()); err != nil {
			return err
		}
		defer r.keepers.Delete(cluster.Name())
		return pool.NewKeeper(cluster, host, pool.Options{Job: job, Base: base.Load, Changed: changed, Used: used, Archive: archive, Tended: func(k *pool.Keeper) {
			r.keepers.Set(cluster.Name(), k)
			r.forPulls.Send()
		}}).Run(ctx)
	})
}
