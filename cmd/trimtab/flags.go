package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	"github.com/trimtab-dev/trimtab/internal/catalog/principal"
	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// globalFlags are those that every command takes.
type globalFlags struct {
	config, kubeconfig, context, namespace string
	origin, stateNamespace, cluster        string
	logFormat                              string
	logLevel                               slog.Level
	// who runs the command.
	who principal.Principal
	// given holds all the flags of the command that runs.
	given *pflag.FlagSet
}

func (g *globalFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&g.config, "config", "", "Configuration file, or a folder of them; flags win over it")
	flags.StringVar(&g.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's own identity)")
	flags.StringVar(&g.context, "context", "", "kubeconfig context")
	flags.StringVarP(&g.namespace, "namespace", "n", "", "namespace for objects whose manifest and App name none (default: the context's)")
	flags.StringVar(&g.origin, "origin", v1alpha1.DefaultOrigin, "name of this installation, which touches only its own objects")
	flags.StringVar(&g.stateNamespace, "state-namespace", v1alpha1.DefaultStateNamespace, "namespace of trimtab's records")
	flags.StringVar(&g.cluster, "cluster", "", `what this cluster is called, or with --config the one to work on (default: the name recorded in it, or "default")`)
	flags.StringVar(&g.logFormat, "log-format", "text", "text or json")
	flags.TextVar(&g.logLevel, "log-level", slog.LevelInfo, "`level`: debug, info, warn or error")
}

// setUp checks the flags and starts logging.
func (g *globalFlags) setUp(cmd *cobra.Command) error {
	g.who = principal.CommandLine()
	g.given = cmd.Flags()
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

	for flag, name := range map[string]string{"--origin": g.origin, "--cluster": g.cluster} {
		if err := naming.Check(name); err != nil && name != "" {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	for flag, name := range map[string]string{"--namespace": g.namespace, "--state-namespace": g.stateNamespace} {
		if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
			return fmt.Errorf("%s: %q is not a valid namespace name", flag, name)
		}
	}
	return nil
}

// ifGiven lets a flag that was set win over the Configuration.
func ifGiven[T any](g *globalFlags, flag string, field *T, value T) {
	if g.given.Changed(flag) {
		*field = value
	}
}

// overlay is what a command's own flags change in the Configuration.
type overlay func(setup.Setup) error

// setup reads the Configuration, which without --config is all flags and defaults.
func (g *globalFlags) setup(own ...overlay) (setup.Setup, error) {
	var files config.Files
	if g.config != "" {
		var err error
		files, err = config.Read(g.config)
		if err != nil {
			return setup.Setup{}, fmt.Errorf("--config: %w", err)
		}
	}
	return g.load(files, own...)
}

func (g *globalFlags) load(files config.Files, own ...overlay) (s setup.Setup, err error) {
	s = setup.Setup{Kubeconfig: g.kubeconfig, Context: g.context, Only: g.cluster, UserAgent: "trimtab/" + version}
	s.Config, err = files.Load(func(c *v1alpha1.Configuration) error {
		ifGiven(g, "origin", &c.Origin, g.origin)
		ifGiven(g, "state-namespace", &c.StateNamespace, g.stateNamespace)
		if len(c.Clusters) == 0 {
			c.Clusters = []v1alpha1.Cluster{{}}
		}
		c.Clusters[0].Name = cmp.Or(c.Clusters[0].Name, g.cluster)
		s.Config = c
		if len(s.Destinations(nil)) == 0 {
			return usageError("--cluster: the Configuration has no cluster %s; trimtab config print lists them", g.cluster)
		}
		for _, source := range c.Sources {
			s.Configured = append(s.Configured, source.Name)
		}
		for _, change := range own {
			if err := change(s); err != nil {
				return err
			}
		}
		for i := range c.Sources {
			ifGiven(g, "namespace", &c.Sources[i].Namespace, g.namespace)
		}
		return nil
	})
	return s, err
}

// progress is a one-shot command's: plain lines, unless JSON was asked for.
func (g *globalFlags) progress(at place) func(event.Event) {
	screen := terminal.On(os.Stderr)
	return func(e event.Event) {
		if g.logFormat == "json" {
			terminal.Log(e, at.source, at.cluster)
		} else if terminal.Level(e) >= g.logLevel {
			e.App = at.name(e.App)
			screen.Event(e)
		}
	}
}

// timeoutFlag bounds a one-shot command.
type timeoutFlag struct{ limit time.Duration }

func (t *timeoutFlag) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&t.limit, "timeout", 10*time.Minute, "give up after this long; 0 never does")
}

func (t *timeoutFlag) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, t.limit, fmt.Errorf("gave up after the --timeout of %s; running it again goes on from here", t.limit))
}

// takes is cobra.ExactArgs with an error that shows what they are.
func takes(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("that is %s, but the usage is: trimtab %s", wording.Count(len(args), "argument"), cmd.Use)
		}
		return nil
	}
}
