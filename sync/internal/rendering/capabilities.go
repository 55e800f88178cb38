package rendering

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render"
)

// capabilities are the cluster's, once a chart has asked for them.
type capabilities struct {
	mu    sync.Mutex
	known *render.Capabilities
}

func (r *Resolver) served(ctx context.Context) (render.Capabilities, error) {
	c := &r.capabilities
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		found, version, err := r.discover(ctx)
		if err != nil {
			return render.Capabilities{}, err
		}
		c.known = &found
		if r.follows() {
			r.Start(func(ctx context.Context) { r.followCapabilities(ctx, version) })
		}
	}
	return *c.known, nil
}

// refreshCapabilities reports whether they have changed.
func (r *Resolver) refreshCapabilities(ctx context.Context) bool {
	c := &r.capabilities
	c.mu.Lock()
	before := c.known
	c.mu.Unlock()
	if before == nil {
		return false
	}
	found, _, err := r.discover(ctx)
	if err != nil || reflect.DeepEqual(found, *before) {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = &found
	return true
}

// discover also returns the version of the list of CRDs, or "" without the right to it.
func (r *Resolver) discover(ctx context.Context) (found render.Capabilities, version string, err error) {
	client := r.Own
	crds, version, _ := client.List(ctx, kube.Query{Kind: kinds.CRD})
	found.KubeVersion, err = client.Version(ctx)
	if err != nil {
		return found, "", err
	}
	served, failed, err := client.Served(ctx, time.Now())
	found.APIVersions = served
	for _, api := range failed {
		found.Unanswered = append(found.Unanswered, api.Group)
	}
	// Discovery lags behind the CRDs when the API server starts.
	for _, crd := range crds {
		_, group, _ := strings.Cut(crd.Name, ".")
		if time.Since(crd.CreationTimestamp.Time) > 10*time.Second && !slices.ContainsFunc(served, func(name string) bool { return strings.HasPrefix(name, group+"/") }) {
			found.Unanswered = append(found.Unanswered, group)
		}
	}
	slices.Sort(found.Unanswered)
	found.Unanswered = slices.Compact(found.Unanswered)
	return found, version, err
}

// followCapabilities looks again after each change of a CRD, and hourly.
func (r *Resolver) followCapabilities(ctx context.Context, version string) {
	crds := anyChange{changed: await.NewSignal()}
	if version != "" {
		r.Start(func(ctx context.Context) {
			r.Own.Follow(ctx, kube.Query{Kind: kinds.CRD}, version, crds)
		})
	}
	for {
		next := time.Hour
		if known, _ := r.served(ctx); len(known.Unanswered) > 0 {
			next = 5 * time.Minute
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(next):
		case <-crds.changed:
		}
		// The second look is for discovery, which takes a moment to follow.
		for _, pause := range []time.Duration{time.Second, 3 * time.Second} {
			if await.Sleep(ctx, pause) && r.refreshCapabilities(ctx) {
				r.Changed.Send()
			}
		}
	}
}

// anyChange is a kube.Follower that only says that something has happened.
type anyChange struct{ changed await.Signal }

func (a anyChange) Reset([]*kube.Object, string) { a.changed.Send() }
func (a anyChange) Change(*kube.Object, bool)    { a.changed.Send() }
