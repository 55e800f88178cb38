package plan

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Shortage is a quota's refusal of a workload's pods. The server takes the workload itself, so only its health tells.
type Shortage struct {
	Quota string
	// Requested is what one pod needs of each resource that has run out.
	Requested corev1.ResourceList
}

var podRefusal = regexp.MustCompile(`pods "[^"]*" is forbidden: exceeded quota: (\S+), requested: (\S+), used: `)

// ShortageIn reads the message of a workload that is not healthy.
func ShortageIn(message string) (_ Shortage, found bool) {
	match := podRefusal.FindStringSubmatch(message)
	if match == nil {
		return Shortage{}, false
	}
	shortage := Shortage{Quota: match[1], Requested: corev1.ResourceList{}}
	for item := range strings.SplitSeq(match[2], ",") {
		name, amount, _ := strings.Cut(item, "=")
		shortage.Requested[corev1.ResourceName(name)], _ = resource.ParseQuantity(amount) // the server has printed it
	}
	return shortage, true
}

// IsOver reports whether the quota has room for a pod by now.
func (s Shortage) IsOver(quota corev1.ResourceQuota) bool {
	for name, needed := range s.Requested {
		total := needed.DeepCopy()
		total.Add(quota.Status.Used[name])
		if limit, isLimited := quota.Spec.Hard[name]; isLimited && total.Cmp(limit) > 0 {
			return false
		}
	}
	return true
}

// IsQuota reports whether an object in the workload's namespace is the quota itself.
func (s Shortage) IsQuota(key inventory.Key) bool {
	return key.GroupKind() == kinds.Quota.GroupKind && key.Name == s.Quota
}

// MayHavePods reports whether an object is of a kind for which HasPods is worth asking.
func MayHavePods(key inventory.Key) bool {
	isCore := key.Group == "" && (key.Kind == "Pod" || key.Kind == "ReplicationController")
	return isCore || key.Group == "apps" || key.Group == "batch" || !kinds.BuiltIn(key.Group)
}

// HasPods reports whether an object's status shows pods that count against a quota.
func HasPods(object *unstructured.Unstructured) bool {
	status, _ := object.Object["status"].(map[string]any)
	if object.GroupVersionKind().GroupKind() == kinds.Pod.GroupKind {
		return status["phase"] != "Succeeded" && status["phase"] != "Failed"
	}
	for _, field := range []string{"replicas", "currentNumberScheduled", "active"} {
		count, _ := status[field].(int64)
		if jobs, _ := status[field].([]any); count > 0 || len(jobs) > 0 {
			return true
		}
	}
	return false
}
