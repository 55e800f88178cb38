package health

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// selectedNode is set on a claim once the scheduler has placed a pod that uses it.
const selectedNode = "volume.kubernetes.io/selected-node"

func claim(u *unstructured.Unstructured) Result {
	switch field(u.Object, "status", "phase") {
	case "Bound":
		return Result{}
	case "Lost":
		return failing("its volume is lost")
	}
	if node := u.GetAnnotations()[selectedNode]; node != "" {
		return progressing("it is not Bound, and a pod on the node " + node + " waits for it")
	}
	return progressing("it is not Bound")
}

// UnplacedClass returns the storage class of a claim that has neither a volume nor a node yet, or
// else "". Its health depends on that class, and on the pods that use it: see [OfUnplacedClaim].
func UnplacedClass(claim *unstructured.Unstructured) string {
	annotations := claim.GetAnnotations()
	if text(field(claim.Object, "spec", "volumeName")) != "" || annotations[selectedNode] != "" {
		return ""
	}
	return cmp.Or(annotations["volume.beta.kubernetes.io/storage-class"], text(field(claim.Object, "spec", "storageClassName")))
}

// OfUnplacedClaim judges a claim whose class binds on first use. It names one of the pods that wait for it.
func OfUnplacedClaim(pods []string) Result {
	if len(pods) == 0 {
		return Result{}
	}
	return progressing("it is not Bound, and the pod " + slices.Min(pods) + " waits for it")
}

// BindsOnFirstUse reports whether a StorageClass leaves its claims unbound until a pod uses them.
func BindsOnFirstUse(class *unstructured.Unstructured) bool {
	return class.Object["volumeBindingMode"] == "WaitForFirstConsumer"
}

// ClaimsOf names the claims that a pod mounts.
func ClaimsOf(pod *unstructured.Unstructured) (names []string) {
	for _, volume := range mappings(pod.Object, "spec", "volumes") {
		if name := text(field(volume, "persistentVolumeClaim", "claimName")); name != "" {
			names = append(names, name)
		}
	}
	return names
}
