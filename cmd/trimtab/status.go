package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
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
			catalog, err := g.catalog(cmd.Context())
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return printListing(catalog.List(func(string) bool { return true }), output)
			}
			return printStatus(catalog, args[0], output)
		},
	}
	output.register(cmd)
	return cmd
}

// printStatus gives one screen, or one document, for each cluster that has the App.
func printStatus(catalog *discover.Catalog, name string, output outputFlag) error {
	found, err := catalog.Find(name)
	for i, app := range found {
		if i > 0 {
			fmt.Print(map[outputFlag]string{"": "\n", "yaml": "---\n"}[output])
		}
		if output == "" {
			show.On(os.Stdout).Status(app.Detail())
		} else if err := printAs(output, app.Detail()); err != nil {
			return err
		}
	}
	if err == nil {
		show.On(os.Stderr).Errors(catalog.Unread)
	}
	return err
}
