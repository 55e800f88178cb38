package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/gitrepo"
	"github.com/trimtab-dev/trimtab/internal/report"
	"github.com/trimtab-dev/trimtab/internal/statedir"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

type runFlags struct {
	sourceFlags
	stateDir, statusBranch, statusRepo string
}

func runCommand(g *globalFlags) *cobra.Command {
	f := runFlags{sourceFlags: sourceFlags{daemon: true}}
	cmd := &cobra.Command{
		Use:   "run SOURCE",
		Short: "Keep the cluster equal to a source",
		Long: `Polls a git repository or watches a directory, applies what changes, repairs
drift as it happens, and commits each App's status to a branch.`,
		Example: `  trimtab run https://git.example/org/platform.git --path clusters/eu
  trimtab run ./deploy`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.options.Interval <= 0 {
				return usageError("--interval must be above zero")
			}
			if f.statusBranch != "" && plumbing.NewBranchReferenceName(f.statusBranch).Validate() != nil {
				return usageError("--status-branch: %q is not a valid branch name", f.statusBranch)
			}
			if err := f.run(cmd, g, args[0]); cmd.Context().Err() == nil {
				return err
			}
			slog.Info("stopped")
			return nil
		},
	}
	f.register(cmd)
	f.registerAdopt(cmd)
	cmd.Flags().DurationVar(&f.options.Interval, "interval", 15*time.Second, "how often to poll the source")
	cmd.Flags().StringVar(&f.stateDir, "state-dir", "", "folder for the git cache and this daemon's identity (default: one in the user's cache folder)")
	cmd.Flags().StringVar(&f.statusBranch, "status-branch", "trimtab/status", `branch for status commits; "" turns them off`)
	cmd.Flags().StringVar(&f.statusRepo, "status-repo", "", "git URL for status commits (default: the source, if it is git)")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, g *globalFlags, location string) error {
	ctx := cmd.Context()
	dir, err := f.lockStateDir(ctx, g, location)
	if err != nil {
		return err
	}
	defer dir.Close()
	f.options.CacheDir = dir.Cache
	cluster, err := awaitCluster(ctx, g)
	if err != nil {
		return err
	}
	return f.onCluster(cluster, g, location, func(cluster *trimsync.Cluster, job trimsync.Job) error {
		job.Progress = logEvent
		options := trimsync.RunOptions{ID: dir.ID}
		if !strings.Contains(job.Source.Location(), "://") {
			location = ""
		}
		if url := cmp.Or(f.statusRepo, location); url != "" && f.statusBranch != "" {
			repo, err := gitrepo.Open(url, dir.Cache)
			if err != nil {
				return err
			}
			defer repo.Close()
			branch := &report.Branch{
				Repo: repo, Name: f.statusBranch, SameRepo: repo.Location() == job.Source.Location(),
				Origin: cluster.Origin(), Cluster: cluster.Name(), Source: job.SourceName(),
			}
			options.Report = branch.Report
		}
		slog.Info("starting", "version", version, "source", job.SourceName(), "location", job.Source.Location(), "cluster", cluster.Name())
		return cluster.Run(ctx, job, options)
	})
}

// lockStateDir picks, by default, a folder of its own for each cluster, origin and source.
func (f *runFlags) lockStateDir(ctx context.Context, g *globalFlags, location string) (*statedir.Dir, error) {
	if f.stateDir != "" {
		return statedir.Lock(ctx, f.stateDir)
	}
	job, err := f.open(location)
	if err != nil {
		return nil, err
	}
	defer job.Source.Close()
	var host string
	if config, err := g.clientConfig().ClientConfig(); err == nil { // connecting explains the error
		host = config.Host
	}
	return statedir.Lock(ctx, statedir.Default(job.SourceName(), host, g.options.StateNamespace, g.options.Origin))
}

// awaitCluster lets a daemon start before its cluster is up.
func awaitCluster(ctx context.Context, g *globalFlags) (*trimsync.Cluster, error) {
	for warned := false; ; warned = true {
		cluster, err := g.connect(ctx)
		if !unreachable(err) && !unwell(err) {
			return cluster, err
		}
		if !warned {
			slog.Error("waiting for the cluster", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// unwell reports whether a server has failed to answer, as opposed to saying no.
func unwell(err error) bool {
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) || errors.Is(err, io.ErrUnexpectedEOF)
}
