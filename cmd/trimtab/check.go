package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/kube/schemas"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

func checkCommand(g *globalFlags) *cobra.Command {
	s := sourceFlags{global: g}
	var output outputFlag
	var options trimsync.CheckOptions
	cmd := &cobra.Command{
		Use:   "check [SOURCE]",
		Short: "Find the faults of a source, with no cluster",
		Long: `Renders every App, and finds unknown dependencies, cycles, objects that are
declared twice, removed APIs, and fields that Kubernetes' schemas or the source's
CRDs reject. It exits 1 if there is a fault. A value that needs a key or a
cluster gets a stand-in, and is no fault.`,
		Example: `  trimtab check .
  trimtab check . --dialect flux --path clusters/production --kube-version 1.34`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := schemas.New(options.KubeVersion); err != nil {
				return usageError("--kube-version: %w", err)
			}
			report := checkReport{Apps: []checkedApp{}, Errors: []string{}}
			err := s.withTasks(func(_ setup.Setup, tasks []task) error {
				// Without a cluster, the namespace of a kubeconfig's context means nothing.
				if g.config == "" {
					tasks[0].job.Namespace = cmp.Or(g.namespace, "default")
				}
				report.add(cmd.Context(), tasks, options, g.config != "")
				return nil
			})
			if exit, isOfUsage := errors.AsType[exitError](err); isOfUsage {
				return exit
			} else if err != nil {
				report.Errors = append(report.Errors, err.Error())
			}
			return report.print(output)
		},
	}
	s.register(cmd)
	output.register(cmd)
	cmd.Flags().StringVar(&options.KubeVersion, "kube-version", "", "`VERSION` of Kubernetes to check for, such as 1.34 (default: the newest that trimtab knows)")
	cmd.Flags().StringSliceVar(&options.APIVersions, "api-versions", nil, "`LIST` of APIs that charts are told of, beside the built-in ones and those of the source's CRDs")
	return cmd
}

// checkReport is what -o prints.
type checkReport struct {
	Apps []checkedApp `json:"apps"`
	// Errors are about a source as a whole.
	Errors []string `json:"errors"`
}

type checkedApp struct {
	Name       string            `json:"name"`
	Source     string            `json:"source"`
	Cluster    string            `json:"cluster"`
	DeclaredBy render.ObjectName `json:"declaredBy,omitzero"`
	Objects    int               `json:"objects"`
	Errors     []string          `json:"errors"`
	Notices    []string          `json:"notices"`

	// shown is its name in text.
	shown string
}

// add checks some tasks. With a Configuration, the clusters are known, and one that is not among them is a fault.
func (r *checkReport) add(ctx context.Context, tasks []task, options trimsync.CheckOptions, knowsClusters bool) {
	seen := map[[3]string]bool{}
	for _, t := range tasks {
		options.Cluster = t.place.cluster
		findings, err := t.job.Check(ctx, options)
		if err != nil {
			r.Errors = append(r.Errors, t.place.explain(err).Error())
		}
		for _, f := range findings {
			if key := [3]string{t.place.source, f.Cluster, f.App}; !seen[key] {
				seen[key] = true
				r.Apps = append(r.Apps, checkedAppOf(f, t.place, knowsClusters))
			}
		}
	}
}

func checkedAppOf(f diff.Finding, at place, knowsClusters bool) checkedApp {
	at.cluster = f.Cluster
	at.manyClusters = at.manyClusters || f.Stray != ""
	app := checkedApp{
		Name: f.App, Source: at.source, Cluster: f.Cluster, DeclaredBy: f.DeclaredBy, Objects: f.Objects,
		Errors: append([]string{}, f.Errors...), Notices: append([]string{}, f.Notices...), shown: at.name(f.App),
	}
	switch {
	case f.Stray == "":
	case knowsClusters && f.DeclaredBy.Kind != "App" && f.DeclaredBy.Kind != "AppSet":
		app.Errors = append(app.Errors, f.Position+": "+f.Stray+"; add it to the Configuration's clusters, by its name or with its server")
	default:
		app.Notices = append(app.Notices, f.Stray+"; a sync would skip it")
	}
	return app
}

func (r *checkReport) print(output outputFlag) error {
	failed, objects := 0, 0
	for _, app := range r.Apps {
		objects += app.Objects
		if len(app.Errors) > 0 {
			failed++
		}
		if output == "" {
			terminal.On(os.Stderr).Remarks(diff.Plan{App: app.shown, Notices: app.Notices})
			for _, text := range app.Errors {
				fmt.Printf("%s: %s\n", app.shown, wording.Printable(text))
			}
		}
	}
	var failures []error
	if output != "" {
		failures = append(failures, printAs(output, r))
	}
	for _, text := range r.Errors {
		failures = append(failures, errors.New(text))
	}
	if failed > 0 {
		failures = append(failures, fmt.Errorf("faults were found in %d of %s", failed, wording.Count(len(r.Apps), "App")))
	}
	err := errors.Join(failures...)
	if err == nil && output == "" {
		fmt.Printf("No fault was found in %s with %s.\n", wording.Count(len(r.Apps), "App"), wording.Count(objects, "object"))
	}
	return err
}
