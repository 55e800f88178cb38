package sync

import (
	"context"
	"reflect"
	"slices"
	"strings"
	gosync "sync"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render"
)

// capabilities are the cluster's, once a chart has asked for them.
type capabilities struct {
	mu    gosync.Mutex
	known *render.Capabilities
}

func (r *resolver) served(ctx context.Context) (render.Capabilities, error) {
	c := &r.capabilities
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		found, version, err := r.discover(ctx)
		if err != nil {
			return render.Capabilities{}, err
		}
		c.known = &found
		if r.engine.daemon {
			r.engine.start(func(ctx context.Context) { r.followCapabilities(ctx, version) })
		}
	}
	return *c.known, nil
}

// refreshCapabilities reports whether they have changed.
func (r *resolver) refreshCapabilities(ctx context.Context) bool {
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
func (r *resolver) discover(ctx context.Context) (found render.Capabilities, version string, err error) {
	client := r.engine.cluster.client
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
func (r *resolver) followCapabilities(ctx context.Context, version string) {
	crds := anyChange{await.NewSignal()}
	if version != "" {
		r.engine.start(func(ctx context.Context) {
			r.engine.cluster.client.Follow(ctx, kube.Query{Kind: kinds.CRD}, version, crds)
		})
	}
	for {
		next := fullCheckEvery
		if known, _ := r.served(ctx); len(known.Unanswered) > 0 {
			next = 5 * time.Minute
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(next):
		case <-crds.Signal:
		}
		// The second look is for discovery, which takes a moment to follow.
		for _, pause := range []time.Duration{time.Second, 3 * time.Second} {
			if await.Sleep(ctx, pause) && r.refreshCapabilities(ctx) {
				r.changed.Send()
			}
		}
	}
}

// anyChange is a kube.Follower that only says that something has happened.
type anyChange struct{ await.Signal }

func (a anyChange) Reset([]*kube.Object, string) { a.Send() }
func (a anyChange) Change(*kube.Object, bool)    { a.Send() }
