package sync

import (
	"context"
	"maps"
	"slices"
	gosync "sync"
	"time"

	"k8s.io/client-go/tools/record"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/gate"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/lease"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/inventory"
)

// mode is how the commands that share the engine differ.
type mode struct {
	// daemon keeps going; dry writes nothing and runs no workers.
	daemon, dry bool
	// wait makes an App final only once it is healthy.
	wait bool
	// teardown removes Apps on a person's word, and so doubts only their data.
	teardown, deleteData bool
	// only limits the engine to these Apps, if it is not nil.
	only []string
}

// locked returns the one App that a writer locks and reads, or "" for the whole source.
func (m mode) locked(source string) string {
	if source == AdHoc {
		return m.only[0]
	}
	return ""
}

// engine syncs one source to one cluster, with a worker for each App.
type engine struct {
	mode
	cluster *Cluster
	// client is for the Apps' objects, and has the job's service account if it names one.
	client   *kube.Client
	job      Job
	name     string
	settings inventory.Settings
	key      digester
	// upgradedAt is the revision at which an earlier edition left the source.
	upgradedAt string
	view       *view
	// passes bounds how many Apps hold decoded objects at once.
	passes *gate.Gate

	// start runs a goroutine until the engine is closed.
	start func(func(context.Context))
	close func()
	// handOver, if set, ends the engine for a loss of state. The next one is given its records.
	handOver func(loss error)
	// rested is signalled when a worker comes to rest, and the others when a record changes.
	rested, recorded, observed await.Signal
	// recorder, if set, sends Kubernetes Events.
	recorder record.EventRecorder
	// lease, if set, is held for each pass and not in between.
	lease      *lease.Lease
	labelled   labelled
	writes     writes
	milestones *milestones

	mu    gosync.Mutex
	world *world
	// said is what the source last said, and pinned the stored outputs that stand in for some of it.
	said   statement
	pinned map[string]*target
	// drains holds the standing requests, by the App that has made each.
	drains map[string]inventory.DrainRequest
	// rolledBack holds the Apps whose records have a rollback.
	rolledBack map[string]bool
	records    map[string]*inventory.Record // never changed in place
	workers    map[string]*worker
	requests   state.Requests
	// bereft are the Apps that had stored outputs and no record at the start, until a pass has taken them up.
	bereft []string
}

// newEngine starts nothing until a world is published. The caller must close it.
func (c *Cluster) newEngine(ctx context.Context, m mode, job Job, key []byte, records []*inventory.Record) (*engine, error) {
	client, err := c.clientFor(job)
	if err != nil {
		return nil, refusal{err}
	}
	e := &engine{
		mode: m, cluster: c, client: client, job: job, name: job.SourceName(), key: key, passes: gate.New(2*c.options.Concurrency, 2*time.Second),
		rested: await.NewSignal(), recorded: await.NewSignal(), observed: await.NewSignal(),
		world: &world{}, records: map[string]*inventory.Record{}, workers: map[string]*worker{}, pinned: map[string]*target{}, drains: map[string]inventory.DrainRequest{},
		rolledBack: map[string]bool{},
	}
	e.milestones, err = c.milestonesOf(ctx, job, key)
	if err != nil {
		return nil, err
	}
	if job.Source != nil {
		e.settings = job.settings()
		e.settings.Rest = job.restDigest(c.Name(), key)
		e.upgradedAt, err = c.revisionBeforeUpgrade(ctx, e.name, records)
		if err != nil {
			return nil, err
		}
	}
	for _, record := range records {
		e.index(record.App, record)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running gosync.WaitGroup
	e.start = func(run func(context.Context)) { running.Go(func() { run(ctx) }) }
	leaveView := c.join(e)
	leaveFleet := job.Fleet.join(e)
	e.close = gosync.OnceFunc(func() { cancel(); running.Wait(); leaveFleet(); leaveView() })
	return e, nil
}

func (e *engine) owner(app string) marker.Owner {
	return marker.Owner{Origin: e.cluster.options.Origin, Source: e.name, App: app}
}

func (e *engine) isOfSource(owner marker.Owner) bool { return owner == e.owner(owner.App) }

func (e *engine) covers(app string) bool { return e.only == nil || slices.Contains(e.only, app) }

// publish puts a new world in force.
func (e *engine) publish(said statement) {
	defer e.job.Fleet.changed(e)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.said = said
	e.enforce(e.world.next(e.withPins(), e.records))
}

// unsettle keeps the world, but lets it delete nothing. Before the first
// world, it starts the repair of drift from the stored outputs.
func (e *engine) unsettle() {
	e.mu.Lock()
	defer e.mu.Unlock()
	next := *e.world
	next.settled = false
	e.said.settled = false
	e.enforce(&next)
}

// enforce wakes the workers that a world concerns. The caller holds e.mu.
func (e *engine) enforce(next *world) {
	before := e.world
	e.world = next
	defer e.rested.Send()
	defer e.observed.Send()
	if e.dry {
		return
	}
	neighboursChanged := before.known != next.known || !maps.Equal(before.apps, next.apps)
	for name, w := range e.workers {
		switch {
		case before.apps[name] != next.apps[name] || before.known != next.known:
			w.wake(wakeAfresh)
		case neighboursChanged && (w.contingent || w.running), w.pruning && (!slices.Equal(before.unknown, next.unknown) || before.doubts[name] != next.doubts[name]):
			w.wake(wakeAfresh)
		case w.pruning || w.running || w.blocked, !before.settled && next.settled && e.requests.Mention(name):
			w.wake(wakeLook)
		}
	}
	for _, name := range e.appNames() {
		if e.workers[name] == nil {
			w := newWorker(e, name)
			e.workers[name] = w
			w.wake(wakeAfresh)
			e.start(w.run)
		}
	}
}

// appNames lists the Apps that are declared or recorded. The caller holds e.mu.
func (e *engine) appNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(e.world.apps)), maps.Keys(e.records))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !e.covers(name) })
}

func (e *engine) objectChanged(owner marker.Owner) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w := e.workers[owner.App]; w != nil && owner.Source == e.name {
		w.wake(wakeLook)
	}
}

// nudge has the Apps that wait on others look again, after app has applied a
// Namespace or CRD or let go of objects.
func (e *engine) nudge(app string, released bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for name, w := range e.workers {
		if name != app && (w.contingent || w.running || released && w.pruning) {
			w.wake(wakeAfresh)
		}
	}
}

func (e *engine) setRequests(requests state.Requests) {
	e.milestones.resume(requests)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.daemon && e.job.Source != nil && requests.Refreshes(e.requests) {
		e.job.Source.Refresh()
	}
	before := e.requests
	e.requests = requests
	for name, w := range e.workers {
		if requests.Syncs(before, name) {
			w.wake(wakeThorough)
		} else if requests.Differ(before, name) {
			w.wake(wakeAfresh)
		}
	}
	for giver, takers := range e.world.moves.takers {
		for _, taker := range takers {
			if w := e.workers[taker]; w != nil && requests.Differ(before, giver) {
				w.wake(wakeAfresh)
			}
		}
	}
}

func (e *engine) currentRequests() state.Requests {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.requests
}

func (e *engine) currentWorld() *world {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.world
}
