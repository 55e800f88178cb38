package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/catalog/request"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

func approveCommand(g *globalFlags) *cobra.Command {
	r := &request.Request{Kind: request.Approve}
	cmd := requesting(g, r, &cobra.Command{
		Use:   "approve APP",
		Short: "Release an App's held deletions and changes",
		Long: `Prints the steps that are held, asks if it is on a terminal, and approves exactly those.
If they or their reasons change before they are carried out, the approval lapses.
A running daemon carries them out at once; otherwise the next apply does.
It refuses while the App is suspended.`,
		Example: "  trimtab status db\n  trimtab approve db",
	})
	cmd.Flags().StringVar(&r.HeldToken, "held-token", "", "the heldToken from status -o json: approve only the steps shown there, without asking")
	return cmd
}

// showHeld returns the token of the held steps that it has printed.
func showHeld(ctx context.Context, app catalog.Found, at place) (token string, err error) {
	all := inventory.HeldIn(app.Record)
	for _, held := range all {
		fmt.Println(wording.Printable(held.String()))
	}
	if len(all) > 0 && terminal.IsTerminal(os.Stdin) {
		holds := wording.HoldsOf(all)
		refusal := "nothing was deleted"
		if holds.Changes > 0 {
			refusal = "nothing was approved"
		}
		err = confirm(ctx, fmt.Sprintf("%s of %s?", holds.Action(), at.name(app.Record.App)), refusal)
	}
	return app.Record.HeldToken(), err
}
