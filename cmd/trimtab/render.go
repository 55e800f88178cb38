package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

func renderCommand(g *globalFlags) *cobra.Command {
	s := sourceFlags{global: g}
	var output outputFlag
	var unmask unmaskFlag
	cmd := &cobra.Command{
		Use:   "render [SOURCE]",
		Short: "Print the objects of a source, with no cluster",
		Long: `Prints each App's objects, with secret values masked. An App's namespace
is filled in for built-in kinds; only a cluster knows whether a custom kind has one.`,
		Example: "  trimtab render . --path overlays/prod",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.withTasks(func(_ setup.Setup, tasks []task) error {
				var all []renderedApp
				for _, t := range tasks {
					// Without a cluster, the namespace of a kubeconfig's context means nothing.
					if g.config == "" {
						t.job.Namespace = g.namespace
					}
					rendered, err := renderAll(cmd.Context(), t)
					if err != nil {
						return t.place.explain(err)
					}
					all = append(all, rendered...)
				}
				for i := range all {
					all[i].err = unmask.of(all[i].err)
				}
				return printRendered(all, output)
			})
		},
	}
	s.register(cmd)
	output.register(cmd)
	unmask.register(cmd)
	return cmd
}

type renderedApp struct {
	app    render.App
	output *render.Output
	err    error
	// template is true for a Pool, which is only checked.
	template bool
}

func renderAll(ctx context.Context, t task) ([]renderedApp, error) {
	job := t.job
	snapshot, err := job.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	offline := trimsync.Offline{Job: job, Cluster: t.place.cluster, Renderer: render.New(job.Render), Resolver: job.Resolver()}
	defer offline.Renderer.Close()
	offline.Resolver.Cluster = t.place.cluster
	apps, elsewhere, err := offline.Apps(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(elsewhere)) {
		if unknown := elsewhere[name]; unknown != "" && cmp.Or(job.App, name) == name {
			terminal.On(os.Stderr).Remarks(diff.Plan{App: name, Notices: []string{unknown + "; to render it, give --cluster or --config"}})
		}
	}
	var pools []dialect.Found
	if job.App == "" {
		pools, err = offline.Pools(ctx, snapshot)
	}
	var rendered []renderedApp
	for i, found := range slices.Concat(apps, pools) {
		found.App.Name = t.place.name(found.App.Name)
		rendered = append(rendered, renderedApp{app: found.App, output: found.Output, err: found.Err, template: i >= len(apps)})
	}
	return rendered, err
}

func printRendered(rendered []renderedApp, output outputFlag) error {
	failed := 0
	items := []map[string]any{}
	for _, r := range rendered {
		if r.err != nil {
			failed++
			terminal.On(os.Stderr).Remarks(diff.Plan{App: r.app.Name, Err: r.err})
			continue
		}
		notices := r.output.Notices
		if r.template {
			notices = append(slices.Clip(notices), "the Pool's template renders to "+wording.Count(len(r.output.Objects), "object")+", which only its instances get")
			terminal.On(os.Stderr).Remarks(diff.Plan{App: r.app.Name, Notices: notices})
			continue
		}
		if len(r.output.Objects)+r.output.LeftOut == 0 {
			notices = append(slices.Clip(notices), "the path "+r.app.Spec.Path+" holds no objects")
		}
		terminal.On(os.Stderr).Remarks(diff.Plan{App: r.app.Name, Notices: notices})
		for _, object := range r.output.Objects {
			content := presentable(object, r.app.Spec.Namespace)
			if output == "json" {
				items = append(items, content)
				continue
			}
			fmt.Printf("---\n# %s: %q\n", r.app.Name, object.Position)
			if err := printAs("yaml", content); err != nil {
				return err
			}
		}
	}
	if output == "json" {
		if err := printAs(output, map[string]any{"apiVersion": "v1", "kind": "List", "items": items}); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s could not be rendered", failed, wording.Count(len(rendered), "App"))
	}
	return nil
}

func presentable(object render.Object, namespace string) map[string]any {
	u := object.Masked()
	if object.Namespace == "" && namespace != "" {
		if namespaced, _ := openapi.IsNamespaceScoped(kyaml.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: u.GetKind()}); namespaced {
			u.SetNamespace(namespace)
		}
	}
	return u.Object
}
