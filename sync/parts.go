package sync

import (
	"context"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/dryrun"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/recovery"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
	"github.com/trimtab-dev/trimtab/sync/internal/rollout"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// pass has the parts that one pass over one App is made of. pass.go has the order in which they work.
type pass struct {
	app    *work.App
	worker *worker
	// last is the result of the pass before.
	last work.Result
	news cache.News
	// unfit says why it has no client.
	unfit error

	record    *storage.Record
	outputs   storage.Outputs
	reader    *live.Reader
	inspector *live.Inspector

	planner  *apply.Planner
	checker  *apply.Checker
	applier  *apply.Applier
	repairer *apply.Repairer
	assessor *apply.Assessor
	pruner   *apply.Pruner
	aside    apply.Aside

	suspensions  rollout.Suspensions
	gates        rollout.Gates
	rollback     rollout.Rollback
	rename       rollout.Rename
	drainRequest *rollout.DrainRequest
	drain        rollout.Drain

	strays   recovery.Strays
	losses   recovery.Detector
	recovery recovery.Recovery
}

// newPass takes the client for the App's objects.
func newPass(w *worker, a *work.App, requests state.Requests, last work.Result, client *kube.Client) *pass {
	e := w.engine
	store := e.cluster.store
	p := &pass{app: a, worker: w, last: last, record: w.record}
	p.news = cache.News{Cache: e.cache, App: a, Requests: requests}
	p.outputs = storage.Outputs{App: a, Store: store}
	p.reader = &live.Reader{App: a, View: e.view, Client: client}
	p.inspector = &live.Inspector{App: a, Reader: p.reader, Probes: w.probes, Outputs: p.outputs, Fight: func(key inventory.Key) string { return w.writes.Fight(a, key) }}

	guarded := guard.Guard{App: a, Cluster: client}
	fence := apply.Fence{Turns: e.turns, News: p.news}
	drainer := &apply.Drainer{App: a, Client: client, Reader: p.reader, Fence: fence, Log: w.log}
	p.checker = &apply.Checker{App: a, Client: client, Guard: guarded, Outputs: p.outputs, Log: w.log, Memory: w.writes, Ways: e.ways}
	p.planner = &apply.Planner{App: a, Client: client, Reader: p.reader, Checker: p.checker, Memory: w.writes}
	p.assessor = &apply.Assessor{App: a, Client: client, Own: e.cluster.client, Reader: p.reader, Guard: guarded, Holds: w.holds, Outputs: p.outputs}
	writer := &apply.Writer{
		App: a, Client: client, Reader: p.reader, Checker: p.checker, Guard: guarded,
		Fence: fence, Record: w.record, Log: w.log, Memory: w.writes,
	}
	p.applier = &apply.Applier{
		App: a, Client: client, Reader: p.reader, Checker: p.checker, Writer: writer,
		News: p.news, Record: w.record, Outputs: p.outputs, Log: w.log, Memory: w.writes,
	}
	p.repairer = &apply.Repairer{App: a, Reader: p.reader, Planner: p.planner, Checker: p.checker, Writer: writer, Outputs: p.outputs, Log: w.log}
	p.aside = apply.Aside{Planner: p.planner, Applier: p.applier}
	p.pruner = &apply.Pruner{
		App: a, Client: client, Reader: p.reader, Assessor: p.assessor, Guard: guarded, Drainer: drainer,
		News: p.news, Record: w.record, Log: w.log, Memory: w.writes, Holds: w.holds, Ways: e.ways,
		Crowding: apply.Crowding{App: a, Checker: p.checker, Reader: p.reader, Fence: fence, Assess: p.inspector.Assess},
		Approval: apply.Approval{App: a, Requests: requests, Holds: w.holds},
		Hooks:    apply.DeleteHooks{App: a, Aside: p.aside, Requests: requests},
	}

	p.suspensions = rollout.Suspensions{App: a, Requests: requests}
	p.gates = rollout.Gates{
		App:             a,
		Suspensions:     p.suspensions,
		OtherClusters:   func() map[string]rollout.Family { return e.job.otherClusters(e.source.Cluster) },
		EarlierClusters: func() []rollout.Peer { return e.job.earlierClusters(a) },
	}
	p.rollback = rollout.Rollback{App: a, Requests: requests, Cache: e.cache, Outputs: p.outputs, Log: w.log}
	p.rename = rollout.Rename{App: a, Requests: requests, Outputs: p.outputs, Rollback: p.rollback}
	p.drainRequest = &rollout.DrainRequest{App: a, Outputs: p.outputs, Log: w.log}
	p.drain = rollout.Drain{App: a, Cache: e.cache, Client: client, Reader: p.reader, Drainer: drainer, Record: w.record, Seen: w.drained}

	p.strays = recovery.Strays{App: a, Cache: e.cache, Search: e.search, Store: store}
	p.losses = recovery.Detector{App: a, Client: client, Reader: p.reader, Store: store, Strays: p.strays}
	p.recovery = recovery.Recovery{
		App: a, Reader: p.reader, Planner: p.planner, Checker: p.checker,
		Holds: w.holds, Suspensions: p.suspensions, Requests: requests, Record: w.record,
	}
	return p
}

// confineDeleteHooks has those of a removed App made with the rights that it was synced
// with. Whoever tears it down may have more, and no longer know its source's.
func (p *pass) confineDeleteHooks() error {
	a, e := p.app, p.worker.engine
	account := a.Draft.Record.Declaration.ServiceAccount
	isBounded := e.source.ServiceAccount != "" && !a.Desired.IsTeardown() && !a.Draft.Record.Declaration.OwnAccount
	if !a.Removed() || plan.DueUninstalls(a) == nil || account == "" || isBounded {
		return nil
	}
	client, err := e.cluster.clientFor(account, "")
	if err == nil {
		p.pruner.Hooks.Aside = newPass(p.worker, a, p.news.Requests, p.last, client).aside
	}
	return err
}

// prunerAsItself returns one with the rights of a removed App's own service
// account. It returns nil if the App had none, or its source may not act as that.
func (p *pass) prunerAsItself(ctx context.Context) *apply.Pruner {
	e, declaration := p.worker.engine, p.app.Draft.Record.Declaration
	if !declaration.OwnAccount {
		return nil
	}
	namespace, name, _ := strings.Cut(declaration.ServiceAccount, "/")
	if allowed, _ := e.client.MayImpersonate(ctx, namespace, name); !allowed {
		return nil
	}
	client, err := e.cluster.clientAs(declaration.ServiceAccount)
	if err != nil {
		return nil
	}
	return newPass(p.worker, p.app, p.news.Requests, p.last, client).pruner
}

func (p *pass) differ() dryrun.Differ {
	return dryrun.Differ{
		App: p.app, Client: p.reader.Client, Reader: p.reader, Outputs: p.outputs, Planner: p.planner, Checker: p.checker,
		Assessor: p.assessor, Crowding: p.pruner.Crowding, Approval: p.pruner.Approval,
		Losses: p.losses, Recovery: p.recovery, Suspensions: p.suspensions, Drains: p.drainRequest,
	}
}

func (p *pass) reviewer() *dryrun.Reviewer {
	return &dryrun.Reviewer{App: p.app, Requests: p.news.Requests, Planner: p.planner, Checker: p.checker, Assessor: p.assessor, Drains: p.drainRequest}
}

func (e *engine) lister() rendering.Lister {
	lister := rendering.Lister{Source: e.source, Records: e.cache, Declared: e.job.Declared, Clusters: e.job.known(e.source.Cluster)}
	if e.job.Dialect.IsForeign() {
		lister.Root = func(snapshot *source.Snapshot) dialect.Root {
			root := e.job.root(e.source.Cluster, snapshot)
			root.Namespace = e.source.Settings.Namespace
			return root
		}
	}
	return lister
}

func (e *engine) vetter(ownConfiguration func(map[string]string) error) rendering.Vetter {
	return rendering.Vetter{Source: e.source, Records: e.cache, Store: e.cluster.store, OwnConfiguration: ownConfiguration}
}

// resolver keeps its answers current if it is given a way to start watches.
func (c *Cluster) resolver(job Job, of *work.Source, records work.Records, client *kube.Client, start func(func(context.Context))) *rendering.Resolver {
	r := &rendering.Resolver{Source: of, Records: records, Store: c.store, Client: client, Own: c.client, As: c.clientAs, Start: start, Changed: await.NewSignal()}
	if job.Source != nil {
		r.Offline = job.Resolver()
	}
	return r
}

// renderLoop takes what a daemon alone has, or nil for each. The caller must close it.
func (e *engine) renderLoop(start func(func(context.Context)), ownConfiguration func(map[string]string) error) *rendering.Loop {
	loop := &rendering.Loop{Source: e.source, Cache: e.cache, Lister: e.lister(), Emit: e.job.emit, Renderer: &rendering.Renderer{
		Source:   e.source,
		Records:  e.cache,
		Store:    e.cluster.store,
		Render:   render.New(e.job.Render),
		Resolver: e.cluster.resolver(e.job, e.source, e.cache, e.client, start),
		Vetter:   e.vetter(ownConfiguration),
		Vars:     e.job.Vars,
		Slots:    gate.New(16, time.Second),
	}}
	if e.job.Dialect.IsForeign() {
		loop.Declarations = &rendering.Declarations{Source: e.source, State: e.cluster.state, Emit: e.job.emit}
	}
	return loop
}
