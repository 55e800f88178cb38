package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/discover"
	"github.com/trimtab-dev/trimtab/internal/show"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

type teardownFlags struct {
	prefix                  string
	dryRun, yes, deleteData bool
	timeout                 timeoutFlag
}

func teardownCommand(g *globalFlags) *cobra.Command {
	var f teardownFlags
	cmd := &cobra.Command{
		Use:   "teardown (APP... | --prefix P)",
		Short: "Delete exactly what Apps' inventories list",
		Long: `Shows what will go, asks, and deletes it in reverse order. Volumes and whatever
else would take data along are held unless --delete-data is given; an object
with a keep marker is never deleted. It refuses while a daemon syncs the source.`,
		Example: "  trimtab teardown web --dry-run\n  trimtab teardown --prefix test- --yes --delete-data",
		Args: func(_ *cobra.Command, args []string) error {
			if (len(args) == 0) == (f.prefix == "") {
				return errors.New("name the Apps, or give a --prefix that is not empty, but not both")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			cluster, catalog, err := g.catalog(cmd.Context())
			if err != nil {
				return err
			}
			teardowns, err := f.choose(catalog, args, g.progress())
			if err != nil || teardowns == nil {
				return err
			}
			if proceed, err := f.confirm(cmd.Context(), cluster, teardowns); !proceed {
				return err
			}
			ctx, cancel := f.timeout.bound(cmd.Context())
			defer cancel()
			var failed []error
			for _, t := range teardowns {
				left, err := cluster.Teardown(ctx, t)
				failed = append(failed, err, leftOver(left))
			}
			return errors.Join(failed...)
		},
	}
	cmd.Flags().StringVar(&f.prefix, "prefix", "", "every App whose name starts with this")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would go")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.deleteData, "delete-data", false, "also delete volumes, and namespaces and CRDs with what they hold")
	f.timeout.register(cmd)
	return cmd
}

// choose groups the Apps by source. An App that is gone already is no error.
func (f *teardownFlags) choose(catalog *discover.Catalog, names []string, progress func(trimsync.Event)) ([]trimsync.Teardown, error) {
	named := map[*inventory.Record]bool{}
	for _, name := range names {
		record, err := catalog.Find(name)
		if _, gone := errors.AsType[discover.NotFoundError](err); gone {
			fmt.Fprintln(os.Stderr, "Nothing to do:", show.Printable(err.Error()))
		} else if err != nil {
			return nil, err
		}
		named[record] = true
	}
	var teardowns []trimsync.Teardown
	for _, record := range catalog.Records {
		if !named[record] && (f.prefix == "" || !strings.HasPrefix(record.App, f.prefix)) {
			continue
		}
		if len(teardowns) == 0 || teardowns[len(teardowns)-1].Source != record.Source {
			teardowns = append(teardowns, trimsync.Teardown{Source: record.Source, DeleteData: f.deleteData, Progress: progress})
		}
		last := &teardowns[len(teardowns)-1]
		last.Apps = append(last.Apps, record.App)
	}
	if teardowns == nil && f.prefix != "" {
		fmt.Fprintf(os.Stderr, "Nothing to do: no App's name starts with %q.\n", f.prefix)
	}
	return teardowns, nil
}

func (f *teardownFlags) confirm(ctx context.Context, cluster *trimsync.Cluster, teardowns []trimsync.Teardown) (bool, error) {
	var plans []trimsync.Plan
	for _, t := range teardowns {
		planned, err := cluster.PlanTeardown(ctx, t)
		if err != nil {
			return false, err
		}
		plans = append(plans, planned...)
	}
	if f.yes && !f.dryRun {
		return true, nil
	}
	if err := printPlans(plans, "", show.Screen.Changes); err != nil || f.dryRun {
		return false, err
	}
	if !show.IsTerminal(os.Stdin) {
		return false, usageError("nothing was deleted: there is no terminal to ask on; add --yes")
	}
	fmt.Fprintf(os.Stderr, "Tear down %s in the cluster %s? [y/N] ", show.Count(len(plans), "App"), cluster.Name())
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return true, nil
		}
	}
	return false, errors.New("nothing was deleted")
}

func leftOver(records []*inventory.Record) error {
	var failed []error
	for _, record := range records {
		if held := discover.HeldIn(record); len(held) > 0 {
			failed = append(failed, fmt.Errorf("%s keeps %s, first %s; to delete them too, add --delete-data", record.App, show.Count(len(held), "object"), held[0]))
		} else {
			failed = append(failed, fmt.Errorf("%s is not gone: %s", record.App, record.Status.Message))
		}
	}
	return errors.Join(failed...)
}
