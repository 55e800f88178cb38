package main

import (
	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/request"
)

func approveCommand(g *globalFlags) *cobra.Command {
	return requesting(g, &request.Request{Kind: request.Approve}, &cobra.Command{
		Use:   "approve APP",
		Short: "Release an App's held deletions",
		Long: `Approves exactly the deletions that it prints, which are those that status
shows. If they or their reasons change before they are carried out, the approval
lapses. A running daemon carries them out at once; otherwise the next apply does.`,
		Example: "  trimtab status db\n  trimtab approve db",
	})
}
