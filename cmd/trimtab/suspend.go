package main

import (
	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/request"
)

func suspendCommand(g *globalFlags) *cobra.Command {
	return requesting(g, &request.Request{Kind: request.Suspend}, &cobra.Command{
		Use:   "suspend APP",
		Short: "Stop syncing an App",
		Long: `Until it is resumed, nothing of the App is applied, repaired or pruned. The
request is kept in the cluster with your name, and outlasts restarts.`,
		Example: `  trimtab suspend web --reason "debugging by hand"`,
	})
}

func resumeCommand(g *globalFlags) *cobra.Command {
	return requesting(g, &request.Request{Kind: request.Resume}, &cobra.Command{
		Use:     "resume APP",
		Short:   "Sync an App again",
		Long:    "Ends a suspension, and has a change whose drain timed out tried again.",
		Example: "  trimtab resume web",
	})
}
