package plan

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

func TestAQuotaIsExceededByWhatTheWorkloadsOfAWaveAddTogether(t *testing.T) {
	// Each pod requests what it is limited to.
	workload := func(replicas int64) map[string]any {
		container := map[string]any{"resources": map[string]any{"limits": map[string]any{"cpu": "500m"}}}
		return map[string]any{"spec": map[string]any{"replicas": replicas, "template": map[string]any{"spec": map[string]any{"containers": []any{container}}}}}
	}
	step := func() *Step {
		return &Step{Key: inventory.Key{Group: "apps", Kind: "Deployment"}, Object: &desired.Object{}}
	}
	quota := corev1.ResourceQuota{
		Spec:   corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"requests.cpu": resource.MustParse("2")}},
		Status: corev1.ResourceQuotaStatus{Used: corev1.ResourceList{"requests.cpu": resource.MustParse("1")}},
	}
	for _, c := range []struct {
		own, other int64
		want       bool
	}{{2, 1, false}, {3, 1, true}, {3, 0, false}, {2, 2, true}, {0, 9, false}} {
		s, growth := step(), Growth{}
		growth.Add(s, nil, workload(c.own))
		growth.Add(step(), workload(1), workload(c.other))
		if got := growth.Exceeds(s, quota); got != c.want {
			t.Errorf("with %d new pods, and another workload scaled from 1 to %d, whether it is exceeded is %t", c.own, c.other, got)
		}
	}
}
