package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

type takeoverFlags struct {
	source            sourceFlags
	timeout           timeoutFlag
	dryRun, yes, undo bool
}

func takeoverCommand(g *globalFlags) *cobra.Command {
	f := takeoverFlags{source: sourceFlags{global: g}}
	cmd := &cobra.Command{
		Use:   "takeover [SOURCE]",
		Short: "Take a source's objects over from Flux, Argo CD or helm",
		Long: `Shows the plan and any difference from what runs. It then stops the other tool's
objects, parents first, and adopts what they have deployed. To delete those
objects, or Helm's releases, afterwards deletes nothing else. A takeover that was
cut short goes on when it is run again.`,
		Example: `  trimtab takeover https://git.example/org/fleet.git --dialect flux --path clusters/eu
  trimtab takeover https://git.example/org/fleet.git --dialect flux --path clusters/eu --undo`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.source.app != "" {
				return usageError("--app: a takeover is of a whole source; to take over a part, give its folder as --path")
			}
			return f.source.withTasks(func(c setup.Setup, tasks []task) error {
				if err := checkTakeover(c, tasks); err != nil {
					return err
				}
				return withSites(cmd.Context(), g, c, tasks, func(sites []site) error {
					if f.undo {
						return f.handBack(cmd.Context(), sites)
					}
					return f.takeOver(cmd.Context(), sites)
				})
			})
		},
	}
	f.source.register(cmd)
	_ = cmd.Flags().MarkHidden("app") // it has just been registered
	f.timeout.register(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.undo, "undo", false, "hand the objects back, and let the other tool go on")
	return cmd
}

func checkTakeover(c setup.Setup, tasks []task) error {
	source := tasks[0].from
	whole := c
	whole.Only = ""
	switch {
	case tasks[0].place.manySources:
		return usageError("a takeover is of one source; name it as SOURCE")
	case source.Dialect == "":
		return usageError("--dialect is missing; give flux or argocd, or trimtab to take over only what helm has installed")
	case tasks[0].job.Dialect == dialect.ArgoCD && len(tasks) < len(whole.Destinations(&source)):
		return usageError("--cluster: one Argo CD serves all of the source's clusters, so they are taken over together; leave it out")
	}
	return nil
}

// site is a task whose cluster has been reached.
type site struct {
	task    task
	cluster *trimsync.Cluster
}

// withSites reaches the clusters of all tasks, or fails before anything is done in any.
func withSites(ctx context.Context, g *globalFlags, c setup.Setup, tasks []task, do func([]site) error) error {
	if len(tasks) == 0 {
		return do(nil)
	}
	t := tasks[0]
	cluster, err := c.Reach(ctx, t.to)
	if err != nil {
		return t.place.explain(err)
	}
	t.place.cluster = cluster.Name()
	t.job.Progress = g.progress(t.place)
	return t.withTraces(c, cluster, func() error {
		return withSites(ctx, g, c, tasks[1:], func(others []site) error { return do(append([]site{{t, cluster}}, others...)) })
	})
}

// inEach takes one step in each site, and stops at the first that fails.
func inEach(sites []site, step func(i int) error) error {
	for i, s := range sites {
		if err := step(i); err != nil {
			return s.task.place.explain(err)
		}
	}
	return nil
}

// agree returns nil once the person has, if one must be asked.
func (f *takeoverFlags) agree(ctx context.Context, question string) error {
	if f.yes {
		return nil
	}
	return confirm(ctx, question, "nothing was changed; to go ahead without being asked, add --yes")
}

func (f *takeoverFlags) takeOver(ctx context.Context, sites []site) error {
	takeovers := make([]*trimsync.Takeover, len(sites))
	if err := f.planTakeover(ctx, sites, takeovers); err != nil || f.dryRun {
		return err
	}
	if err := inEach(sites, func(i int) error { return takeovers[i].CheckFree(ctx) }); err != nil {
		return err
	}
	if err := f.agree(ctx, "Take these over?"); err != nil {
		return err
	}
	ctx, cancel := f.timeout.bound(ctx)
	defer cancel()
	const howToGoOn = "run the takeover again to go on, or with --undo to hand back"
	if err := inEach(sites, func(i int) error { return takeovers[i].Stop(ctx) }); err != nil {
		return fmt.Errorf("%w; %s", err, howToGoOn)
	}
	results := make([]result[[]*inventory.Record], len(sites))
	errs := make([]error, len(sites))
	var adopting sync.WaitGroup
	for i, s := range sites {
		adopting.Go(func() {
			defer s.task.job.Fleet.Done(s.task.to.Name)
			results[i].place = s.task.place
			results[i].value, results[i].err = takeovers[i].Adopt(ctx)
			errs[i] = s.task.place.explain(results[i].err)
		})
	}
	adopting.Wait()
	if err := errors.Join(errors.Join(errs...), printOutcome(results, ""), failures(results, false)); err != nil {
		return fmt.Errorf("%w\nThe other tool is stopped; %s", err, howToGoOn)
	}
	fmt.Fprintln(os.Stderr, "The takeover is complete. Nothing keeps the cluster in sync until trimtab run is started, without --observe.")
	return nil
}

