package sync

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
)

// Leases are those of the state namespace, by which daemons show that they run.
func (c *Cluster) Leases() coordinationclient.LeaseInterface { return c.leases }

// markFollowed lets readers tell, once ctx has ended, that a daemon has left the source.
func (e *engine) markFollowed(ctx context.Context) {
	contact.MarkFollowed(ctx, e.cluster.unhurried, e.name, e.job.App)
}

// succeedingDaemon wraps the work of a one-shot. After an apply of the whole
// source, its status is as new as that of one which no daemon ever followed.
// The mark is only there to be shown, so a failure to change it fails no work.
func succeedingDaemon(work func(context.Context, *engine) error) func(context.Context, *engine) error {
	return func(ctx context.Context, e *engine) error {
		err := work(ctx, e)
		switch {
		case e.name == AdHoc:
		case err == nil && e.only == nil:
			_ = contact.Unmark(ctx, e.cluster.state, e.name)
		default:
			_ = contact.MarkLeft(ctx, e.cluster.state, e.name)
		}
		return err
	}
}

// attendAdHoc shows that this daemon keeps the ad-hoc Apps, until ctx ends. The
// Lease is its own and locks nothing, as several daemons may keep them at once.
func (c *Cluster) attendAdHoc(ctx context.Context, identity string) {
	prefix := c.state.LeaseName(AdHoc, "") + "."
	sum := sha256.Sum256([]byte(identity))
	l := &lease.Lease{Client: c.leases, Name: fmt.Sprintf("%s%x", prefix, sum[:5]), Identity: identity, Daemon: true}
	for {
		if l.Try(ctx) == nil {
			c.sweepLeases(ctx, prefix)
			_ = l.Hold(ctx, func(ctx context.Context) error { // one that is lost is taken again
				contact.MarkFollowed(ctx, c.unhurried, AdHoc, "")
				return nil
			})
		}
		if !await.Sleep(ctx, 5*time.Second) {
			return
		}
	}
}

// sweepLeases deletes those that dead daemons have left. What it misses is left for the next daemon.
func (c *Cluster) sweepLeases(ctx context.Context, prefix string) {
	list, err := c.leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for i := range list.Items {
		l := &list.Items[i]
		if strings.HasPrefix(l.Name, prefix) && time.Since(lease.Sighting(l)) > contact.Silence {
			_ = c.leases.Delete(ctx, l.Name, *metav1.NewRVDeletionPrecondition(l.ResourceVersion))
		}
	}
}
