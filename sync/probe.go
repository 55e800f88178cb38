package sync

import (
	"context"
	"maps"
	"slices"
	gosync "sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
)

const (
	// probeAfter spares a rollout that goes well the requests of a probe.
	probeAfter = 2 * time.Second
	maxProbes  = 5
)

// probe watches why one workload is not healthy: its pods' own reasons, and
// the events that say why there are no pods.
type probe struct {
	uid   string
	since time.Time
	stop  func() // nil until it has started

	mu             gosync.Mutex
	pods, refusals map[string]trouble
}

// trouble is what a pod or an event says. settings are those of the pod.
type trouble struct{ text, settings string }

func podTrouble(pod *unstructured.Unstructured) trouble {
	text := health.PodTrouble(pod)
	if text == "" {
		return trouble{}
	}
	return trouble{"pod " + pod.GetName() + ": " + text, health.PodSettings(pod)}
}

func eventTrouble(event *unstructured.Unstructured) trouble {
	message, _ := event.Object["message"].(string)
	return trouble{text: message}
}

func (pr *probe) reason() trouble {
	pr.mu.Lock()
	defer pr.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(pr.pods)) {
		if pr.pods[name].text != "" {
			return pr.pods[name]
		}
	}
	// Events outlive their cause, so they count only while there is no pod.
	if len(pr.pods) == 0 && len(pr.refusals) > 0 {
		return pr.refusals[slices.Max(slices.Collect(maps.Keys(pr.refusals)))]
	}
	return trouble{}
}

// diagnose adds the pods' own reasons to the workloads among ailments.
func (p *pass) diagnose(ctx context.Context, ailments []ailment) {
	wanted := map[inventory.Key]bool{}
	for i := range ailments {
		a := &ailments[i]
		if a.live == nil || a.live.pods == "" || len(wanted) == maxProbes {
			continue
		}
		wanted[a.key] = true
		pr := p.probes[a.key]
		if pr == nil || pr.uid != a.live.uid {
			p.stopProbe(a.key)
			pr = &probe{uid: a.live.uid, since: time.Now(), pods: map[string]trouble{}, refusals: map[string]trouble{}}
			p.probes[a.key] = pr
		}
		if left := probeAfter - time.Since(pr.since); pr.stop == nil && left > 0 && !a.lasting && !p.wasAiling(a.key) {
			p.again(left)
		} else if pr.stop == nil {
			p.startProbe(ctx, pr, a.key, a.live.pods)
		}
		if reason := pr.reason(); reason.text != "" {
			a.Message += "; " + maskEarlierPod(ctx, p, a.key, reason)
			if !a.patient {
				a.State = health.Degraded
			}
		}
	}
	p.keepProbes(wanted)
}

// wasAiling reports whether the record has an object as Degraded, so that a
// restart does not report it as merely Progressing in between.
func (p *pass) wasAiling(key inventory.Key) bool {
	return slices.ContainsFunc(p.draft.Status.Problems, func(problem inventory.Problem) bool {
		return problem.Key == key && problem.Health == inventory.Degraded
	})
}

func (w *worker) keepProbes(wanted map[inventory.Key]bool) {
	for key := range w.probes {
		if !wanted[key] {
			w.stopProbe(key)
		}
	}
}

func (w *worker) stopProbe(key inventory.Key) {
	if pr := w.probes[key]; pr != nil && pr.stop != nil {
		pr.stop()
	}
	delete(w.probes, key)
}

// startProbe lists before it returns, so that this pass already has the reason.
func (w *worker) startProbe(ctx context.Context, pr *probe, key inventory.Key, pods string) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the pass
	pr.stop = stop
	watches := map[kube.Query]*reasons{
		{Kind: kinds.Pod, Namespace: key.Namespace, Labels: pods, Full: true}: {pr, pr.pods, podTrouble, nil},
	}
	if key.Kind != "Deployment" && key.Kind != "ReplicaSet" { // which have it in a condition
		query := kube.Query{Kind: kinds.Event, Namespace: key.Namespace, Fields: "reason=FailedCreate,involvedObject.uid=" + pr.uid, Full: true}
		watches[query] = &reasons{pr, pr.refusals, eventTrouble, nil}
	}
	for query, follower := range watches {
		objects, version, err := w.client.List(ctx, query)
		if apierrors.IsForbidden(err) { // for any other error, Follow tries again
			continue
		}
		follower.Reset(objects, version)
		follower.changed = func() { w.objectChanged(w.owner(w.app)) }
		w.start(func(context.Context) { w.client.Follow(following, query, version, follower) })
	}
}

// reasons keeps one trouble for each object of a watch.
type reasons struct {
	probe   *probe
	byName  map[string]trouble
	explain func(*unstructured.Unstructured) trouble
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
		r.byName[object.Name] = r.explain(object.Content())
		if deleted {
			delete(r.byName, object.Name)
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
