package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/terminal"
)

func diffCommand(g *globalFlags) *cobra.Command {
	s := sourceFlags{global: g}
	var output outputFlag
	var unmask unmaskFlag
	cmd := &cobra.Command{
		Use:   "diff [SOURCE]",
		Short: "Show what apply would change, deletions included",
		Long: `Prints a unified diff from server-side dry runs, with secret values masked.
Like kubectl diff, it exits 0 if nothing differs, 1 if something does,
and 2 on an error.`,
		Example: "  trimtab diff ./deploy",
		RunE: func(cmd *cobra.Command, _ []string) error {
			const exitDiffers, exitTrouble = 1, 2
			plans, err := s.plans(cmd.Context())
			for i := range plans {
				plans[i].plan.Err = unmask.of(plans[i].plan.Err)
			}
			if plans != nil || err == nil {
				err = errors.Join(err, printPlans(plans, output, terminal.Screen.Diff))
			}
			switch {
			case err != nil:
				return exitError{exitTrouble, err}
			case countChanges(plans) > 0:
				return exitError{code: exitDiffers}
			}
			return nil
		},
	}
	s.register(cmd)
	s.registerAdopt(cmd)
	output.register(cmd)
	unmask.register(cmd)
	return cmd
}
