package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	gosync "sync"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
)

// Options say which installation this is. A zero field means the default.
type Options struct {
	// Origin names the installation, which touches only its own objects. The
	// default is "trimtab".
	Origin string
	// StateNamespace holds the records. The default is "trimtab-system".
	StateNamespace string
	// ClusterName is what the cluster is called. The default is the name
	// recorded in it, or on first use "default".
	ClusterName string
	// Concurrency bounds the requests under way. The default is 16.
	Concurrency int
	// RequestCopies is a folder for copies of the suspensions, rollbacks and deploys that are asked for,
	// from which a sync learns what a restore of etcd has undone. The default is none.
	RequestCopies string
}

// Cluster is one origin's connection to one cluster.
type Cluster struct {
	options Options
	// client has trimtab's own identity.
	client *kube.Client
	store  *inventory.Store
	// state is the client under store.
	state *state.Client
	// unhurried and leases queue behind no sync.
	unhurried *state.Client
	leases    coordinationclient.LeaseInterface
	events    corev1client.EventInterface
	// remembered has the records of the engines that have ended.
	remembered remembered

	mu gosync.Mutex
	// witnesses are by the name of the source. Each is used only under that source's Lease.
	witnesses map[string]*state.Witness
	// engines are those that are running.
	engines map[*engine]bool
	// view is for the next engine to share, and nil if that needs a new one.
	view *view
}

// Connect checks that the cluster answers and has the expected name. It writes nothing.
func Connect(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	options.Origin = cmp.Or(options.Origin, "trimtab")
	options.StateNamespace = cmp.Or(options.StateNamespace, "trimtab-system")
	options.Concurrency = cmp.Or(options.Concurrency, 16)
	if err := errors.Join(naming.Check(options.Origin), naming.Check(cmp.Or(options.ClusterName, "default"))); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = warnings{}
	unhurried := rest.CopyConfig(config)
	unhurried.QPS = 0
	unhurried.RateLimiter = nil
	unhurried = kube.Bounded(unhurried, 16)
	leases, err := coordinationclient.NewForConfig(unhurried)
	if err != nil {
		return nil, err
	}
	config = kube.Bounded(config, options.Concurrency)
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		options: options, events: core.Events(options.StateNamespace), leases: leases.Leases(options.StateNamespace),
		witnesses: map[string]*state.Witness{}, engines: map[*engine]bool{},
	}
	c.client, err = kube.New(config)
	if err != nil {
		return nil, err
	}
	c.store, err = inventory.NewStore(config, options.StateNamespace, options.Origin)
	if err != nil {
		return nil, err
	}
	c.unhurried, err = state.New(unhurried, options.StateNamespace, options.Origin)
	if err != nil {
		return nil, err
	}
	c.state = c.store.State()
	c.state.Copies = state.Copies{Folder: options.RequestCopies, Server: config.Host}
	c.options.ClusterName, err = c.state.ClusterName(ctx, options.ClusterName)
	if err != nil {
		return nil, fmt.Errorf("cluster %s: %w", config.Host, err)
	}
	return c, nil
}

// Name is what the cluster is called.
func (c *Cluster) Name() string { return c.options.ClusterName }

// Inventory returns the origin's records in the cluster.
func (c *Cluster) Inventory() *inventory.Store { return c.store }

// Client has trimtab's own identity. It serves trimtab's own packages, and is no promise to other programs.
func (c *Cluster) Client() *kube.Client { return c.client }

// clientFor returns the client for a job's objects, with no fallback.
func (c *Cluster) clientFor(job Job) (*kube.Client, error) {
	if job.ServiceAccount == "" {
		return c.client, nil
	}
	namespace, name, ok := strings.Cut(job.ServiceAccount, "/")
	if !ok {
		return nil, fmt.Errorf("the service account %q is not NAMESPACE/NAME", job.ServiceAccount)
	}
	client, err := c.client.As("system:serviceaccount:" + namespace + ":" + name)
	if err != nil || job.confinedTo == "" {
		return client, err
	}
	return client.Except(c.client, func(ref kube.Ref) bool {
		return kinds.BuiltIn(ref.Kind.Group) && marker.Confines(ref.Kind.Kind, ref.Name) && cmp.Or(ref.Namespace, ref.Name) == job.confinedTo
	}), nil
}

// Ping checks that the cluster answers, and is still the one of this name. It
// waits behind no other request.
func (c *Cluster) Ping(ctx context.Context) error {
	_, err := c.unhurried.ClusterName(ctx, c.Name())
	return err
}
