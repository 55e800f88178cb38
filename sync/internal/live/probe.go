package live

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const (
	// probeAfter spares a rollout that goes well the requests of a probe.
	probeAfter = 2 * time.Second
	maxProbes  = 5
)

// Probes watch why the workloads of one App are not healthy. They outlast its passes.
type Probes struct {
	Client *kube.Client
	// Start runs a watch until the engine ends, and Changed is called when a reason has.
	Start   func(func(context.Context))
	Changed func()

	byKey map[inventory.Key]*probe
}

// probe watches one workload's pods, and the events that say why there are none.
type probe struct {
	uid   string
	since time.Time
	stop  func() // nil until it has started

	mu       sync.Mutex
	pods     map[string]Trouble
	refusals map[string]Trouble
}

// Trouble is what a pod or an event says.
type Trouble struct {
	Text string
	// Settings are those of the pod.
	Settings string
}

func podTrouble(pod *unstructured.Unstructured) Trouble {
	text := health.PodTrouble(pod)
	if text == "" {
		return Trouble{}
	}
	return Trouble{Text: "pod " + pod.GetName() + ": " + text, Settings: health.PodSettings(pod)}
}

func eventTrouble(object *unstructured.Unstructured) Trouble {
	message, _ := object.Object["message"].(string)
	return Trouble{Text: message}
}

func (p *probe) reason() Trouble {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(p.pods)) {
		if p.pods[name].Text != "" {
			return p.pods[name]
		}
	}
	// Events outlive their cause, so they count only while there is no pod.
	if len(p.pods) == 0 && len(p.refusals) > 0 {
		return p.refusals[slices.Max(slices.Collect(maps.Keys(p.refusals)))]
	}
	return Trouble{}
}

// diagnose adds the pods' own reasons, as show words them, to the workloads among problems.
func (ps *Probes) diagnose(ctx context.Context, a *work.App, problems []status.Problem, show func(inventory.Key, Trouble) string) {
	wanted := map[inventory.Key]bool{}
	for i := range problems {
		problem := &problems[i]
		if problem.Live == nil || problem.Live.Pods == "" || len(wanted) == maxProbes {
			continue
		}
		wanted[problem.Key] = true
		p := ps.probeOf(problem.Key, problem.Live.UID)
		switch left := probeAfter - time.Since(p.since); {
		case p.stop != nil:
		case left > 0 && !problem.Lasting && !wasDegraded(a, problem.Key):
			a.Next.Within(left)
		default:
			ps.start(ctx, p, problem.Key, problem.Live.Pods)
		}
		if reason := p.reason(); reason.Text != "" {
			problem.Message += "; " + show(problem.Key, reason)
			if !problem.Patient {
				problem.State = health.Degraded
			}
		}
	}
	ps.keep(wanted)
}

// Close ends all watches.
func (ps *Probes) Close() { ps.keep(nil) }

// wasDegraded reports whether the record has an object as Degraded, so that a
// restart does not report it as merely Progressing in between.
func wasDegraded(a *work.App, key inventory.Key) bool {
	return slices.ContainsFunc(a.Draft.Record.Status.Problems, func(problem inventory.Problem) bool {
		return problem.Key == key && problem.Health == inventory.Degraded
	})
}

func (ps *Probes) probeOf(key inventory.Key, uid string) *probe {
	if p := ps.byKey[key]; p != nil && p.uid == uid {
		return p
	}
	ps.drop(key)
	if ps.byKey == nil {
		ps.byKey = map[inventory.Key]*probe{}
	}
	ps.byKey[key] = &probe{uid: uid, since: time.Now(), pods: map[string]Trouble{}, refusals: map[string]Trouble{}}
	return ps.byKey[key]
}

func (ps *Probes) keep(wanted map[inventory.Key]bool) {
	for key := range ps.byKey {
		if !wanted[key] {
			ps.drop(key)
		}
	}
}

func (ps *Probes) drop(key inventory.Key) {
	if p := ps.byKey[key]; p != nil && p.stop != nil {
		p.stop()
	}
	delete(ps.byKey, key)
}

// start lists before it returns, so that this pass already has the reason.
func (ps *Probes) start(ctx context.Context, p *probe, key inventory.Key, pods string) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the pass
	p.stop = stop
	watches := map[kube.Query]*reasons{
		{Kind: kinds.Pod, Namespace: key.Namespace, Labels: pods, Full: true}: {probe: p, byName: p.pods, explain: podTrouble},
	}
	if key.Kind != "Deployment" && key.Kind != "ReplicaSet" { // which have it in a condition
		query := kube.Query{Kind: kinds.Event, Namespace: key.Namespace, Fields: "reason=FailedCreate,involvedObject.uid=" + p.uid, Full: true}
		watches[query] = &reasons{probe: p, byName: p.refusals, explain: eventTrouble}
	}
	for query, follower := range watches {
		objects, version, err := ps.Client.List(ctx, query)
		if apierrors.IsForbidden(err) { // for any other error, Follow tries again
			continue
		}
		follower.Reset(objects, version)
		follower.changed = ps.Changed
		ps.Start(func(ctx context.Context) {
			defer context.AfterFunc(ctx, stop)()
			ps.Client.Follow(following, query, version, follower)
		})
	}
}

// reasons keeps one trouble for each object of a watch.
type reasons struct {
	probe   *probe
	byName  map[string]Trouble
	explain func(*unstructured.Unstructured) Trouble
	changed func()
}

// Reset implements kube.Follower.
func (r *reasons) Reset(objects []*kube.Object, _ string) {
	r.update(func() {
		clear(r.byName)
		for _, object := range objects {
			r.byName[object.Name] = r.explain(object.Content())
		}
	})
}

// Change implements kube.Follower.
func (r *reasons) Change(object *kube.Object, deleted bool) {
	r.update(func() {
		if deleted {
			delete(r.byName, object.Name)
		} else {
			r.byName[object.Name] = r.explain(object.Content())
		}
	})
}

func (r *reasons) update(change func()) {
	before := r.probe.reason()
	r.probe.mu.Lock()
	change()
	r.probe.mu.Unlock()
	if r.changed != nil && r.probe.reason() != before {
		r.changed()
	}
}
