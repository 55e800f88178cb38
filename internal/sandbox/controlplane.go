package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
	"github.com/trimtab-dev/trimtab/internal/sandbox/tools"
)

const startTimeout = 3 * time.Minute

func (s *Sandbox) startAPIServer(ctx context.Context) (err error) {
	args := []string{
		"--etcd-servers=http://" + s.etcd.Clients[0].Addr().String(),
		"--secure-port=" + strconv.Itoa(s.port),
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--enable-aggregator-routing",

		"--tls-cert-file=" + s.path("serving.crt"),
		"--tls-private-key-file=" + s.path("serving.key"),
		"--client-ca-file=" + s.path("ca.crt"),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://127.0.0.1",
		"--service-account-key-file=" + s.path("tokens.key"),
		"--service-account-signing-key-file=" + s.path("tokens.key"),
		"--allow-privileged",
		// No kubelet would lift the taint from the simulated node.
		"--disable-admission-plugins=TaintNodesByCondition",
	}
	args = append(args, s.networkFlags()...)
	if s.options.Audit {
		args = append(args, "--audit-policy-file="+s.path("audit-policy.yaml"),
			"--audit-log-path="+s.path(auditLog), "--audit-log-maxsize=100000")
	}
	s.apiserver, err = s.launch(ctx, "kube-apiserver", args, "/readyz", "/api/v1/namespaces/default")
	return err
}

func (s *Sandbox) startControllers(ctx context.Context) (err error) {
	controllers := "*,-node-lifecycle-controller"
	if s.options.RealNode == nil {
		// A webhook or APIService behind a Service then has no endpoint to dial.
		controllers += ",-endpoints-controller,-endpointslice-controller,-endpointslice-mirroring-controller"
	}
	args := []string{
		"--kubeconfig=" + s.Kubeconfig(),
		"--secure-port=0",
		"--leader-elect=false",
		"--controllers=" + controllers,
		"--service-account-private-key-file=" + s.path("tokens.key"),
		"--root-ca-file=" + s.path("ca.crt"),
		"--flex-volume-plugin-dir=" + s.path("flex-volumes"),
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}
	s.controllers, err = s.launch(ctx, "kube-controller-manager", args, "/api/v1/namespaces/default/serviceaccounts/default")
	return err
}

// egress has the API server reach kubelets, pods and webhooks through the real node's network, and so nothing beyond it.
const egress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- {name: cluster, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: ` + realnode.Socket + `}}}}
- {name: controlplane, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: ` + realnode.Socket + `}}}}
`

// networkFlags tell the API server where the cluster's addresses are.
func (s *Sandbox) networkFlags() []string {
	if s.options.RealNode == nil {
		// No address of the cluster is outside loopback.
		return []string{"--service-cluster-ip-range=127.96.0.0/16"}
	}
	return []string{
		"--service-cluster-ip-range=" + realnode.ServiceRange,
		"--egress-selector-config-file=" + s.path("egress.yaml"),
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate=" + s.path("admin.crt"),
		"--kubelet-client-key=" + s.path("admin.key"),
	}
}

// launch starts a program and waits until the API server answers each of the
// probes. It returns the child even with an error, for Close to stop.
func (s *Sandbox) launch(ctx context.Context, name string, args []string, probes ...string) (*proc.Child, error) {
	program, err := tools.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	client, err := corev1client.NewForConfig(s.admin)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(s.path(name+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(program, args...)
	cmd.Dir = s.options.Dir
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = []string{} // a proxy setting would send it off loopback
	child, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}

	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		select {
		case <-child.Done():
			return false, fmt.Errorf("it exited: %w", child.Wait())
		default:
		}
		for len(probes) > 0 && client.RESTClient().Get().AbsPath(probes[0]).MaxRetries(0).Do(ctx).Error() == nil {
			probes = probes[1:]
		}
		return len(probes) == 0, nil
	})
	if err != nil {
		return child, fmt.Errorf("starting %s: %w; see %s", name, err, log.Name())
	}
	return child, nil
}
