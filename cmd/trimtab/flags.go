package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/trimtab-dev/trimtab/internal/naming"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// globalFlags are those that every command takes.
type globalFlags struct {
	kubeconfig, context, namespace string
	options                        trimsync.Options
	logFormat                      string
	logLevel                       slog.Level
}

func (g *globalFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&g.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's own identity)")
	flags.StringVar(&g.context, "context", "", "kubeconfig context")
	flags.StringVarP(&g.namespace, "namespace", "n", "", "namespace for objects whose manifest and App name none (default: the context's)")
	flags.StringVar(&g.options.Origin, "origin", "trimtab", "name of this installation, which touches only its own objects")
	flags.StringVar(&g.options.StateNamespace, "state-namespace", "trimtab-system", "namespace of trimtab's records")
	flags.StringVar(&g.options.ClusterName, "cluster", "", `what this cluster is called (default: the name recorded in it, or "default")`)
	flags.StringVar(&g.logFormat, "log-format", "text", "text or json")
	flags.TextVar(&g.logLevel, "log-level", slog.LevelInfo, "`level`: debug, info, warn or error")
}

// setUp checks the flags and starts logging.
func (g *globalFlags) setUp() error {
	options := &slog.HandlerOptions{Level: g.logLevel}
	switch g.logFormat {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	default:
		return fmt.Errorf("--log-format is %q, but must be text or json", g.logFormat)
	}
	// client-go's log can quote response bodies, and its errors reach ours anyway.
	klog.SetLogger(logr.Discard())

	for flag, name := range map[string]string{"--origin": g.options.Origin, "--cluster": g.options.ClusterName} {
		if err := naming.Check(name); err != nil && name != "" {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	for flag, name := range map[string]string{"--namespace": g.namespace, "--state-namespace": g.options.StateNamespace} {
		if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("%s: %q is not a valid namespace name", flag, name)
		}
	}
	return nil
}

func (g *globalFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = g.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: g.context}
	overrides.Context.Namespace = g.namespace
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
}

// unreachable reports whether an error is of the network, not of the server.
func unreachable(err error) bool {
	_, ok := errors.AsType[*url.Error](err)
	return ok
}

func (g *globalFlags) connect(ctx context.Context) (*trimsync.Cluster, error) {
	config, err := g.clientConfig().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or start one with trimtab-sandbox")
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig: %w", err)
	}
	config.UserAgent = "trimtab/" + version
	cluster, err := trimsync.Connect(ctx, config, g.options)
	if unreachable(err) {
		return nil, fmt.Errorf("%w; check that it is running, and KUBECONFIG and --context", err)
	}
	return cluster, err
}
