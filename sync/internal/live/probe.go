package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/cause"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

const (
	// probeAfter spares a rollout that goes well the requests of a probe.
	probeAfter = 2 * time.Second
	// statusLag is how long a workload's status may take to tell of a crash that its pod's has.
	statusLag = 30 * time.Second
	// maxPodWatches bounds those of one App.
	maxPodWatches = 5
)

// Probes watch why the workloads, pods and claims of one App are not healthy. They outlast its passes.
type Probes struct {
	// Events also has the client with which pods are watched.
	Events *Events
	// Changed is called when a cause has.
	Changed func()

	// byKey is nil until the first pass has judged the App.
	byKey map[inventory.Key]*probe
	// began is when that pass did.
	began time.Time
	// sound has the versions of ready workloads at which their pods told of no crash.
	sound map[inventory.Key]string
}

// probe watches one object's pods, and the Events about it and them.
type probe struct {
	subject cause.Subject
	uid     string
	since   time.Time
	// feed and stop are nil until it has started.
	feed    *feed
	stop    func()
	changed func()

	mu   sync.Mutex
	pods map[string]cause.Pod
	// told is the cause that the App's passes know, or have been woken for.
	told cause.Cause
}

// Trouble is what a pod or an event says.
type Trouble struct {
	Text string
	// Settings are those of the pod.
	Settings string
}

// podsOf returns the query for a problem's pods, which is nil for a claim, and whether a probe can explain it.
func podsOf(problem *status.Problem) (pods *kube.Query, explicable bool) {
	key := problem.Key
	switch {
	case problem.Live == nil:
		return nil, false
	case problem.Live.Pods != "":
		return &kube.Query{Kind: kinds.Pod, Namespace: key.Namespace, Labels: problem.Live.Pods, Full: true}, true
	case problem.Live.Deleting:
		return nil, false
	case key.GroupKind() == kinds.Pod.GroupKind:
		return &kube.Query{Kind: kinds.Pod, Namespace: key.Namespace, Fields: "metadata.name=" + key.Name, Full: true}, true
	}
	return nil, key.GroupKind() == kinds.Claim.GroupKind
}

// diagnose adds their causes, as show words them, to the problems that have one in pods or Events.
// It also returns a problem for each workload that only seems to have recovered. ready has those that their status calls healthy.
func (ps *Probes) diagnose(
	ctx context.Context, a *work.App, problems []status.Problem, ready map[inventory.Key]*observed.Object, show func(inventory.Key, Trouble) string,
) []status.Problem {
	restarted := ps.byKey == nil
	if restarted {
		ps.byKey = map[inventory.Key]*probe{}
		ps.began = a.Started
	}
	wanted := map[inventory.Key]bool{}
	var podWatches int
	for i := range problems {
		problem := &problems[i]
		pods, explicable := podsOf(problem)
		if pods != nil {
			podWatches++
		}
		if !explicable || pods != nil && podWatches > maxPodWatches {
			continue
		}
		wanted[problem.Key] = true
		p := ps.probeOf(problem.Key, problem.Live.UID)
		left := probeAfter - time.Since(p.since)
		switch {
		case p.stop != nil:
		case left > 0 && !problem.Lasting && !wasExplained(a, problem.Key, restarted):
			a.Next.Within(left)
			continue
		default:
			ps.start(ctx, p, problem.Key.Namespace, pods)
		}
		found, _ := p.find()
		if !found.Until.IsZero() {
			a.Next.By(found.Until)
		}
		if found.Text != "" {
			explain(problem, found, show)
			a.NoteCrash(problem.Key, found.CrashedAt)
		}
	}
	ps.findUnseenCrashes(ctx, a, ready, maxPodWatches-podWatches)
	for _, problem := range ps.relapsing(a, problems, show) {
		wanted[problem.Key] = true
		problems = append(problems, problem)
	}
	ps.keep(wanted)
	slices.SortFunc(problems, func(x, y status.Problem) int { return x.Key.Compare(y.Key) })
	return problems
}

// relapsing finds the watched workloads that Kubernetes calls ready, though a container has not yet outlived its last crash.
func (ps *Probes) relapsing(a *work.App, problems []status.Problem, show func(inventory.Key, Trouble) string) (found []status.Problem) {
	for key, p := range ps.byKey {
		isProblem := slices.ContainsFunc(problems, func(problem status.Problem) bool { return problem.Key == key })
		if entry := a.Draft.Entry(key); isProblem || p.stop == nil || entry.UID != p.uid || entry.Run.ID != "" {
			continue
		}
		crash, _ := p.find()
		until := cmp.Or(crash.Until, crash.CrashedAt.Add(statusLag))
		if !time.Now().Before(until) {
			continue
		}
		a.Next.By(until)
		problem := status.Problem{Key: key, Live: &observed.Object{UID: p.uid}, State: health.Degraded, Message: "it runs again, but has not yet outlived its last crash"}
		explain(&problem, crash, show)
		a.NoteCrash(key, crash.CrashedAt)
		found = append(found, problem)
	}
	return found
}

