package main

import (
	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/request"
)

func rollbackCommand(g *globalFlags) *cobra.Command {
	r := &request.Request{Kind: request.Rollback}
	cmd := requesting(g, r, &cobra.Command{
		Use:   "rollback APP",
		Short: "Return an App to its last healthy revision",
		Long: `Syncing stays on, and the present revision does not come back until a commit
changes the App. A running daemon does it at once; otherwise the next apply does.`,
		Example: "  trimtab rollback web --reason \"errors since 14:00\"\n  trimtab rollback web --to 9c1f04e",
	})
	cmd.Flags().StringVar(&r.To, "to", "", "an earlier healthy revision, or the start of one (default: the last)")
	return cmd
}
