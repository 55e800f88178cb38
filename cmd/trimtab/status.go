package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/show"
)

func statusCommand(g *globalFlags) *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "status [APP]",
		Short: "Say how an App stands, and why",
		Long: `Explains one App as its last sync recorded it, or with no APP lists them all.
APP is SOURCE/APP, or the bare name where that is unique.`,
		Example: "  trimtab status web",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, catalog, err := g.catalog(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return printListing(catalog.List(func(string) bool { return true }), output)
			}
			record, err := catalog.Find(args[0])
			if err != nil {
				return err
			}
			if output != "" {
				return printAs(output, catalog.Detail(record))
			}
			show.On(os.Stdout).Status(catalog.Detail(record))
			return nil
		},
	}
	output.register(cmd)
	return cmd
}