func explain(problem *status.Problem, found cause.Cause, show func(inventory.Key, Trouble) string) {
	text := show(problem.Key, Trouble{Text: found.Text, Settings: found.Settings})
	switch {
	case problem.Key.GroupKind() == kinds.Pod.GroupKind:
		// Its own status has said the same or less, and has decided its state.
		problem.Message = text
		return
	case found.Pod != "":
		text = "pod " + found.Pod + ": " + text
	}
	if wanted := problem.Live.Revision; found.Fault && wanted != "" && found.Revision != "" && found.Revision != wanted {
		text += "; that pod is of another revision, and a StatefulSet may not replace a pod that is not ready, so delete it"
	}
	problem.Message += "; " + text
	if found.Fault && (!problem.Patient || problem.Hook) {
		problem.State = health.Degraded
		problem.Patient = false
	}
}

// Close ends all watches.
func (ps *Probes) Close() { ps.keep(nil) }

// wasExplained reports whether the record may have an object's cause, which a pause would take out of it and put back.
func wasExplained(a *work.App, key inventory.Key, restarted bool) bool {
	return slices.ContainsFunc(a.Draft.Record.Status.Problems, func(problem inventory.Problem) bool {
		return problem.Key == key && (restarted || problem.Health == inventory.Degraded)
	})
}

func (ps *Probes) probeOf(key inventory.Key, uid string) *probe {
	if p := ps.byKey[key]; p != nil && p.uid == uid {
		return p
	}
	ps.drop(key)
	ps.byKey[key] = &probe{subject: cause.Subject{Kind: key.Kind, Name: key.Name}, uid: uid, since: time.Now(), changed: ps.Changed}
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

// start lists before it returns, so that this pass already has the cause.
func (ps *Probes) start(ctx context.Context, p *probe, namespace string, pods *kube.Query) {
	following, stop := context.WithCancel(context.WithoutCancel(ctx)) // it outlasts the pass
	feed, leave := ps.Events.join(ctx, namespace)
	p.feed = feed
	if pods != nil {
		client := ps.Events.Client
		objects, version, err := client.List(ctx, *pods)
		p.replace(objects)
		if !apierrors.IsForbidden(err) { // for any other error, Follow tries again
			ps.Events.Start(func(ctx context.Context) {
				defer context.AfterFunc(ctx, stop)()
				client.Follow(following, *pods, version, p)
			})
		}
	}
	unsubscribe := feed.changes.Subscribe(p.heard)
	p.stop = func() {
		stop()
		unsubscribe()
		leave()
	}
}

// find returns the present cause, and whether it is another than the last time.
func (p *probe) find() (_ cause.Cause, news bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.told
	p.told = cause.Evidence{Subject: p.subject, UID: p.uid, Pods: slices.Collect(maps.Values(p.pods)), Events: p.feed.about, Now: time.Now()}.Find()
	return p.told, p.told != before
}

func (p *probe) reconsider() {
	if _, news := p.find(); news {
		p.changed()
	}
}

// heard is told of every Event in the namespace.
func (p *probe) heard(subject cause.Subject) {
	p.mu.Lock()
	_, isOwnPod := p.pods[subject.Name]
	p.mu.Unlock()
	if isOwnPod || subject == p.subject || subject.Kind == cause.KindClaim || subject == (cause.Subject{}) {
		p.reconsider()
	}
}

// Reset implements kube.Follower.
func (p *probe) Reset(objects []*kube.Object, _ string) {
	p.replace(objects)
	p.reconsider()
}

func (p *probe) replace(objects []*kube.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pods = map[string]cause.Pod{}
	for _, object := range objects {
		p.note(object)
	}
}

// Change implements kube.Follower.
func (p *probe) Change(object *kube.Object, deleted bool) {
	p.mu.Lock()
	delete(p.pods, object.Name)
	if !deleted {
		p.note(object)
	}
	p.mu.Unlock()
	p.reconsider()
}

func (p *probe) note(object *kube.Object) {
	var pod corev1.Pod
	if object.Into(&pod) == nil {
		p.pods[object.Name] = cause.PodOf(&pod)
	}
}
