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

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/contact"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/apply"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/restore"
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
	// HealthRules are for all Apps, and come after an App's own. Of several for one kind, the first counts.
	HealthRules []render.HealthRule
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
	remembered restore.Memory
	views      *live.Views

	// accounts has the clients that act as the Apps' own service accounts.
	accounts shared.Map[*kube.Client]
	engines  roster

	mu gosync.Mutex
	// witnesses are by the name of the source. Each is used only under that source's Lease.
	witnesses map[string]*state.Witness
}

// Connect checks that the cluster answers and has the expected name. It writes nothing.
func Connect(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	options.Origin = cmp.Or(options.Origin, "trimtab")
	options.StateNamespace = cmp.Or(options.StateNamespace, "trimtab-system")
	options.Concurrency = cmp.Or(options.Concurrency, 16)
	if err := errors.Join(naming.Check(options.Origin), naming.Check(cmp.Or(options.ClusterName, "default"))); err != nil {
		return nil, err
	}
	rules, err := live.CompileRules(options.HealthRules)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = apply.Warnings{}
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
		witnesses: map[string]*state.Witness{},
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
	c.views = &live.Views{Client: c.client, Origin: options.Origin, Rules: rules}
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

// Leases are those of the state namespace, by which daemons show that they run.
func (c *Cluster) Leases() coordinationclient.LeaseInterface { return c.leases }

// MarkFollowed shows readers that a daemon follows a source, or one App of it, until ctx ends. It waits behind no sync.
func (c *Cluster) MarkFollowed(ctx context.Context, source, app string) {
	contact.MarkFollowed(ctx, c.unhurried, source, app)
}

// Events are those of the state namespace.
func (c *Cluster) Events() corev1client.EventInterface { return c.events }

// clientFor returns the client that acts as a service account, if one is named, with no fallback. It uses
// trimtab's own identity only for the objects that confine the account to a namespace, if one is named.
func (c *Cluster) clientFor(account, confinedTo string) (*kube.Client, error) {
	if account == "" {
		return c.client, nil
	}
	namespace, name, ok := strings.Cut(account, "/")
	if !ok {
		return nil, fmt.Errorf("the service account %q is not NAMESPACE/NAME", account)
	}
	client, err := c.client.As("system:serviceaccount:" + namespace + ":" + name)
	if err != nil || confinedTo == "" {
		return client, err
	}
	return client.Except(c.client, func(ref kube.Ref) bool {
		return kinds.BuiltIn(ref.Kind.Group) && marker.Confines(ref.Kind.Kind, ref.Name) && cmp.Or(ref.Namespace, ref.Name) == confinedTo
	}), nil
}

// clientAs is clientFor for an App's own service account, which many passes ask for.
func (c *Cluster) clientAs(account string) (client *kube.Client, err error) {
	if client = c.accounts.Get(account); client == nil {
		client, err = c.clientFor(account, "")
		c.accounts.Set(account, client)
	}
	return client, err
}

// Ping checks that the cluster answers, and is still the one of this name. It
// waits behind no other request.
func (c *Cluster) Ping(ctx context.Context) error {
	_, err := c.unhurried.ClusterName(ctx, c.Name())
	return err
}

// witness returns a source's own, which outlasts a change of its job and a lost election.
func (c *Cluster) witness(source string) *state.Witness {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.witnesses[source] == nil {
		c.witnesses[source] = c.unhurried.Witness(source)
	}
	return c.witnesses[source]
}
