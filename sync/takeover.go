package sync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/helmrelease"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
	"github.com/trimtab-dev/trimtab/sync/internal/takeover"
)

// Takeover takes a source's objects in one cluster over from the tool that has them. Each of its steps may be
// taken again. With several clusters, each step must be over in all before the next begins in any, since
// Argo CD's Applications are not where their objects are.
type Takeover struct {
	// Plans show what would change beside the objects' owner.
	Plans []diff.Plan
	// Stops are the other tool's objects, parents first. Absent are those that the source declares and the cluster lacks.
	Stops, Absent []render.ObjectName
	// Leftovers have been applied by one of Stops, and have left the source. They are not stopped.
	Leftovers []render.ObjectName
	// Resumes are those of Stops that are suspended in the cluster, and not in the source.
	Resumes []render.ObjectName
	// Later are the Apps that adopt their objects only when they are next synced.
	Later []string
	// Releases are Helm's, as NAMESPACE/NAME.
	Releases []string

	cluster   *Cluster
	job       Job
	declarers []dialect.Declarer
	claims    []takeover.Claim
	targets   []takeover.Target
	releases  []helmrelease.Place
}

// PlanTakeover compares a job's Apps with the cluster. It writes nothing.
func (c *Cluster) PlanTakeover(ctx context.Context, job Job) (t *Takeover, err error) {
	job.Adopt = true
	t = &Takeover{cluster: c, job: job}
	t.job.Observe = false
	job.Observe = true // so that the plan leaves out the change of owner
	var wanted *desired.State
	t.Plans, err = c.diff(ctx, job, func(rendered *desired.State, loop *rendering.Loop) {
		t.declarers = loop.Declarers()
		wanted = rendered
	})
	if err != nil {
		return nil, err
	}
	t.Later = laterIn(wanted, t.Plans)
	client, err := c.clientFor(job.ServiceAccount, "")
	if err == nil {
		t.claims, err = claimsIn(ctx, client, wanted, job.Dialect, c.options.Concurrency)
	}
	for _, at := range releasesIn(wanted, job.Dialect) {
		exists := false
		if err == nil {
			exists, err = helmrelease.Exists(ctx, client, at)
		}
		if exists {
			t.releases = append(t.releases, at)
			t.Releases = append(t.Releases, at.String())
		}
	}
	return t, err
}

// laterIn names the Apps that are suspended, and the manual ones that differ.
func laterIn(wanted *desired.State, plans []diff.Plan) (apps []string) {
	for _, plan := range plans {
		if t := wanted.Apps[plan.App]; t != nil && (t.App.Foreign.Suspended || t.App.Spec.Sync == render.SyncManual && len(plan.Changes) > 0) {
			apps = append(apps, plan.App)
		}
	}
	return apps
}

// claimsIn reads who deploys the objects of some Apps.
func claimsIn(ctx context.Context, client *kube.Client, wanted *desired.State, in dialect.Name, concurrency int) (all []takeover.Claim, err error) {
	for _, name := range slices.Sorted(maps.Keys(wanted.Apps)) {
		t := wanted.Apps[name]
		if t.Bundle == nil {
			continue
		}
		var keys []inventory.Key
		for _, o := range t.Bundle.Objects {
			keys = append(keys, o.Key())
		}
		claims, err := takeover.ReadClaims(ctx, client, keys, concurrency)
		if err != nil {
			return nil, err
		}
		for _, claim := range claims {
			claim.IsOfRoot = in.IsForeign() && t.App.Foreign.DeclaredBy.Name == ""
			all = append(all, claim)
		}
	}
	return all, nil
}

// releasesIn returns where helm would keep the releases of some Apps. Argo CD has it keep none.
func releasesIn(wanted *desired.State, in dialect.Name) (places []helmrelease.Place) {
	for _, name := range slices.Sorted(maps.Keys(wanted.Apps)) {
		t := wanted.Apps[name].Rendered()
		if t.Output == nil || in == dialect.ArgoCD {
			continue
		}
		for _, release := range t.Output.Releases {
			places = append(places, helmrelease.Place{Storage: t.App.Foreign.ReleaseStorage, Namespace: release.Namespace, Name: release.Name})
		}
	}
	return places
}

