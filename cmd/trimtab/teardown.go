package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/demand"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
)

type teardownFlags struct {
	selection   demand.Selection
	dryRun, yes bool
	timeout     timeoutFlag
}

func teardownCommand(g *globalFlags) *cobra.Command {
	var f teardownFlags
	cmd := &cobra.Command{
		Use:   "teardown (APP... | --prefix P | --owner O)",
		Short: "Delete exactly what Apps' inventories list",
		Long: `Shows what will go, asks, and deletes it in reverse order. Volumes and whatever
else would take data along are held unless --delete-data is given; an object
with a keep marker is never deleted. It refuses while a daemon syncs the source,
unless that is adhoc, and while a cluster or a kind cannot be read.`,
		Example: "  trimtab teardown web --dry-run\n  trimtab teardown --prefix test- --yes --delete-data\n  trimtab teardown --owner ci-1234 --yes",
		Args: func(cmd *cobra.Command, args []string) error {
			for name, term := range map[string]*demand.Term{"prefix": &f.selection.Prefix, "owner": &f.selection.Owner, "namespace": &f.selection.Namespace} {
				if flag := cmd.Flag(name); flag.Changed {
					if err := term.UnmarshalText([]byte(flag.Value.String())); err != nil {
						return fmt.Errorf("--%s: %w", name, err)
					}
				}
			}
			f.selection.Names = args
			return f.selection.Check()
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), g) },
	}
	cmd.Flags().String("prefix", "", "every App whose name starts with this")
	cmd.Flags().String("owner", "", "every App that has this owner")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would go")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.selection.DeleteData, "delete-data", false, "also delete volumes, and namespaces and CRDs with what they hold")
	f.timeout.register(cmd)
	return cmd
}

func (f *teardownFlags) run(ctx context.Context, g *globalFlags) error {
	c, err := g.setup()
	if err != nil {
		return err
	}
	teardown, err := demand.PlanTeardown(ctx, g.who, c, f.selection)
	if err != nil {
		return err
	}
	for _, missing := range teardown.Missing {
		fmt.Fprintln(os.Stderr, "Nothing to do:", wording.Printable(missing))
	}
	if teardown.Parts == nil {
		if teardown.Missing == nil {
			fmt.Fprintln(os.Stderr, "Nothing to do: no App matches.")
		}
		return nil
	}
	var plans []placedPlan
	var clusters []string
	for _, part := range teardown.Parts {
		at := place{source: part.Teardown.Source, cluster: part.Cluster.Name(), manyClusters: teardown.Several}
		part.Teardown.Progress = g.progress(at)
		clusters = append(clusters, at.cluster)
		for _, plan := range part.Plans {
			plans = append(plans, placedPlan{at, plan})
		}
	}
	proceed, err := f.confirm(ctx, plans, slices.Sorted(slices.Values(clusters)))
	if !proceed {
		return err
	}
	ctx, cancel := f.timeout.bound(ctx)
	defer cancel()
	return teardown.Run(ctx)
}

func (f *teardownFlags) confirm(ctx context.Context, plans []placedPlan, clusters []string) (bool, error) {
	if f.yes && !f.dryRun {
		return true, nil
	}
	if err := printPlans(plans, "", terminal.Screen.Changes); err != nil || f.dryRun {
		return false, err
	}
	if !terminal.IsTerminal(os.Stdin) {
		return false, usageError("nothing was deleted: there is no terminal to ask on; add --yes")
	}
	err := confirm(ctx, fmt.Sprintf("Tear down %s in the cluster %s?", wording.Count(len(plans), "App"), strings.Join(slices.Compact(clusters), " and ")), "nothing was deleted")
	return err == nil, err
}
