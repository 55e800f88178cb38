package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"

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
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), g, args) },
	}
	cmd.Flags().StringVar(&f.prefix, "prefix", "", "every App whose name starts with this")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would go")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.deleteData, "delete-data", false, "also delete volumes, and namespaces and CRDs with what they hold")
	f.timeout.register(cmd)
	return cmd
}

// teardown is that of one source's Apps in one cluster.
type teardown struct {
	place
	trimsync.Teardown
	in *trimsync.Cluster
}

func (f *teardownFlags) run(ctx context.Context, g *globalFlags, names []string) error {
	c, err := g.setup()
	if err != nil {
		return err
	}
	catalog, err := discover.Read(ctx, c)
	if err != nil {
		return err
	}
	if err := catalog.Incomplete(); err != nil {
		return err
	}
	teardowns, err := f.choose(catalog, names)
	if err != nil || teardowns == nil {
		return err
	}
	for _, t := range teardowns {
		t.Progress = g.progress(t.place)
		if i := slices.IndexFunc(c.Sources, func(s v1alpha1.Source) bool { return s.Name == t.Source }); i >= 0 {
			t.ServiceAccount = c.Sources[i].ServiceAccount
		}
	}
	if proceed, err := f.confirm(ctx, teardowns); !proceed {
		return err
	}
	ctx, cancel := f.timeout.bound(ctx)
	defer cancel()
	var failed []error
	for _, t := range teardowns {
		left, err := t.in.Teardown(ctx, t.Teardown)
		failed = append(failed, t.explain(errors.Join(err, leftOver(left))))
	}
	return errors.Join(failed...)
}

// choose groups the Apps by source and cluster. An App that is gone already is no error.
func (f *teardownFlags) choose(catalog *discover.Catalog, names []string) (teardowns []*teardown, err error) {
	named := map[*inventory.Record]bool{}
	for _, name := range names {
		found, err := catalog.Find(name)
		if _, gone := errors.AsType[discover.NotFoundError](err); gone {
			fmt.Fprintln(os.Stderr, "Nothing to do:", show.Printable(err.Error()))
		} else if err != nil {
			return nil, err
		}
		for _, app := range found {
			named[app.Record] = true
		}
	}
	for _, app := range catalog.Apps {
		if !named[app.Record] && (f.prefix == "" || !strings.HasPrefix(app.App, f.prefix)) {
			continue
		}
		at := place{source: app.Source, cluster: app.Cluster.Name(), manyClusters: catalog.Several()}
		i := slices.IndexFunc(teardowns, func(t *teardown) bool { return t.place == at })
		if i < 0 {
			i, teardowns = len(teardowns), append(teardowns, &teardown{at, trimsync.Teardown{Source: app.Source, DeleteData: f.deleteData}, app.Cluster})
		}
		teardowns[i].Apps = append(teardowns[i].Apps, app.App)
	}
	if teardowns == nil && f.prefix != "" {
		fmt.Fprintf(os.Stderr, "Nothing to do: no App's name starts with %q.\n", f.prefix)
	}
	return teardowns, nil
}

func (f *teardownFlags) confirm(ctx context.Context, teardowns []*teardown) (bool, error) {
	var plans []placedPlan
	var clusters []string
	for _, t := range teardowns {
		planned, err := t.in.PlanTeardown(ctx, t.Teardown)
		if err != nil {
			return false, t.explain(err)
		}
		for _, plan := range planned {
			plans = append(plans, placedPlan{t.place, plan})
		}
		clusters = append(clusters, t.cluster)
	}
	slices.Sort(clusters)
	if f.yes && !f.dryRun {
		return true, nil
	}
	if err := printPlans(plans, "", show.Screen.Changes); err != nil || f.dryRun {
		return false, err
	}
	if !show.IsTerminal(os.Stdin) {
		return false, usageError("nothing was deleted: there is no terminal to ask on; add --yes")
	}
	fmt.Fprintf(os.Stderr, "Tear down %s in the cluster %s? [y/N] ", show.Count(len(plans), "App"), strings.Join(slices.Compact(clusters), " and "))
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