// FindStops fills in Stops, and what goes with them. all are the takeovers of the same source in each of its clusters, this one included.
func (t *Takeover) FindStops(ctx context.Context, all []*Takeover) error {
	here := takeover.Source{Dialect: t.job.Dialect, Path: t.job.Path}
	for _, other := range all {
		for _, d := range other.declarers {
			if d.Cluster == t.cluster.Name() && !slices.Contains(here.Declarers, d) {
				here.Declarers = append(here.Declarers, d)
			}
		}
		for _, claim := range other.claims {
			if other == t || claim.IsArgos() {
				here.Claims = append(here.Claims, claim)
			}
		}
	}
	client, err := t.cluster.clientFor(t.job.ServiceAccount, "")
	if err != nil {
		return err
	}
	found, err := takeover.Find(ctx, client, here)
	t.targets = found.Targets
	t.Absent = found.Absent
	t.Leftovers = found.Leftovers
	for _, target := range t.targets {
		name := target.Name()
		t.Stops = append(t.Stops, name)
		staysSuspended := func(d dialect.Declarer) bool {
			return d.Suspended && d.Object.Kind == name.Kind && d.Object.Name == name.Name && (d.Object.Namespace == name.Namespace || t.job.Dialect == dialect.ArgoCD)
		}
		if target.WasSuspended() && !slices.ContainsFunc(here.Declarers, staysSuspended) {
			t.Resumes = append(t.Resumes, name)
		}
	}
	return err
}

// CheckFree refuses while a daemon follows the source, which would keep the takeover from adopting once the other tool is stopped.
func (t *Takeover) CheckFree(ctx context.Context) error {
	return t.cluster.checkNoDaemon(ctx, t.job.SourceName())
}

func (c *Cluster) checkNoDaemon(ctx context.Context, source string) error {
	l := lease.Lease{Client: c.leases, Name: c.state.LeaseName(source, "")}
	held, err := l.Holder(ctx)
	if err != nil || held == nil || !held.Daemon {
		return err
	}
	if alive, err := l.Alive(ctx); !alive {
		return err
	}
	return fmt.Errorf("the source %s is followed by %s; stop that first, and nothing is changed until then", source, held.Holder)
}

// syncPatience is how long the other tool gets to end a sync that it had begun. Its controller may be gone.
const syncPatience = time.Minute

// Stop has the other tool leave the objects alone, and makes sure that to delete its own objects deletes no other.
func (t *Takeover) Stop(ctx context.Context) error {
	by := marker.TakeoverLabels(t.cluster.options.Origin, t.job.SourceName())
	client, err := t.cluster.clientFor(t.job.ServiceAccount, "")
	if err != nil {
		return err
	}
	deadline := time.Now().Add(syncPatience)
	for _, target := range t.targets {
		// Until it has ended, a parent may start its children again, and a release may get another revision.
		if target.EndsWorkWhenStopped() {
			err = takeover.Stop(ctx, client, by, target)
		}
		if err == nil {
			err = t.awaitRest(ctx, client, target, deadline)
		}
		if err == nil && !target.EndsWorkWhenStopped() {
			err = takeover.Stop(ctx, client, by, target)
		}
		if err != nil {
			return fmt.Errorf("stopping the %s: %w", target.Name(), err)
		}
		t.job.emit(event.Event{Action: event.Notice, Detail: "stopped the " + target.Name().String()})
	}
	for _, at := range t.releases {
		if err := helmrelease.Seal(ctx, client, by, at); err != nil {
			return fmt.Errorf("sealing helm's release %s: %w", at, err)
		}
	}
	return nil
}

// awaitRest waits until the other tool has ended its sync of an object, or until a deadline.
func (t *Takeover) awaitRest(ctx context.Context, client *kube.Client, target takeover.Target, deadline time.Time) error {
	for {
		atWork, err := takeover.IsAtWork(ctx, client, target)
		switch {
		case !atWork:
			return err
		case time.Now().After(deadline):
			t.job.emit(event.Event{Action: event.Notice, Detail: "the " + target.Name().String() + " has not ended its sync; if its controller still runs, run the takeover again once it has"})
			return nil
		}
		if !await.Sleep(ctx, time.Second) {
			return context.Cause(ctx)
		}
	}
}

// Adopt syncs the source, as Apply does. An App that differs in nothing runs no hook, and waits for nothing.
func (t *Takeover) Adopt(ctx context.Context) ([]*inventory.Record, error) {
	unchanged := map[string]bool{}
	for _, plan := range t.Plans {
		unchanged[plan.App] = len(plan.Changes) == 0 && plan.Err == nil
	}
	return t.cluster.apply(ctx, engineOptions{job: t.job, unchanged: unchanged}, ApplyOptions{})
}
