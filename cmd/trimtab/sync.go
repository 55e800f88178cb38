package main

import (
	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/request"
)

func syncCommand(g *globalFlags) *cobra.Command {
	return requesting(g, &request.Request{Kind: request.Sync}, &cobra.Command{
		Use:   "sync APP",
		Short: "Have the daemon sync an App now",
		Long: `The daemon looks at the App's source without waiting for its next poll, compares
every object of the App, and tries a failure again. With no daemon, use apply.`,
		Example: "  trimtab sync web\n  trimtab status web --watch",
	})
}
