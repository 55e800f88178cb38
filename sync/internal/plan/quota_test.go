package plan_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

func TestAShortageIsOverOnceTheQuotaHasRoomForAllThatAPodNeeds(t *testing.T) {
	const refusal = ` "web-0" is forbidden: exceeded quota: q, requested: pods=1,requests.cpu=500m, used: pods=2,requests.cpu=1, limited: pods=2,requests.cpu=1`
	if _, found := plan.ShortageIn("persistentvolumeclaims" + refusal); found {
		t.Error("the refusal of a claim counts as that of a pod")
	}
	shortage, _ := plan.ShortageIn("pods" + refusal)
	amounts := func(pods, cpu string) corev1.ResourceList {
		return corev1.ResourceList{"pods": resource.MustParse(pods), "requests.cpu": resource.MustParse(cpu)}
	}
	for used, want := range map[[2]string]bool{{"2", "0"}: false, {"1", "501m"}: false, {"1", "500m"}: true} {
		quota := corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: amounts("2", "1")}, Status: corev1.ResourceQuotaStatus{Used: amounts(used[0], used[1])}}
		if got := shortage.IsOver(quota); got != want {
			t.Errorf("with %v used, whether it is over is %t", used, got)
		}
	}
}
