package main

import (
	"context"
	"fmt"
	"os"

	trimsync "github.com/trimtab-dev/trimtab/sync"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/inventory"
)

func rollbackCommand(g *globalFlags) *cobra.Command {
	var revision string
	cmd := wishing(g, &cobra.Command{
		Use:   "rollback APP",
		Short: "Return an App to its last healthy revision",
		Long: `Syncing stays on, and the present revision does not come back until a commit
changes the App. A running daemon does it at once; otherwise the next apply does.`,
		Example: "  trimtab rollback web --reason \"errors since 14:00\"\n  trimtab rollback web --to 9c1f04e",
	}, func(ctx context.Context, app discover.Found, at place, wish inventory.Wish) error {
		if app.Source == trimsync.AdHoc || app.Terms.Home != "" {
			return fmt.Errorf("%s is declared by no source, so there is nothing to hold back; deploy or push the earlier version", app.App)
		}
		if app.Row().Phase == inventory.Suspended {
			return fmt.Errorf("%s is suspended; resume it first", app.App)
		}
		to, err := app.RollbackTarget(revision)
		if err == nil {
			err = app.Cluster.Inventory().RollBack(ctx, app.Record, to, wish)
		}
		if err == nil {
			fmt.Fprintf(os.Stderr, "Asked for %s to go back to %s; trimtab status %s shows how it goes.\n", at.name(app.App), discover.Short(to.Revision), app.App)
		}
		return err
	})
	cmd.Flags().StringVar(&revision, "to", "", "an earlier healthy revision, or the start of one (default: the last)")
	return cmd
}
