package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
)

func releaseCommand(g *globalFlags) *cobra.Command {
	var wait bool
	cmd := ofPool(g, &cobra.Command{
		Use:     "release POOL USER",
		Short:   "Give an instance of a pool back",
		Long:    "The daemon destroys it with its data. Nobody else ever gets it.",
		Example: "  trimtab release workspace \"$USER\" --wait",
	}, func(ctx context.Context, h *pool.Handle, user string) (pool.Claim, error) {
		return h.Release(ctx, user, wait)
	}, func(claim pool.Claim) {
		switch {
		case claim.Instance == "" && claim.Notice != "":
			fmt.Fprintf(os.Stderr, "The pool %s lists no instance for %s.\n", claim.Pool, claim.User)
		case claim.Instance == "":
			fmt.Fprintf(os.Stderr, "Nothing to do: %s has no instance of %s.\n", claim.User, claim.Pool)
		case claim.Notice != "" && !wait:
			fmt.Fprintf(os.Stderr, "Asked for the release of %s.\n", claim.Instance)
		default:
			fmt.Fprintf(os.Stderr, "Released %s.\n", claim.Instance)
		}
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until it is gone")
	return cmd
}
