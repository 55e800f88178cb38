package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Growth has what the pods of some steps' workloads would take of a quota, beyond what they do now.
type Growth map[*Step]corev1.ResourceList

// Add notes a step, if it is that of a workload. before is nil for a new one.
func (g Growth) Add(s *Step, before, after map[string]any) {
	if s.Key.Group != "apps" && (s.Key.Group != "batch" || s.Key.Kind != "Job") {
		return
	}
	g[s] = corev1.ResourceList{}
	addPods(g[s], after, 1)
	addPods(g[s], before, -1)
}

// addPods adds, or with the sign -1 subtracts, the least that a workload's pods take. A Job or DaemonSet has at least one.
func addPods(total corev1.ResourceList, workload map[string]any, sign int64) {
	var pod corev1.PodSpec
	spec, found, _ := unstructured.NestedMap(workload, "spec", "template", "spec")
	if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &pod) != nil {
		return
	}
	count, found, _ := unstructured.NestedInt64(workload, "spec", "replicas")
	if !found {
		count = 1
	}
	add := func(amount resource.Quantity, names ...corev1.ResourceName) {
		amount = amount.DeepCopy()
		amount.Mul(sign * count)
		for _, name := range names {
			addTo(total, name, amount)
		}
	}
	add(resource.MustParse("1"), "pods", "count/pods")
	for _, container := range pod.Containers {
		for name, amount := range container.Resources.Requests {
			add(amount, name, "requests."+name)
		}
		for name, amount := range container.Resources.Limits {
			add(amount, "limits."+name)
			if _, isRequested := container.Resources.Requests[name]; !isRequested {
				add(amount, name, "requests."+name)
			}
		}
	}
}

func addTo(total corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) {
	sum := total[name].DeepCopy()
	sum.Add(amount)
	total[name] = sum
}

// Exceeds reports whether a quota would refuse a step's pods, given those of its own wave and the earlier ones.
func (g Growth) Exceeds(s *Step, quota corev1.ResourceQuota) bool {
	if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
		return false // it may not count them
	}
	needed := corev1.ResourceList{}
	for other, amounts := range g {
		// Another Job's pods end.
		if other.Key.Namespace != s.Key.Namespace || isLater(other, s) || other != s && other.Key.Kind == "Job" {
			continue
		}
		for name, amount := range amounts {
			if own := g[s][name]; own.Sign() > 0 {
				addTo(needed, name, amount)
			}
		}
	}
	return !Shortage{Requested: needed}.IsOver(quota)
}

func isLater(s, than *Step) bool {
	return !s.Order().SameWave(than.Order()) && s.Order().Compare(than.Order()) > 0
}

// WaitsFor reports whether the pruning of an obstacle would wait until the object of one of the steps is healthy.
func (o Obstacle) WaitsFor(a *work.App, s *Step, steps Steps) bool {
	if o.App == a.Name {
		return !s.Object.Unawaited && steps.Any(func(other *Step) bool {
			return other.Verb.Changes() && (isLater(other, s) || slices.Contains(other.Object.DependsOn, s.Key))
		})
	}
	if a.Desired.Apps[o.App] == nil {
		return false
	}
	needs, _ := a.Desired.Needs(o.App) // that App fails for it
	return slices.ContainsFunc(needs, func(d render.Dependency) bool { return d.App == a.Name })
}
