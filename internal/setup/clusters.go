// Package setup turns a Configuration into connections, sources and jobs, alike
// for the daemon and for every other command.
package setup

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/statedir"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Setup is a Configuration with what only the command line can say.
type Setup struct {
	Config *v1alpha1.Configuration
	// Configured names all the sources of its files, of which a command may have left only one.
	Configured []string
	// Kubeconfig and Context select trimtab's own cluster. They are as kubectl's flags.
	Kubeconfig, Context string
	// Only, if set, is the one cluster to work on.
	Only      string
	UserAgent string
	// Connected, if set, returns the connection that the process keeps to a cluster, for Reach.
	Connected func(v1alpha1.Cluster) (*trimsync.Cluster, error)
}

// Destinations returns the clusters to work on, for a source or with nil for any.
func (s Setup) Destinations(source *v1alpha1.Source) []v1alpha1.Cluster {
	return slices.DeleteFunc(slices.Clone(s.Config.Clusters), func(c v1alpha1.Cluster) bool {
		return s.Only != "" && c.Name != s.Only || source != nil && barred(*source, c)
	})
}

func barred(source v1alpha1.Source, c v1alpha1.Cluster) bool {
	return source.Clusters != nil && !slices.Contains(source.Clusters, c.Name)
}

// Loader reads a cluster's kubeconfig file, which by default is trimtab's own.
func (s Setup) Loader(c v1alpha1.Cluster) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.Context}
	rules.ExplicitPath = c.Kubeconfig
	if c.Kubeconfig == "" {
		rules.ExplicitPath = s.Kubeconfig
		overrides.CurrentContext = cmp.Or(c.Context, s.Context)
	}
	// The deferred loader takes an empty file for the pod's own cluster.
	if c.Kubeconfig != "" || c.Context != "" {
		if loaded, err := rules.Load(); err == nil {
			return clientcmd.NewDefaultClientConfig(*loaded, overrides)
		}
	}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

// ErrNoCluster means that trimtab has no cluster of its own.
var ErrNoCluster = errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or start one with trimtab-sandbox")

// RESTConfig says how to reach a cluster. The zero Cluster is trimtab's own.
func (s Setup) RESTConfig(ctx context.Context, c v1alpha1.Cluster) (*rest.Config, error) {
	config, err := s.loadKubeconfig(ctx, c)
	if err != nil {
		return nil, err
	}
	config.UserAgent = s.UserAgent
	config.QPS = s.Config.ClientConnection.QPS
	config.Burst = s.Config.ClientConnection.Burst
	return config, nil
}

// loadKubeconfig reads a cluster's Secret or file. Its error names that, with a remedy where one is known.
func (s Setup) loadKubeconfig(ctx context.Context, c v1alpha1.Cluster) (*rest.Config, error) {
	what := strings.TrimSpace("the kubeconfig " + cmp.Or(c.Kubeconfig, c.KubeconfigSecret))
	if c.KubeconfigSecret != "" {
		config, err := s.fromSecret(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		return config, nil
	}
	config, err := s.Loader(c).ClientConfig()
	switch {
	case err == nil:
		return config, nil
	case clientcmd.IsEmptyConfig(err) && c.Kubeconfig == "":
		return nil, s.noCluster()
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; check the path", what, err)
	case strings.Contains(err.Error(), "context"):
		return nil, fmt.Errorf("%s: %w; kubectl config get-contexts lists them", what, err)
	}
	return nil, fmt.Errorf("%s: %w", what, err)
}

// noCluster returns ErrNoCluster, with its cause if that is the environment.
func (s Setup) noCluster() error {
	named := os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
	if named != "" && s.Kubeconfig == "" {
		return fmt.Errorf("KUBECONFIG names %s, which is missing or empty, so %w", named, ErrNoCluster)
	}
	return ErrNoCluster
}

// Connect checks that a cluster answers under its name.
func (s Setup) Connect(ctx context.Context, c v1alpha1.Cluster, config *rest.Config) (*trimsync.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	cluster, err := trimsync.Connect(ctx, config, trimsync.Options{
		Origin:         s.Config.Origin,
		StateNamespace: s.Config.StateNamespace,
		ClusterName:    c.Name,
		Concurrency:    *s.Config.Concurrency,
		RequestCopies:  statedir.Default("requests"),
		HealthRules:    s.healthRules(),
	})
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return nil, fmt.Errorf("%w; check that it is running, and the kubeconfig and its context", err)
	}
	return cluster, err
}

func (s Setup) healthRules() (rules []render.HealthRule) {
	for _, rule := range s.Config.HealthRules {
		rules = append(rules, render.HealthRule(rule))
	}
	return rules
}

// Reach is RESTConfig and then Connect.
func (s Setup) Reach(ctx context.Context, c v1alpha1.Cluster) (*trimsync.Cluster, error) {
	if s.Connected != nil {
		return s.Connected(c)
	}
	config, err := s.RESTConfig(ctx, c)
	if err != nil {
		return nil, err
	}
	return s.Connect(ctx, c, config)
}

// Patience is how long a cluster gets to show that it is there.
const Patience = 15 * time.Second

// Misconfigured tells an error that waiting will not mend from an outage.
func Misconfigured(err error) bool {
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, ofNetwork := errors.AsType[*url.Error](err)
	_, ofServer := errors.AsType[*apierrors.StatusError](err)
	return distrusted || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) ||
		!ofNetwork && !ofServer && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, context.DeadlineExceeded)
}
