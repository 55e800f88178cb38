// Package sync makes a cluster equal to a source: it plans, applies, prunes,
// and watches for drift. Apply, Diff, Run and Teardown share one engine.
package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	gosync "sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/marker"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube"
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
}

// Cluster is one origin's connection to one cluster.
type Cluster struct {
	options Options
	config  *rest.Config
	// client has trimtab's own identity.
	client *kube.Client
	store  *inventory.Store
	// unhurried and leases queue behind no sync.
	unhurried *inventory.Store
	leases    coordinationclient.LeaseInterface
	events    corev1client.EventInterface

	mu gosync.Mutex
	// view is shared by the engines that are running, and nil while none is.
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
	unhurried.QPS, unhurried.RateLimiter = 0, nil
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
	c := &Cluster{options: options, config: config, events: core.Events(options.StateNamespace), leases: leases.Leases(options.StateNamespace)}
	if c.client, err = kube.New(config); err != nil {
		return nil, err
	}
	if c.store, err = inventory.NewStore(config, options.StateNamespace, options.Origin); err != nil {
		return nil, err
	}
	if c.unhurried, err = inventory.NewStore(unhurried, options.StateNamespace, options.Origin); err != nil {
		return nil, err
	}
	if c.options.ClusterName, err = c.store.ClusterName(ctx, options.ClusterName); err != nil {
		return nil, fmt.Errorf("cluster %s: %w", config.Host, err)
	}
	return c, nil
}

// Name is what the cluster is called.
func (c *Cluster) Name() string { return c.options.ClusterName }

// Inventory returns the origin's records in the cluster.
func (c *Cluster) Inventory() *inventory.Store { return c.store }

// Origin is the name of the installation.
func (c *Cluster) Origin() string { return c.options.Origin }

// clientFor returns the client for a job's objects, with no fallback.
func (c *Cluster) clientFor(job Job) (*kube.Client, error) {
	if job.ServiceAccount == "" {
		return c.client, nil
	}
	namespace, name, ok := strings.Cut(job.ServiceAccount, "/")
	if !ok {
		return nil, fmt.Errorf("the service account %q is not NAMESPACE/NAME", job.ServiceAccount)
	}
	client, err := c.client.As(c.config, "system:serviceaccount:"+namespace+":"+name)
	if err != nil || job.confinedTo == "" {
		return client, err
	}
	return client.Except(c.client, func(ref kube.Ref) bool {
		return kube.BuiltIn(ref.Kind.Group) && marker.Confines(ref.Kind.Kind, ref.Name) && cmp.Or(ref.Namespace, ref.Name) == job.confinedTo
	}), nil
}

// User returns the name by which the cluster knows the caller.
func (c *Cluster) User(ctx context.Context) (string, error) {
	client, err := authenticationclient.NewForConfig(c.config)
	if err != nil {
		return "", err
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("asking the cluster who you are: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

// Ping checks that the cluster answers, and is still the one of this name. It
// waits behind no other request.
func (c *Cluster) Ping(ctx context.Context) error {
	_, err := c.unhurried.ClusterName(ctx, c.Name())
	return err
}

// Resource returns a kind's plural, and whether its objects lie in namespaces.
// The plural is empty if the cluster does not serve the kind.
func (c *Cluster) Resource(ctx context.Context, gvk schema.GroupVersionKind) (plural string, namespaced bool, err error) {
	kind, err := c.client.Kind(ctx, gvk, time.Now().Add(-10*time.Second))
	if errors.Is(err, kube.ErrNoKind) {
		err = nil
	}
	return kind.Resource, kind.Namespaced, err
}

// Objects returns the origin's objects of a kind that match a label selector, in
// one namespace or with "" in all. Unless whole is set, they have only their
// metadata. A kind that is not served has none.
func (c *Cluster) Objects(ctx context.Context, of schema.GroupKind, namespace, selector string, whole bool) (all []*unstructured.Unstructured, err error) {
	kind, err := c.client.Kind(ctx, of.WithVersion(""), time.Now().Add(-10*time.Second))
	if errors.Is(err, kube.ErrNoKind) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	selector = strings.TrimSuffix(marker.OriginLabel+"="+c.Origin()+","+selector, ",")
	objects, _, err := c.client.List(ctx, kube.Query{Kind: kind, Namespace: namespace, Labels: selector, Full: whole})
	for _, object := range objects {
		all = append(all, object.Content())
	}
	return all, err
}
