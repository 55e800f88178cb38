package apply

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/status"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// quotaPoll is how often a full quota is read again while an App waits for it. No watch has it.
const quotaPoll = 5 * time.Second

// Crowding finds the obstacles of workloads that have been applied, and whose pods a quota refuses.
type Crowding struct {
	App     *work.App
	Checker *Checker
	Reader  *live.Reader
	Fence   Fence
	// Assess gives the App's health. The pass's status has the same problems.
	Assess func(context.Context) status.Assessment
}

// find gives each such step its obstacles and a fault, and returns those faults.
func (cr Crowding) find(ctx context.Context, steps plan.Steps) *fault.Fault {
	a := cr.App
	unready := steps.Where(mayLackPods)
	if len(unready) == 0 || a.Progress.Blocked != nil || a.Progress.Waiting.Hopeless {
		return nil
	}
	if output, _ := a.Draft.Record.Output(a.Target.Digest); a.Progress.Applied && output.Healthy {
		return nil // no change is waiting for them
	}
	for _, problem := range cr.Assess(ctx).Problems {
		i := slices.IndexFunc(unready, func(s *plan.Step) bool { return s.Key == problem.Key })
		shortage, isShort := plan.ShortageIn(problem.Message)
		if i < 0 || !isShort {
			continue
		}
		if found := cr.obstacles(ctx, unready[i], shortage); found != nil {
			cr.obstruct(unready[i], found, problem.Message)
			a.Progress.Waiting = work.Wait{}
		}
	}
	return unready.Fault()
}

// mayLackPods is true for an unhealthy workload, whose refusals may be in its Events, and for any object that tells of one.
func mayLackPods(s *plan.Step) bool {
	if !s.Done() || !s.Exists() {
		return false
	}
	_, tells := plan.ShortageIn(s.Live.Health.Message)
	return tells || s.Live.Pods != "" && s.Live.Health.State != health.Healthy
}

// obstacles returns what fills the quota, has left the source, and will not go by itself.
func (cr Crowding) obstacles(ctx context.Context, s *plan.Step, shortage plan.Shortage) plan.Obstacles {
	a := cr.App
	var quota corev1.ResourceQuota
	object, err := cr.Checker.Client.Get(ctx, kube.Ref{Kind: kinds.Quota, Namespace: s.Key.Namespace, Name: shortage.Quota})
	if object != nil {
		err = object.Into(&quota)
	}
	if err == nil && shortage.IsOver(quota) {
		cr.nudge(ctx, s, quota.ResourceVersion)
		return nil
	}
	if err == nil && time.Since(a.Draft.Record.Progress.Waiting) < a.Timeout() {
		a.Next.Within(quotaPoll)
	}
	return cr.fillers(ctx, s, shortage, plan.Candidates(a, s))
}

// fillers returns those of some candidates that are a quota, or have pods in it.
func (cr Crowding) fillers(ctx context.Context, s *plan.Step, shortage plan.Shortage, candidates plan.Obstacles) plan.Obstacles {
	search := obstacleSearch{checker: cr.Checker, step: s}
	return list.Filter(candidates, func(o plan.Obstacle) bool {
		if o.Stays || o.Key.Namespace != s.Key.Namespace || !shortage.IsQuota(o.Key) && !plan.MayHavePods(o.Key) || cr.isBeingPruned(o) {
			return false
		}
		rival := search.read(ctx, o)
		return rival != nil && rival.DeletionTimestamp == nil && (shortage.IsQuota(o.Key) || plan.HasPods(rival.Content()))
	})
}

// Foresee is find for a dry run. It goes by the quotas' status and the pod templates, since no server is asked for the pods.
func (cr Crowding) Foresee(ctx context.Context, steps plan.Steps, growth plan.Growth) {
	a := cr.App
	// A workload that has been applied adds nothing any more, but the App's status has what its controller was told.
	told, _ := plan.ShortageIn(a.Draft.Record.Status.Message)
	isRefused := func(s *plan.Step) bool { return told.Quota != "" && s.Verb == plan.None && mayLackPods(s) }
	for _, s := range steps.Where(func(s *plan.Step) bool { return growth[s] != nil || isRefused(s) }) {
		waiting := list.Filter(plan.Candidates(a, s), func(o plan.Obstacle) bool { return !o.Stays && o.WaitsFor(a, s, steps) })
		if len(waiting) == 0 {
			continue
		}
		for _, quota := range cr.quotas(ctx, s.Key.Namespace) {
			isStillShort := isRefused(s) && quota.Name == told.Quota && !told.IsOver(quota)
			if !isStillShort && (growth[s] == nil || !growth.Exceeds(s, quota)) {
				continue
			}
			if found := cr.fillers(ctx, s, plan.Shortage{Quota: quota.Name}, waiting); len(found) > 0 && !found.AreApproved(a) {
				cr.obstruct(s, found, "its pods would exceed the quota "+quota.Name)
			}
		}
	}
}

// quotas returns those of a namespace that can be read, with the limits that the source gives them.
func (cr Crowding) quotas(ctx context.Context, namespace string) (quotas []corev1.ResourceQuota) {
	objects, _, _ := cr.Checker.Client.List(ctx, kube.Query{Kind: kinds.Quota, Namespace: namespace, Full: true})
	for _, object := range objects {
		var quota, declared corev1.ResourceQuota
		if object.Into(&quota) != nil {
			continue
		}
		next := plan.Next(cr.App, marker.OwnerOf(object).App, inventory.Key{Kind: kinds.Quota.Kind, Namespace: namespace, Name: object.Name})
		if next != nil && json.Unmarshal(next.Manifest.JSON, &declared) == nil {
			quota.Spec = declared.Spec
		}
		quotas = append(quotas, quota)
	}
	return quotas
}

func (cr Crowding) obstruct(s *plan.Step, obstacles plan.Obstacles, refusal string) {
	s.Obstacles = obstacles
	s.Fault = &fault.Fault{Class: fault.Awaited, Obstructed: true, Text: s.Describe(refusal + "; " + obstacles.Explain(cr.App.Name))}
}

func (cr Crowding) isBeingPruned(o plan.Obstacle) bool {
	hold := cr.App.Draft.Entry(o.Key).Hold
	return o.App == cr.App.Name && cr.App.Progress.Applied && (hold == inventory.Hold{} || hold.Approved)
}

// nudge has a workload's controller try again now, since its backoff grows to 1000 s. The
// annotation has the quota's version, so that it changes nothing until the quota does.
func (cr Crowding) nudge(ctx context.Context, s *plan.Step, quotaVersion string) {
	if s.Key.Group != "apps" || s.Live.Paused != "" || s.Live.Owner != cr.App.Owner() {
		return
	}
	patch := kube.MetadataPatch{ResourceVersion: s.Live.Version, Annotations: map[string]*string{marker.RetryAnnotation: &quotaVersion}}
	// If this fails, the controller still tries again in its own time.
	_ = cr.Fence.inTurn(ctx, cr.Reader.WatchOf(s), s.Key, func() error {
		_, err := cr.Checker.Client.Write().PatchMetadata(ctx, live.RefOf(s), patch)
		return err
	})
}
