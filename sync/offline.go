package sync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
)

// Offline renders a job's Apps with no cluster.
type Offline struct {
	Job Job
	// Cluster is the name of the one that they are rendered for.
	Cluster  string
	Renderer *render.Renderer
	Resolver render.Resolver
	// Strays has those rendered too that go to a cluster which is not known.
	Strays bool
}

// offlineRenders bounds those under way.
const offlineRenders = 8

// Apps returns those of a snapshot that go to the cluster, or the one that the job is
// limited to. elsewhere has the others, each with the reason, if any, to think that a mistake.
func (o Offline) Apps(ctx context.Context, snapshot *source.Snapshot) (apps []dialect.Found, elsewhere map[string]string, err error) {
	renderApp := func(app render.App) (*render.Output, error) { return o.Renderer.Render(ctx, snapshot, app, o.Resolver) }
	isOther := func(found dialect.Found) bool { return o.Job.App != "" && found.App.Name != o.Job.App }
	if o.Job.Dialect.IsForeign() {
		root := o.Job.root(o.Cluster, snapshot)
		root.Strays = o.Strays
		search := dialect.NewSearch(root, &dialect.Memory{})
		progress, err := search.Run(ctx, offlineRenders, func(task dialect.Task) (*render.Output, error) { return renderApp(task.App) })
		apps = slices.DeleteFunc(progress.Apps, isOther)
		return apps, progress.Elsewhere, cmp.Or(err, o.checkApp(apps, progress.Elsewhere))
	}
	apps, elsewhere, err = o.declared(snapshot)
	if err != nil {
		return nil, nil, err
	}
	apps, _ = parallel.Map(offlineRenders, slices.DeleteFunc(apps, isOther), func(found dialect.Found) (dialect.Found, error) {
		found.Output, found.Err = renderApp(found.App)
		return found, nil
	})
	return apps, elsewhere, cmp.Or(context.Cause(ctx), o.checkApp(apps, elsewhere))
}

func (o Offline) declared(snapshot *source.Snapshot) (apps []dialect.Found, elsewhere map[string]string, err error) {
	declared, err := o.Job.Declared(snapshot)
	elsewhere = map[string]string{}
	for _, app := range declared {
		found, goes := o.place(app)
		if goes {
			apps = append(apps, found)
		} else {
			elsewhere[app.Name] = found.Stray
		}
	}
	return apps, elsewhere, err
}

// place returns an App of trimtab's own dialect as it is in the cluster, and whether it is to be rendered for that.
func (o Offline) place(declared render.App) (dialect.Found, bool) {
	app, goes, unknown := declared.In(o.Cluster, o.Job.known(o.Cluster))
	found := dialect.Found{App: app, Settled: true, Cluster: o.Cluster}
	if !goes {
		found.Stray = unknown
	}
	if !goes && unknown != "" && o.Strays {
		goes = true
		found.Cluster = cmp.Or(append(slices.Clone(app.Spec.Clusters), "unknown")...)
		here := o.Job.known(o.Cluster)[0]
		found.App = app.As(render.Cluster{Name: found.Cluster, Vars: here.Vars})
	}
	found.App.Spec.Namespace = cmp.Or(found.App.Spec.Namespace, o.Job.Namespace)
	return found, goes
}

func (o Offline) checkApp(apps []dialect.Found, elsewhere map[string]string) error {
	if _, isElsewhere := elsewhere[o.Job.App]; o.Job.App != "" && len(apps) == 0 && !isElsewhere {
		return errNoSuchApp(o.Job.App)
	}
	return nil
}

func errNoSuchApp(name string) error {
	return fmt.Errorf("the source has no App %s; leave --app out to see them all", name)
}

// Pools renders the templates of those that go to the cluster. With an error, they may not be all.
func (o Offline) Pools(ctx context.Context, snapshot *source.Snapshot) (templates []dialect.Found, err error) {
	pools, err := o.Job.Pools(snapshot)
	for _, pool := range pools {
		resolver := o.Resolver
		resolver.Vars = map[string]string{vars.BuiltInPrefix + "INSTANCE": pool.App.Name}
		maps.Copy(resolver.Vars, o.Job.Vars)
		if found, goes := o.place(pool.App); goes {
			found.Output, found.Err = o.Renderer.Render(ctx, snapshot, found.App, resolver)
			templates = append(templates, found)
		}
	}
	return templates, err
}
