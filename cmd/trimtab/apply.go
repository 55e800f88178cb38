package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/show"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func applyCommand(g *globalFlags) *cobra.Command {
	var (
		s       sourceFlags
		options trimsync.ApplyOptions
		timeout timeoutFlag
		output  outputFlag
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "apply SOURCE",
		Short: "Sync a source once",
		Long: `Applies what has changed, prunes what has left the source, and exits. It fails
if any App failed. It waits for health only with --wait, or where order needs it.`,
		Example: `  trimtab apply ./deploy --wait
  trimtab apply https://git.example/org/platform.git --ref v1.4 --path clusters/eu`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.withJob(cmd, g, args[0], func(cluster *trimsync.Cluster, job trimsync.Job) error {
				ctx, cancel := timeout.bound(cmd.Context())
				defer cancel()
				if dryRun {
					return rehearse(ctx, cluster, job, output)
				}
				job.Progress = g.progress()
				records, err := cluster.Apply(ctx, job, options)
				return errors.Join(err, printOutcome(cluster, records, output), failures(records, options.Wait))
			})
		},
	}
	s.register(cmd)
	s.registerAdopt(cmd)
	timeout.register(cmd)
	output.register(cmd)
	cmd.Flags().BoolVar(&options.Wait, "wait", false, "wait until every App is healthy, and fail if one is not")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would be done, and change nothing")
	return cmd
}

func rehearse(ctx context.Context, cluster *trimsync.Cluster, job trimsync.Job, output outputFlag) error {
	plans, err := cluster.Diff(ctx, job)
	if err != nil {
		return err
	}
	err = printPlans(plans, output, show.Screen.Changes)
	fmt.Fprintf(os.Stderr, "Dry run: %s planned, and none made.\n", show.Count(countChanges(plans), "change"))
	return err
}

func printOutcome(cluster *trimsync.Cluster, records []*inventory.Record, output outputFlag) error {
	listing := discover.Listing{Apps: []discover.App{}, Errors: []discover.Error{}}
	for _, record := range records {
		listing.Apps = append(listing.Apps, discover.Row(cluster.Name(), record))
	}
	if output != "" {
		return printAs(output, listing)
	}
	if len(records) > 0 {
		show.On(os.Stdout).List(listing.Apps)
	}
	return nil
}

// failures gives each failed App's whole message, which the table cuts short.
func failures(records []*inventory.Record, wantHealthy bool) error {
	var lines []string
	for _, record := range records {
		status := record.Status
		done := status.Phase == inventory.Synced && (!wantHealthy || status.Health == inventory.Healthy) || status.Phase == inventory.Deleting
		if !done {
			lines = append(lines, fmt.Sprintf("  %s is %s, %s: %s", record.App, status.Phase, status.Health, strings.ReplaceAll(status.Message, "\n", "\n    ")))
		}
	}
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%d of %s did not succeed:\n%s", len(lines), show.Count(len(records), "App"), strings.Join(lines, "\n"))
}
