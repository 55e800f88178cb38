package sandbox

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
)

const nodeName = realnode.Name

// node stands in for a kubelet. It never binds a pod
// to itself, so that a deleted pod goes at once.
type node struct {
	client *corev1client.CoreV1Client
	// started holds when each pod with a delay was first seen. A pod's own times are whole seconds.
	started map[types.UID]time.Time
}

func startNode(ctx context.Context, config *rest.Config) (stop func(), err error) {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	_, err = client.Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName, Labels: map[string]string{
			corev1.LabelOSStable: "linux", corev1.LabelHostname: nodeName,
		}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}

	n := node{client, map[types.UID]time.Time{}}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { follow(ctx, client.RESTClient(), "pods", &corev1.Pod{}, n.runPod) })
	running.Go(func() { provisioner{client, simulatedVolume}.run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}, nil
}

// follow calls handle for each object when it changes, and again every second,
// which retries whatever failed.
func follow[T runtime.Object](ctx context.Context, client rest.Interface, resource string, kind T, handle func(context.Context, T) error) {
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    kind,
		ResyncPeriod:  time.Second,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { _ = handle(ctx, object.(T)) },
			UpdateFunc: func(_, object any) { _ = handle(ctx, object.(T)) },
		},
	})
	controller.RunWithContext(ctx)
}

func (n node) runPod(ctx context.Context, pod *corev1.Pod) error {
	pods := n.client.Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil && pod.Spec.NodeName != "" {
		return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
	}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	next := pod.DeepCopy()
	simulate(next, n.starting(ctx, pod))
	if equality.Semantic.DeepEqual(pod.Status, next.Status) {
		return nil
	}
	_, err := pods.UpdateStatus(ctx, next, metav1.UpdateOptions{})
	return err
}

// starting reports whether a pod's delay has yet to pass, and has it looked at again when it has.
func (n node) starting(ctx context.Context, pod *corev1.Pod) bool {
	delay, err := time.ParseDuration(pod.Annotations[DelayAnnotation])
	if err != nil || pod.Status.Phase == corev1.PodRunning {
		delete(n.started, pod.UID)
		return false
	}
	if n.started[pod.UID].IsZero() {
		n.started[pod.UID] = time.Now()
		time.AfterFunc(delay, func() {
			touch := []byte(`{"status": {"message": "started"}}`)
			_, _ = n.client.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, touch, metav1.PatchOptions{}, "status") // else the next resync does it
		})
	}
	return time.Since(n.started[pod.UID]) < delay
}
