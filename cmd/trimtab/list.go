package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/show"
)

func listCommand(g *globalFlags) *cobra.Command {
	var prefix, contains string
	var output outputFlag
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the Apps in the cluster",
		Example: "  trimtab list --prefix shop- -o json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := g.catalog(cmd.Context())
			if err != nil {
				return err
			}
			return printListing(catalog.List(func(name string) bool {
				return strings.HasPrefix(name, prefix) && strings.Contains(name, contains)
			}), output)
		},
	}
	cmd.Flags().StringVar(&prefix, "prefix", "", "only Apps whose names start with this")
	cmd.Flags().StringVar(&contains, "contains", "", "only Apps whose names contain this")
	output.register(cmd)
	return cmd
}

func (g *globalFlags) catalog(ctx context.Context) (*discover.Catalog, error) {
	c, err := g.setup()
	if err != nil {
		return nil, err
	}
	return discover.Read(ctx, c)
}

func printListing(listing discover.Listing, output outputFlag) error {
	if output != "" {
		return printAs(output, listing)
	}
	if len(listing.Apps) == 0 {
		fmt.Fprintln(os.Stderr, "No Apps found.")
	} else {
		show.On(os.Stdout).List(listing.Apps)
	}
	show.On(os.Stdout).Connections(listing.Clusters)
	show.On(os.Stderr).Errors(listing.Errors)
	return nil
}
