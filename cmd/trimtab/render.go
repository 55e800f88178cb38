package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/trimtab-dev/trimtab/internal/redact"
	"github.com/trimtab-dev/trimtab/internal/show"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func renderCommand(g *globalFlags) *cobra.Command {
	var s sourceFlags
	var output outputFlag
	cmd := &cobra.Command{
		Use:   "render SOURCE",
		Short: "Print the objects of a source, with no cluster",
		Long: `Prints each App's objects, with the values of Secrets masked. An App's namespace
is filled in for built-in kinds; only a cluster knows whether a custom kind has one.`,
		Example: "  trimtab render . --path overlays/prod",
		RunE: func(cmd *cobra.Command, args []string) error {
			job, err := s.open(args[0])
			if err != nil {
				return err
			}
			defer job.Source.Close()
			rendered, err := renderAll(cmd.Context(), job, g)
			if err != nil {
				return err
			}
			return printRendered(rendered, output)
		},
	}
	s.register(cmd)
	output.register(cmd)
	return cmd
}

type renderedApp struct {
	app    render.App
	output *render.Output
	err    error
}

func renderAll(ctx context.Context, job trimsync.Job, g *globalFlags) ([]renderedApp, error) {
	snapshot, err := job.Source.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	apps, err := render.Apps(snapshot, job.Path, job.SourceName())
	if err != nil {
		return nil, err
	}
	if job.App != "" {
		if apps = slices.DeleteFunc(apps, func(app render.App) bool { return app.Name != job.App }); len(apps) == 0 {
			return nil, fmt.Errorf("the source has no App %s", job.App)
		}
	}
	renderer := render.New(job.Render)
	defer renderer.Close()
	resolver := job.Resolver()
	resolver.Cluster = cmp.Or(g.options.ClusterName, "default")
	rendered := make([]renderedApp, len(apps))
	var group errgroup.Group
	group.SetLimit(8)
	for i, app := range apps {
		group.Go(func() error {
			app.Spec.Namespace = cmp.Or(app.Spec.Namespace, g.namespace)
			output, err := renderer.Render(ctx, snapshot, app, resolver)
			rendered[i] = renderedApp{app, output, err}
			return nil
		})
	}
	return rendered, group.Wait()
}

func printRendered(rendered []renderedApp, output outputFlag) error {
	failed, items := 0, []map[string]any{}
	for _, r := range rendered {
		if r.err != nil {
			failed++
			show.On(os.Stderr).Remarks(trimsync.Plan{App: r.app.Name, Err: r.err})
			continue
		}
		notices := r.output.Notices
		if len(r.output.Objects) == 0 {
			notices = append(slices.Clip(notices), "the path "+r.app.Spec.Path+" holds no objects")
		}
		show.On(os.Stderr).Remarks(trimsync.Plan{App: r.app.Name, Notices: notices})
		var secrets redact.Values
		for _, value := range r.output.Secrets {
			secrets.Add(value)
		}
		for _, object := range r.output.Objects {
			content := presentable(object, r.app.Spec.Namespace, &secrets)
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
		return fmt.Errorf("%d of %s could not be rendered", failed, show.Count(len(rendered), "App"))
	}
	return nil
}

func presentable(object render.Object, namespace string, secrets *redact.Values) map[string]any {
	var u unstructured.Unstructured
	_ = json.Unmarshal(object.JSON, &u.Object) // render encoded it
	if redact.Secrets(nil, u.Object); object.Sensitive {
		secrets.Versions(nil, u.Object)
	}
	if object.Namespace == "" && namespace != "" {
		if namespaced, _ := openapi.IsNamespaceScoped(kyaml.TypeMeta{APIVersion: u.GetAPIVersion(), Kind: u.GetKind()}); namespaced {
			u.SetNamespace(namespace)
		}
	}
	return u.Object
}
