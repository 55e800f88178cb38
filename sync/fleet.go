package sync

import (
	"cmp"
	"maps"
	"slices"
	gosync "sync"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Fleet lets the jobs of one source see each other's clusters, which is what an
// App's rollout.order needs. A nil Fleet has no other clusters.
type Fleet struct {
	mu      gosync.Mutex
	members map[string]*member
}

type member struct {
	// engine is nil while the cluster is not being synced.
	engine *engine
	done   bool
}

// NewFleet returns the Fleet of the clusters for which there will be a job.
func NewFleet(clusters ...string) *Fleet {
	f := &Fleet{members: map[string]*member{}}
	for _, name := range clusters {
		f.members[name] = &member{}
	}
	return f
}

// Done says that nothing more will happen in a cluster, so that no Apply waits for it.
func (f *Fleet) Done(cluster string) { f.update(cluster, func(m *member) { m.done = true }) }

func (f *Fleet) update(cluster string, change func(*member)) {
	if f == nil {
		return
	}
	f.mu.Lock()
	if m := f.members[cluster]; m != nil {
		change(m)
	}
	f.mu.Unlock()
	f.changed(nil)
}

// join keeps a one-shot's engine after it has closed, as the last word on its cluster.
func (f *Fleet) join(e *engine) (leave func()) {
	f.update(e.cluster.Name(), func(m *member) { m.engine = e })
	return func() {
		if e.daemon {
			f.update(e.cluster.Name(), func(m *member) { m.engine = nil })
		}
	}
}

func (f *Fleet) snapshot() map[string]member {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make(map[string]member, len(f.members))
	for name, m := range f.members {
		all[name] = *m
	}
	return all
}

// changed wakes the Apps of the other clusters that wait for their turn. The caller holds no engine's lock.
func (f *Fleet) changed(in *engine) {
	for m := range maps.Values(f.snapshot()) {
		if e := m.engine; e != nil && e != in {
			e.mu.Lock()
			for name, w := range e.workers {
				if t := e.world.apps[name]; (w.blocked || w.running) && t != nil && len(t.app.Spec.Rollout.Order) > 0 {
					w.wake(wakeLook)
				}
			}
			e.mu.Unlock()
		}
	}
}

// peers returns the App's other clusters whose turn is before, and after, this one's.
func (p *pass) peers() (earlier, later []string) {
	rollout := p.rollout()
	members := p.job.Fleet.snapshot()
	known := p.job.known(p.cluster.Name())
	here := slices.IndexFunc(known, func(c render.Cluster) bool { return c.Name == p.cluster.Name() })
	if len(rollout.Order) == 0 || here < 0 {
		return nil, nil
	}
	for _, c := range known {
		switch _, synced := members[c.Name]; {
		case !synced || !p.target.app.Spec.Selects(c):
		case rollout.Turn(c) < rollout.Turn(known[here]):
			earlier = append(earlier, c.Name)
		case rollout.Turn(c) > rollout.Turn(known[here]):
			later = append(later, c.Name)
		}
	}
	return earlier, later
}

func (p *pass) awaitEarlierClusters() *blockage {
	earlier, _ := p.peers()
	members := p.job.Fleet.snapshot()
	var first *blockage
	for _, name := range earlier {
		m := members[name]
		who := "the cluster " + name
		b := &blockage{inventory.Pending, "waiting for " + who + ", whose turn is first, to be reached", false}
		if m.engine != nil {
			if w := m.engine.currentWorld(); w.revision == p.world.revision && w.apps[p.app] != nil {
				b = unmet(who, w.apps[p.app], m.engine.record(p.app))
			} else {
				b = unmet(who, &target{}, nil)
			}
		}
		// A failure says more than a wait that follows from it.
		if b != nil && (b.final || m.done) {
			b.final = true
			return b
		}
		first = cmp.Or(first, b)
	}
	return first
}
