package sandbox

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// provisioner stands in for that of every storage class.
type provisioner struct {
	client *corev1client.CoreV1Client
	// makeVolume may be called again with the same name.
	makeVolume func(ctx context.Context, name string) (corev1.PersistentVolumeSource, error)
}

func simulatedVolume(_ context.Context, name string) (corev1.PersistentVolumeSource, error) {
	return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "sandbox.trimtab.dev", VolumeHandle: name}}, nil
}

func (p provisioner) run(ctx context.Context) {
	follow(ctx, p.client.RESTClient(), "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, p.provision)
}

// provision gives an unbound claim a volume, which the controller manager binds.
func (p provisioner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil || claim.Annotations[StateAnnotation] == statePending {
		return nil
	}
	source, err := p.makeVolume(ctx, string(claim.UID))
	if err != nil {
		return err
	}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:               claim.Spec.Resources.Requests,
			AccessModes:            claim.Spec.AccessModes,
			VolumeMode:             claim.Spec.VolumeMode,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: source,
		},
	}
	if class := claim.Spec.StorageClassName; class != nil {
		volume.Spec.StorageClassName = *class
	}
	if _, err := p.client.PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}
