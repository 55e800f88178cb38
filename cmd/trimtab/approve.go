package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/show"
)

func approveCommand(g *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "approve APP",
		Short: "Release an App's held deletions",
		Long: `Approves exactly the deletions that it prints, which are those that status
shows. If they or their reasons change before they are carried out, the approval
lapses. A running daemon carries them out at once; otherwise the next apply does.`,
		Example: "  trimtab status db\n  trimtab approve db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.inEachCluster(cmd.Context(), args[0], approve)
		},
	}
}

func approve(ctx context.Context, app discover.Found, at place) error {
	held := discover.HeldIn(app.Record)
	if len(held) == 0 {
		fmt.Fprintf(os.Stderr, "%s has no held deletions.\n", at.name(app.App))
		return app.Err
	}
	if err := app.Cluster.Inventory().Approve(ctx, app.Record); err != nil {
		return err
	}
	for _, h := range held {
		fmt.Println(show.Printable(h.String()))
	}
	fmt.Fprintf(os.Stderr, "Approved %s of %s, for the daemon or the next apply to carry out.\n", show.Count(len(held), "deletion"), at.name(app.App))
	return nil
}
