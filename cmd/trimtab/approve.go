package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/request"
	"github.com/trimtab-dev/trimtab/internal/show"
)

func approveCommand(g *globalFlags) *cobra.Command {
	r := &request.Request{Kind: request.Approve}
	cmd := requesting(g, r, &cobra.Command{
		Use:   "approve APP",
		Short: "Release an App's held deletions",
		Long: `Prints the deletions, asks if it is on a terminal, and approves exactly those.
If they or their reasons change before they are carried out, the approval lapses.
A running daemon carries them out at once; otherwise the next apply does.`,
		Example: "  trimtab status db\n  trimtab approve db",
	})
	cmd.Flags().StringVar(&r.HeldToken, "held-token", "", "the heldToken from status -o json: approve only the deletions shown there, without asking")
	return cmd
}

// showHeld returns the token of the deletions that it has printed.
func showHeld(ctx context.Context, app discover.Found, at place) (token string, err error) {
	all := discover.HeldIn(app.Record)
	for _, held := range all {
		fmt.Println(show.Printable(held.String()))
	}
	if len(all) > 0 && show.IsTerminal(os.Stdin) {
		err = askToDelete(ctx, fmt.Sprintf("Delete %s of %s?", show.Count(len(all), "object"), at.name(app.App)))
	}
	return app.HeldToken(), err
}
