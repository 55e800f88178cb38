package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
)

// RealNode configures a kubelet and containerd.
type RealNode struct {
	// Images are the paths of archives to load.
	Images []string
	// HostPorts are those of the machine's loopback that pods may reach.
	HostPorts []int
}

// Check says what is wrong with the options, or what the machine lacks for them, and starts nothing.
func (o Options) Check(ctx context.Context) error {
	if o.RealNode == nil {
		return nil
	}
	if o.NoControllers {
		return errors.New("a real node cannot run without the controllers")
	}
	for _, port := range o.RealNode.HostPorts {
		if port < 1 || port > 65535 {
			return fmt.Errorf("the host port %d is not between 1 and 65535", port)
		}
	}
	for _, archive := range o.RealNode.Images {
		if _, err := os.Stat(archive); err != nil {
			return fmt.Errorf("reading images: %w", err)
		}
	}
	return realnode.Check(ctx)
}

// Node returns the real node, or nil if it is simulated.
func (s *Sandbox) Node() *realnode.Node { return s.realNode }

// Wait returns when ctx ends, or with the reason when a real node does.
func (s *Sandbox) Wait(ctx context.Context) error {
	var ended <-chan struct{}
	if s.realNode != nil {
		ended = s.realNode.Done()
	}
	select {
	case <-ctx.Done():
		return nil
	case <-ended:
		return s.realNode.Err()
	}
}

func (s *Sandbox) startRealNode(ctx context.Context) (err error) {
	s.scheduler, err = s.launch(ctx, "kube-scheduler", []string{"--kubeconfig=" + s.Kubeconfig(), "--secure-port=0", "--leader-elect=false"})
	if err != nil {
		return err
	}
	s.realNode, err = realnode.Start(ctx, realnode.Options{Dir: s.options.Dir, APIPort: s.port, CA: s.admin.CAData, Cert: s.admin.CertData, Key: s.admin.KeyData})
	if err != nil {
		return err
	}
	for _, archive := range s.options.RealNode.Images {
		if err := s.loadImages(ctx, archive); err != nil {
			return fmt.Errorf("loading %s, which must be an uncompressed archive of images: %w", archive, err)
		}
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(s.options.RealNode.HostPorts))) {
		if err := s.realNode.Expose(ctx, port); err != nil {
			return fmt.Errorf("exposing the host port %d: %w", port, err)
		}
	}
	client, err := corev1client.NewForConfig(s.admin)
	if err != nil {
		return err
	}
	provisioning, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { provisioner{client, s.realVolume}.run(provisioning) })
	s.stopNode = func() {
		cancel()
		running.Wait()
	}
	return s.awaitKubelet(ctx, client)
}

func (s *Sandbox) loadImages(ctx context.Context, archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.realNode.LoadImages(ctx, file)
}

func (s *Sandbox) realVolume(ctx context.Context, name string) (corev1.PersistentVolumeSource, error) {
	path, err := s.realNode.MakeVolume(ctx, name)
	return corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}, err
}

func (s *Sandbox) awaitKubelet(ctx context.Context, client *corev1client.CoreV1Client) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-s.realNode.Done():
			return false, s.realNode.Err()
		default:
		}
		node, err := client.Nodes().Get(ctx, nodeName, metav1.GetOptions{})
		return err == nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}), nil
	})
	if err != nil {
		return fmt.Errorf("starting the kubelet: %w; see %s", err, s.path("kubelet.log"))
	}
	return nil
}
