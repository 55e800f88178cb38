package apply

import (
	"context"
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
	// Assess gives the App's health as it is now.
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
		s := unready[i]
		s.Obstacles = cr.obstacles(ctx, s, shortage)
		if s.Obstacles != nil {
			s.Fault = &fault.Fault{Class: fault.Awaited, Obstructed: true, Text: s.Describe(problem.Message + "; " + s.Obstacles.Explain(a.Name))}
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
	search := obstacleSearch{checker: cr.Checker, step: s}
	return list.Filter(plan.Candidates(a, s), func(o plan.Obstacle) bool {
		if o.Stays || o.Key.Namespace != s.Key.Namespace || !shortage.IsQuota(o.Key) && !plan.MayHavePods(o.Key) || cr.isBeingPruned(o) {
			return false
		}
		rival := search.read(ctx, o)
		return rival != nil && rival.DeletionTimestamp == nil && (shortage.IsQuota(o.Key) || plan.HasPods(rival.Content()))
	})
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
