package adhoc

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
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// attend shows that this daemon keeps the ad-hoc Apps, until ctx ends. The
// Lease is its own and locks nothing, as several daemons may keep them at once.
func attend(ctx context.Context, cluster *trimsync.Cluster, identity string) {
	prefix := cluster.Inventory().State().LeaseName(trimsync.AdHoc, "") + "."
	sum := sha256.Sum256([]byte(identity))
	l := &lease.Lease{Client: cluster.Leases(), Name: fmt.Sprintf("%s%x", prefix, sum[:5]), Identity: identity, Daemon: true}
	for {
		if l.Try(ctx) == nil {
			sweepLeases(ctx, cluster.Leases(), prefix)
			_ = l.Hold(ctx, func(ctx context.Context) error { // one that is lost is taken again
				cluster.MarkFollowed(ctx, trimsync.AdHoc, "")
				return nil
			})
		}
		if !await.Sleep(ctx, 5*time.Second) {
			return
		}
	}
}

// sweepLeases deletes those that dead daemons have left. What it misses is left for the next daemon.
func sweepLeases(ctx context.Context, leases coordinationclient.LeaseInterface, prefix string) {
	all, err := leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for i := range all.Items {
		l := &all.Items[i]
		if strings.HasPrefix(l.Name, prefix) && time.Since(lease.Sighting(l)) > contact.Silence {
			_ = leases.Delete(ctx, l.Name, *metav1.NewRVDeletionPrecondition(l.ResourceVersion))
		}
	}
}
