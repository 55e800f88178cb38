package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/inventory"
)

// inEachCluster does something to an App wherever it is. A cluster that cannot
// be reached is an error, and keeps no other from its turn.
func (g *globalFlags) inEachCluster(ctx context.Context, name string, do func(context.Context, discover.Found, place) error) error {
	catalog, err := g.catalog(ctx)
	if err != nil {
		return err
	}
	found, err := catalog.Find(name)
	if err != nil {
		return err
	}
	failures := []error{catalog.Incomplete()}
	for _, app := range found {
		if app.Cluster != nil {
			at := place{cluster: app.Cluster.Name(), manyClusters: catalog.Several()}
			failures = append(failures, at.explain(do(ctx, app, at)))
		}
	}
	return errors.Join(failures...)
}

// wishing completes a command that makes a request in the caller's name.
func wishing(g *globalFlags, cmd *cobra.Command, do func(context.Context, discover.Found, place, inventory.Wish) error) *cobra.Command {
	var reason string
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the status and its history")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return g.inEachCluster(cmd.Context(), args[0], func(ctx context.Context, app discover.Found, at place) error {
			user, err := app.Cluster.User(ctx)
			if err != nil {
				return err
			}
			return do(ctx, app, at, inventory.Wish{By: user, Reason: reason})
		})
	}
	return cmd
}
