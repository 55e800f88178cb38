// Package sync makes a cluster equal to a source: it plans, applies, prunes,
// and watches for drift. Apply, Diff, Run and Teardown share one engine.
package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
)

// concurrency bounds the requests under way to one cluster.
const concurrency = 16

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
}

// Cluster is one origin's connection to one cluster.
type Cluster struct {
	options Options
	client  *kube.Client
	store   *inventory.Store
	leases  coordinationclient.LeaseInterface
}

// Connect checks that the cluster answers and has the expected name. It writes nothing.
func Connect(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	options.Origin = cmp.Or(options.Origin, "trimtab")
	options.StateNamespace = cmp.Or(options.StateNamespace, "trimtab-system")
	if err := errors.Join(naming.Check(options.Origin), naming.Check(cmp.Or(options.ClusterName, "default"))); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = warnings{}
	// A renewal must never queue behind a sync.
	leases, err := coordinationclient.NewForConfig(kube.Bounded(config, concurrency))
	if err != nil {
		return nil, err
	}
	config = kube.Bounded(config, concurrency)
	c := &Cluster{options: options, leases: leases.Leases(options.StateNamespace)}
	if c.client, err = kube.New(config); err != nil {
		return nil, err
	}
	if c.store, err = inventory.NewStore(config, options.StateNamespace, options.Origin); err != nil {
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
