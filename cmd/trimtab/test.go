package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
)

func testCommand(g *globalFlags) *cobra.Command {
	var timeout timeoutFlag
	cmd := &cobra.Command{
		Use:   "test APP",
		Short: "Run the tests of an App's chart",
		Long: `Runs the test hooks of the output that the App last applied, one after the other,
as helm test does, and exits 1 at the first that fails. It needs no daemon, and
changes nothing in the App's status.`,
		Example: "  trimtab test web\n  trimtab test platform/cache --timeout 2m",
		Args:    takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cat, err := g.catalog(cmd.Context())
			if err != nil {
				return err
			}
			found, err := cat.Find(args[0])
			if err != nil {
				return err
			}
			ctx, cancel := timeout.bound(cmd.Context())
			defer cancel()
			failures := []error{cat.Incomplete()}
			for _, app := range found {
				if app.Cluster != nil {
					at := place{cluster: app.Cluster.Name(), manyClusters: cat.Several()}
					failures = append(failures, at.explain(runTests(ctx, app, at.name(app.Record.App))))
				}
			}
			return errors.Join(failures...)
		},
	}
	timeout.register(cmd)
	return cmd
}

func runTests(ctx context.Context, app catalog.Found, name string) error {
	count := 0
	err := app.Cluster.Test(ctx, app.Record, func(test inventory.Key, failure string) {
		count++
		outcome := "passed"
		if failure != "" {
			outcome = "failed: " + failure
		}
		fmt.Println(wording.Printable(fmt.Sprintf("%s: %s %s", name, test, outcome)))
	})
	if count == 0 && err == nil {
		fmt.Fprintln(os.Stderr, name, "has no tests.")
	}
	return err
}
