package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/demand"
	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/naming"
)

func claimCommand(g *globalFlags) *cobra.Command {
	return ofPool(g, &cobra.Command{
		Use:   "claim POOL USER",
		Short: "Take a ready instance of a pool, and print its URL",
		Long: `The same user gets the same instance again, and its time starts anew. With none
idle, it waits for the daemon to start one. POOL is SOURCE/POOL, or the bare name
where that is unique.`,
		Example: "  trimtab claim workspace \"$USER\"",
	}, func(ctx context.Context, h *pool.Handle, user string) (pool.Claim, error) {
		return h.Claim(ctx, user, func(instance string) { fmt.Fprintf(os.Stderr, "Waiting for %s to be ready.\n", instance) })
	}, func(claim pool.Claim) {
		fmt.Fprintf(os.Stderr, "%s has %s, in the namespace of that name.\n", claim.User, claim.Instance)
		fmt.Println(claim.URL)
	})
}

// ofPool completes a command about one user of a pool.
func ofPool(g *globalFlags, cmd *cobra.Command, do func(context.Context, *pool.Handle, string) (pool.Claim, error), asText func(pool.Claim)) *cobra.Command {
	var timeout timeoutFlag
	var output outputFlag
	timeout.register(cmd)
	output.register(cmd)
	cmd.Args = cobra.MatchAll(takes(2), func(_ *cobra.Command, args []string) error {
		if err := naming.CheckUser(args[1]); err != nil {
			return fmt.Errorf("the user %w", err)
		}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, cancel := timeout.bound(cmd.Context())
		defer cancel()
		c, err := g.setup()
		if err != nil {
			return err
		}
		handle, err := demand.OpenPool(ctx, g.who, c, args[0])
		if err != nil {
			return err
		}
		notice := handle.Notice()
		if notice != "" {
			fmt.Fprintln(os.Stderr, notice)
		}
		claim, err := do(ctx, handle, args[1])
		if claim.Notice != "" && claim.Notice != notice {
			fmt.Fprintln(os.Stderr, claim.Notice)
		}
		if err == nil && output != "" {
			return printAs(output, claim)
		}
		if err == nil {
			asText(claim)
		}
		return err
	}
	return cmd
}
