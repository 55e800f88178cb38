// Package sandbox runs a real Kubernetes control plane on loopback: an
// embedded etcd, kube-apiserver, kube-controller-manager and a node. Unless a
// real node is asked for, it is simulated, and no container runs.
package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/server/v3/embed"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trimtab-dev/trimtab/internal/concurrent/proc"
	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
)

// Options configure a Sandbox.
type Options struct {
	// Dir receives the keys, logs, kubeconfig and etcd's data.
	Dir string
	// NoControllers leaves out kube-controller-manager and the simulated node.
	NoControllers bool
	// Audit logs the requests of every user but the sandbox's own.
	Audit bool
	// RealNode, if set, takes the place of the simulated node.
	RealNode *RealNode
}

// Sandbox is a running control plane.
type Sandbox struct {
	options     Options
	authority   *authority
	port        int
	admin       *rest.Config
	etcd        *embed.Etcd
	apiserver   *proc.Child
	controllers *proc.Child
	stopNode    func()
	audit       audit
	// scheduler and realNode are there only with Options.RealNode.
	scheduler *proc.Child
	realNode  *realnode.Node
}

// adminUser is the identity of the controllers, the node and Kubeconfig.
const adminUser = "sandbox-admin"

// Start returns once the control plane answers. The caller must Close it.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	s := &Sandbox{options: options}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context) (err error) {
	if err := s.options.Check(ctx); err != nil {
		return err
	}
	// The programs run in that folder, and are given paths that include it.
	s.options.Dir, err = filepath.Abs(s.options.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return err
	}
	s.authority, err = newAuthority()
	if err != nil {
		return err
	}
	s.port, err = FreePort()
	if err != nil {
		return err
	}
	if err := s.writeFiles(); err != nil {
		return err
	}
	s.admin, err = clientcmd.BuildConfigFromFlags("", s.Kubeconfig())
	if err != nil {
		return err
	}
	s.admin.QPS = -1
	s.etcd, err = startEtcd(ctx, s.options.Dir)
	if err != nil {
		return fmt.Errorf("starting etcd: %w", err)
	}
	return s.startKubernetes(ctx)
}

// startKubernetes starts all that lies above etcd.
func (s *Sandbox) startKubernetes(ctx context.Context) (err error) {
	if err := s.startAPIServer(ctx); err != nil || s.options.NoControllers {
		return err
	}
	if err := s.startControllers(ctx); err != nil {
		return err
	}
	if s.options.RealNode != nil {
		return s.startRealNode(ctx)
	}
	s.stopNode, err = startNode(ctx, s.Config())
	return err
}

// Close stops everything that Start started. It leaves the files.
func (s *Sandbox) Close() {
	if s.stopNode != nil {
		s.stopNode()
	}
	if s.realNode != nil {
		s.realNode.Close()
	}
	for _, child := range []*proc.Child{s.scheduler, s.controllers, s.apiserver} {
		if child != nil {
			child.Kill()
		}
	}
	if s.etcd != nil {
		s.etcd.Close()
	}
	s.stopNode = nil
	s.realNode = nil
	s.scheduler = nil
	s.controllers = nil
	s.apiserver = nil
	s.etcd = nil
}

// RestartAPIServer kills kube-apiserver and starts it again at the same
// address, over the same data.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	s.apiserver.Kill()
	return s.startAPIServer(ctx)
}

// Config returns a client configuration with every right.
func (s *Sandbox) Config() *rest.Config { return rest.CopyConfig(s.admin) }

// Kubeconfig returns the path of a kubeconfig with every right.
func (s *Sandbox) Kubeconfig() string { return s.path("kubeconfig") }

// WriteKubeconfig writes a kubeconfig that signs in as user. The group
// system:masters grants every right.
func (s *Sandbox) WriteKubeconfig(path, user string, groups ...string) error {
	pair, err := s.authority.issue(user, groups)
	if err != nil {
		return err
	}
	const name = "trimtab-sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:                   fmt.Sprintf("https://127.0.0.1:%d", s.port),
			CertificateAuthorityData: s.authority.certPEM,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: pair.cert, ClientKeyData: pair.key}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}

func (s *Sandbox) writeFiles() error {
	serving, err := s.authority.issue("kube-apiserver", nil, net.ParseIP(realnode.APIAddress))
	if err != nil {
		return err
	}
	tokens, err := s.authority.issue("service-accounts", nil)
	if err != nil {
		return err
	}
	admin, err := s.authority.issue(adminUser, []string{"system:masters"})
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		"ca.crt": s.authority.certPEM, "serving.crt": serving.cert, "serving.key": serving.key,
		"tokens.key": tokens.key, "audit-policy.yaml": []byte(auditPolicy),
		"admin.crt": admin.cert, "admin.key": admin.key, "egress.yaml": []byte(egress),
	} {
		if err := os.WriteFile(s.path(name), content, 0o600); err != nil {
			return err
		}
	}
	return s.WriteKubeconfig(s.Kubeconfig(), adminUser, "system:masters")
}

func (s *Sandbox) path(name string) string { return filepath.Join(s.options.Dir, name) }