// planTakeover fills in takeovers, and shows them.
func (f *takeoverFlags) planTakeover(ctx context.Context, sites []site, takeovers []*trimsync.Takeover) error {
	ctx, cancel := f.timeout.bound(ctx)
	defer cancel()
	err := inEach(sites, func(i int) (err error) {
		takeovers[i], err = sites[i].cluster.PlanTakeover(ctx, sites[i].task.job)
		return err
	})
	if err == nil {
		err = inEach(sites, func(i int) error { return takeovers[i].FindStops(ctx, takeovers) })
	}
	if err != nil {
		return err
	}
	var plans []placedPlan
	var resumes []render.ObjectName
	for i, t := range takeovers {
		at := sites[i].task.place
		printSteps(at, "stop the", t.Stops)
		printSteps(at, "not in the cluster: the", t.Absent)
		printSteps(at, "leave to the other tool, as the source no longer has it, the", t.Leftovers)
		printSteps(at, "seal helm's release", t.Releases)
		printSteps(at, "end the suspension, which only the cluster has, of the", t.Resumes)
		resumes = append(resumes, t.Resumes...)
		for _, plan := range t.Plans {
			verb := "adopt the objects of the App"
			if slices.Contains(t.Later, plan.App) {
				verb = "leave as it runs, until its next sync, the App"
			}
			printSteps(at, verb, []string{plan.App})
			plans = append(plans, placedPlan{at, plan})
		}
	}
	if err := printPlans(plans, "", terminal.Screen.Diff); err != nil {
		return fmt.Errorf("%w, so nothing was changed", err)
	}
	switch n := countChanges(plans); {
	case n > 0 && resumes != nil:
		return fmt.Errorf("the %s is suspended in the cluster, and may be holding back a difference shown above; suspend it in the source too, or resume it; nothing was changed", resumes[0])
	case n > 0:
		fmt.Printf("Beside the owner, %s would change, as shown above.\n", wording.Count(n, "object"))
	default:
		fmt.Println("What runs is what the source has: only the objects' owner would change.")
	}
	return nil
}

func printSteps[T any](at place, verb string, subjects []T) {
	for _, subject := range subjects {
		fmt.Println(wording.Printable(at.name(fmt.Sprint(verb, " ", subject))))
	}
}

func (f *takeoverFlags) handBack(ctx context.Context, sites []site) error {
	plans := make([]*trimsync.HandBack, len(sites))
	found := 0
	err := inEach(sites, func(i int) (err error) {
		plans[i], err = sites[i].cluster.PlanHandBack(ctx, sites[i].task.job)
		if err == nil {
			at := sites[i].task.place
			printSteps(at, "let go of the objects of the App", plans[i].Apps)
			printSteps(at, "unseal helm's release", plans[i].Releases)
			printSteps(at, "resume the", plans[i].Resumes)
			found += len(plans[i].Apps) + len(plans[i].Releases) + len(plans[i].Resumes)
		}
		return err
	})
	if err == nil && found == 0 {
		fmt.Printf("Nothing of the source %s has been taken over.\n", sites[0].task.place.source)
	}
	if err != nil || found == 0 || f.dryRun {
		return err
	}
	if err := inEach(sites, func(i int) error { return plans[i].CheckFree(ctx) }); err != nil {
		return err
	}
	if err := f.agree(ctx, "Hand these back?"); err != nil {
		return err
	}
	ctx, cancel := f.timeout.bound(ctx)
	defer cancel()
	if err := inEach(sites, func(i int) error { return plans[i].Release(ctx, plans) }); err != nil {
		return err
	}
	return inEach(sites, func(i int) error { return plans[i].Resume(ctx) })
}
