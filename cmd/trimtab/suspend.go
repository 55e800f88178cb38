package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/inventory"
)

func suspendCommand(g *globalFlags) *cobra.Command {
	return wishing(g, &cobra.Command{
		Use:   "suspend APP",
		Short: "Stop syncing an App",
		Long: `Until it is resumed, nothing of the App is applied, repaired or pruned. The
request is kept in the cluster with your name, and outlasts restarts.`,
		Example: `  trimtab suspend web --reason "debugging by hand"`,
	}, func(ctx context.Context, app discover.Found, at place, wish inventory.Wish) error {
		err := app.Cluster.Inventory().Suspend(ctx, app.Record, wish)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Suspended %s.\n", at.name(app.App))
		}
		return err
	})
}

func resumeCommand(g *globalFlags) *cobra.Command {
	return wishing(g, &cobra.Command{
		Use:     "resume APP",
		Short:   "Sync an App again",
		Long:    "Ends a suspension, and has a change whose drain timed out tried again.",
		Example: "  trimtab resume web",
	}, func(ctx context.Context, app discover.Found, at place, wish inventory.Wish) error {
		err := app.Cluster.Inventory().Resume(ctx, app.Record, wish)
		if err == nil {
			fmt.Fprintf(os.Stderr, "Resumed %s.\n", at.name(app.App))
		}
		return err
	})
}
