package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/daemon"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/statedir"
)

type runFlags struct {
	source                                     sourceFlags
	interval                                   time.Duration
	listen, stateDir, statusBranch, statusRepo string
	leaderElect, observe                       bool
	shardIndex, shardCount                     int
}

func runCommand(g *globalFlags) *cobra.Command {
	f := runFlags{source: sourceFlags{global: g}}
	cmd := &cobra.Command{
		Use:   "run [SOURCE]",
		Short: "Keep clusters equal to their sources",
		Long: `Polls a git repository or an OCI artifact, or watches a directory. It applies
what changes, repairs drift as it happens, and commits each App's status to a
branch. A --config is reloaded when it changes, and on SIGHUP.`,
		Example: `  trimtab run https://git.example/org/platform.git --path clusters/eu
  trimtab run oci://registry.example/platform --ref ^1.2 --public-key cosign.pub
  trimtab run ./deploy
  trimtab run --config /etc/trimtab`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.interval <= 0 {
				return usageError("--interval must be above zero")
			}
			if f.statusBranch != "" && plumbing.NewBranchReferenceName(f.statusBranch).Validate() != nil {
				return usageError("--status-branch: %q is not a valid branch name", f.statusBranch)
			}
			ctx := cmd.Context()
			reload := make(chan os.Signal, 1)
			if g.config != "" {
				signal.Notify(reload, syscall.SIGHUP)
			} else if !signal.Ignored(syscall.SIGHUP) { // with nothing to reload, it means that the terminal has closed
				var stop context.CancelFunc
				ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
				defer stop()
			}
			err := daemon.Run(ctx, daemon.Options{
				Path: g.config, Reload: reload, App: f.source.app, Version: version, StateDir: f.defaultStateDir,
				Load: func(files config.Files) (setup.Setup, error) { return g.load(files, f.source.overlay, f.overlay) },
			})
			if ctx.Err() == nil {
				return err
			}
			slog.Info("stopped")
			return nil
		},
	}
	f.source.register(cmd)
	f.source.registerAdopt(cmd)
	f.registerOwn(cmd.Flags())
	return cmd
}

func (f *runFlags) registerOwn(flags *pflag.FlagSet) {
	flags.DurationVar(&f.interval, "interval", v1alpha1.DefaultInterval, "how often to poll a source")
	flags.StringVar(&f.listen, "listen", v1alpha1.DefaultAddress, `address of health checks, metrics and webhooks; "" turns them off`)
	flags.StringVar(&f.stateDir, "state-dir", "", "folder for what is fetched, and for this daemon's identity (default: one in the user's cache folder)")
	flags.StringVar(&f.statusBranch, "status-branch", v1alpha1.DefaultStatusBranch, `branch for status commits; "" turns them off`)
	flags.StringVar(&f.statusRepo, "status-repo", "", "git URL for status commits (default: the source, if it is git)")
	flags.BoolVar(&f.observe, "observe", false, "compare and report, and change no object")
	flags.BoolVar(&f.leaderElect, "leader-elect", false, "sync only while this replica is the elected leader of its shard")
	flags.IntVar(&f.shardIndex, "shard-index", 0, "which share of the sources this replica takes, from 0")
	flags.IntVar(&f.shardCount, "shard-count", 1, "how many shares the sources are divided into")
}

func (f *runFlags) overlay(c setup.Setup) error {
	g := f.source.global
	interval := &metav1.Duration{Duration: f.interval}
	ifGiven(g, "listen", &c.Config.Server.Address, &f.listen)
	ifGiven(g, "state-dir", &c.Config.StateDir, f.stateDir)
	ifGiven(g, "leader-elect", &c.Config.LeaderElection.Enabled, f.leaderElect)
	ifGiven(g, "shard-index", &c.Config.Shard.Index, f.shardIndex)
	ifGiven(g, "shard-count", &c.Config.Shard.Count, &f.shardCount)
	for i := range c.Config.Sources {
		s := &c.Config.Sources[i]
		ifGiven(g, "status-branch", &s.Status.Branch, &f.statusBranch)
		ifGiven(g, "status-repo", &s.Status.URL, asURL(f.statusRepo))
		ifGiven(g, "observe", &s.Observe, f.observe)
		switch {
		case s.Git != nil:
			ifGiven(g, "interval", &s.Git.Interval, interval)
		case s.OCI != nil:
			ifGiven(g, "interval", &s.OCI.Interval, interval)
		default:
			ifGiven(g, "interval", &s.Directory.Interval, interval)
		}
	}
	return nil
}

// defaultStateDir is one of its own for each daemon that could run beside another.
func (f *runFlags) defaultStateDir(c setup.Setup) string {
	name, what := "config", f.source.global.config
	if f.source.location != "" {
		name = "source"
		what = locationOf(c.Config.Sources[0]) + " " + c.Config.Sources[0].Path + " " + c.Config.Sources[0].Name
	} else {
		what, _ = filepath.Abs(what) // it has been read
	}
	return statedir.Default(name, what, serverOf(c, v1alpha1.Cluster{}), c.Config.StateNamespace, c.Config.Origin, fmt.Sprint(c.Only, c.Config.Shard.Index))
}

// asURL takes what has no scheme or host for the path of a repository.
func asURL(location string) string {
	if location == "" || strings.Contains(location, ":") {
		return location
	}
	absolute, _ := filepath.Abs(location) // opening it reports a lost working directory
	return "file://" + absolute
}

// serverOf tells one cluster from another of the same name.
func serverOf(c setup.Setup, to v1alpha1.Cluster) string {
	config, err := c.Loader(to).ClientConfig()
	if err != nil {
		return "" // connecting explains the error
	}
	return config.Host
}
