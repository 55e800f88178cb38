package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

// Review asks what merging a change that is not trusted would do.
type Review struct {
	Base, Merged *source.Snapshot
	// Render renders an App of either. It is called for all of Base first, and
	// must return the same output or error for the same inputs.
	Render func(ctx context.Context, of *source.Snapshot, app render.App) Rendered
}

// Rendered is the result of a Review's Render.
type Rendered struct {
	Output *render.Output
	Err    error
	// Partial is true if it was denied something that a sync would have.
	Partial bool
	// Guessed, if set, tells the objects that are therefore not what a sync would apply.
	Guessed func(render.Object) bool
}

// version is an App on one side of a Review.
type version struct {
	*target
	Rendered
}

// Review returns a Plan for each App that the change affects in this cluster. It
// writes nothing. A Plan shows only the objects that the change touches, and of
// live ones only the App's own. Of an App with secret values it shows nothing
// live, and none of the server's words.
func (c *Cluster) Review(ctx context.Context, job Job, review Review) ([]diff.Plan, error) {
	job.Progress = nil
	job.Fleet = nil
	e, err := c.dryEngine(ctx, mode{}, job)
	if err != nil {
		return nil, err
	}
	defer e.close()
	base, _, _ := e.versions(ctx, review, review.Base, nil) // a change may mend a base that declares nothing
	merged, elsewhere, err := e.versions(ctx, review, review.Merged, base)
	if err != nil {
		return []diff.Plan{{Err: err}}, context.Cause(ctx)
	}
	said := statement{settled: true, apps: map[string]*target{}, elsewhere: elsewhere}
	for name, v := range merged {
		said.apps[name] = v.target
	}
	e.forgetUnseen(base)
	e.publish(said)
	names := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(merged))
	slices.Sort(names)
	affected := filter(slices.Compact(names), func(name string) bool { return !base[name].same(merged[name]) })
	plans, failures := mapEach(c.options.Concurrency, affected, func(name string) (diff.Plan, error) {
		r := &reviewer{pass: newWorker(e, name).begin(), before: base[name], after: merged[name], result: diff.Plan{App: name}}
		err := r.run(ctx)
		return r.result, err
	})
	return plans, cmp.Or(context.Cause(ctx), cmp.Or(failures...))
}

// versions renders the Apps that a snapshot sends here, and takes from known what is the same.
func (e *engine) versions(ctx context.Context, review Review, of *source.Snapshot, known map[string]*version) (map[string]*version, map[string]string, error) {
	apps, err := e.declaredApps(of)
	all := map[string]*version{}
	elsewhere := map[string]string{}
	here := e.cluster.Name()
	for _, app := range apps {
		app, goes, unknown := app.In(here, e.job.known(here))
		app.Spec.Namespace = cmp.Or(app.Spec.Namespace, e.settings.Namespace)
		if goes {
			all[app.Name] = &version{target: &target{app: app}}
		} else {
			elsewhere[app.Name] = unknown
		}
	}
	each(4, slices.Collect(maps.Values(all)), func(v *version) {
		v.Rendered = review.Render(ctx, of, v.app)
		if was := known[v.app.Name]; was != nil && v.Output != nil && was.Output == v.Output && reflect.DeepEqual(was.app.Spec, v.app.Spec) {
			v.target = was.target
			return
		}
		v.output = v.Output
		v.err = v.Err
		if v.Partial {
			e.complete(v.target) // a Configuration cannot be judged by its stand-ins
			return
		}
		completeVetted(ctx, e, v.target, nil)
	})
	return all, elsewhere, err
}

// same takes nil for an App that is absent.
func (v *version) same(other *version) bool {
	if v == nil || other == nil {
		return v == other
	}
	if v.err != nil || other.err != nil {
		return errors.Is(v.err, other.err) || !v.Partial && fmt.Sprint(v.err) == fmt.Sprint(other.err)
	}
	return v.digest == other.digest && reflect.DeepEqual(v.app.Spec, other.app.Spec) && (!other.Partial || slices.Equal(v.Output.Notices, other.Output.Notices))
}

// forgetUnseen drops the entries that the base does not render, so that the
// change is not blamed for what is withheld from both sides, or held from before.
func (e *engine) forgetUnseen(base map[string]*version) {
	for _, record := range e.sortedRecords() {
		v, seen := base[record.App], *record
		if v != nil && v.bundle == nil && !v.Partial {
			continue
		}
		objects := v.objects()
		seen.Entries = filter(record.Entries, func(entry inventory.Entry) bool { return objects[entry.Key] != nil })
		if v != nil {
			v.Partial = v.Partial || slices.ContainsFunc(record.Entries, func(entry inventory.Entry) bool { return entry.Sensitive })
		}
		e.setRecord(record.App, &seen)
	}
}

// objects holds each under its key with and without a namespace.
func (v *version) objects() map[inventory.Key]*object {
	if v == nil || v.bundle == nil {
		return nil
	}
	return v.bundle.byKey()
}
