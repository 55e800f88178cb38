package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/source"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/internal/cache"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/rendering"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Review compares the two sides of a change that is not trusted.
type Review struct {
	Source *work.Source
	Cache  *cache.Cache
	Lister rendering.Lister
	Vetter rendering.Vetter
	// Memory lets an App that the change breaks keep the children that it has in the base.
	Memory *dialect.Memory
	// Reviewer begins a dry pass over an App.
	Reviewer func(ctx context.Context, app string) (*Reviewer, error)
}

// version is an App on one side of a review.
type version struct {
	target   *desired.Target
	rendered diff.Rendered
	// notices are told beside those of its bundle.
	notices []string
}

// Run returns a plan for each App that the change affects.
func (r Review) Run(ctx context.Context, change diff.Review) ([]diff.Plan, error) {
	base, _, _ := r.versions(ctx, change, change.Base, nil) // a change may mend a base that declares nothing
	merged, placement, err := r.versions(ctx, change, change.Merged, base)
	if err != nil {
		return []diff.Plan{{Err: err}}, context.Cause(ctx)
	}
	parallel.Each(4, slices.Collect(maps.Keys(merged)), func(name string) { r.atTheirRevisions(ctx, change, base[name], merged[name]) })
	said := desired.Statement{Settled: true, Apps: map[string]*desired.Target{}, Elsewhere: placement.Elsewhere, Hub: placement.Hub}
	for name, v := range merged {
		said.Apps[name] = v.target
	}
	r.forgetUnseen(base)
	r.Cache.Publish(said)

	names := slices.AppendSeq(slices.Collect(maps.Keys(base)), maps.Keys(merged))
	slices.Sort(names)
	affected := list.Filter(slices.Compact(names), func(name string) bool { return !base[name].same(merged[name]) })
	plans, failures := parallel.Map(r.Source.Concurrency, affected, func(name string) (diff.Plan, error) {
		reviewer, err := r.Reviewer(ctx, name)
		if err != nil {
			return diff.Plan{App: name}, err
		}
		return reviewer.run(ctx, base[name], merged[name])
	})
	return plans, cmp.Or(context.Cause(ctx), cmp.Or(failures...))
}

// versions renders the Apps that a snapshot sends here, and takes from known what is the same.
func (r Review) versions(ctx context.Context, change diff.Review, of *source.Snapshot, known map[string]*version) (all map[string]*version, _ rendering.Placement, _ error) {
	placement, renderApp, err := r.list(ctx, change, of)
	all = map[string]*version{}
	for name := range placement.Here {
		all[name] = &version{}
	}
	parallel.Each(4, slices.Collect(maps.Values(placement.Here)), func(app render.App) {
		rendered := renderApp(app)
		was := known[app.Name]
		if was != nil && rendered.Output != nil && was.rendered.Output == rendered.Output && reflect.DeepEqual(was.target.App.Spec, app.Spec) {
			*all[app.Name] = version{target: was.target, rendered: rendered}
			return
		}
		*all[app.Name] = r.versionOf(ctx, app, rendered)
	})
	return all, placement, err
}

// list says where the Apps of one side go, and how to render each.
func (r Review) list(ctx context.Context, change diff.Review, of *source.Snapshot) (rendering.Placement, func(render.App) diff.Rendered, error) {
	if r.Lister.Root == nil {
		apps, err := r.Lister.All(of)
		return r.Lister.Place(apps), func(app render.App) diff.Rendered { return change.Render(ctx, of, app, nil) }, err
	}
	var results shared.Map[diff.Rendered]
	// What names the base branch names the change too.
	search := dialect.NewSearch(r.Lister.Root(change.Base), r.Memory)
	progress, err := search.Run(ctx, 4, func(task dialect.Task) (*render.Output, error) {
		rendered := change.Render(ctx, of, task.App, nil)
		results.Set(task.App.Name, rendered)
		return rendered.Output, rendered.Err
	})
	placement := rendering.Placement{Here: map[string]render.App{}, Elsewhere: progress.Elsewhere, Hub: progress.Hub}
	for _, found := range progress.Apps {
		placement.Here[found.App.Name] = found.App
		rendered := results.Get(found.App.Name)
		rendered.Output, rendered.Err = found.Output, found.Err
		results.Set(found.App.Name, rendered)
	}
	return placement, func(app render.App) diff.Rendered { return results.Get(app.Name) }, err
}

func (r Review) versionOf(ctx context.Context, app render.App, rendered diff.Rendered) version {
	// A Configuration cannot be judged by its stand-ins.
	if rendered.Partial {
		return version{target: r.Source.Builder.Target(app, rendered.Output, rendered.Err), rendered: rendered}
	}
	return version{target: r.Vetter.Target(ctx, app, rendered.Output, rendered.Err), rendered: rendered}
}

// atTheirRevisions renders both sides of an App whose charts the change concerns again, no longer as installs. base may be nil.
func (r Review) atTheirRevisions(ctx context.Context, change diff.Review, base, merged *version) {
	isChanged := !base.same(merged) || !slices.Equal(base.releases(), merged.releases())
	if !isChanged || merged.bundle() == nil || base.releases() == nil && merged.releases() == nil {
		return
	}
	again := func(of *source.Snapshot, app render.App) (v version) {
		life := &rendering.Life{Digester: r.Source.Builder.Digester, Record: r.Cache.Record(app.Name), Records: r.Cache.Records}
		life.Target(ctx, nil, func() *desired.Target {
			v = r.versionOf(ctx, app, change.Render(ctx, of, app, life))
			return v.target
		})
		return v
	}
	upgraded := again(change.Merged, merged.target.App)
	// Many charts refuse an upgrade in which they do not find their own Secret.
	if upgraded.bundle() == nil && upgraded.isPartial() {
		merged.notices = []string{"its charts are compared as installs, since they cannot be rendered as upgrades without its secrets"}
		return
	}
	*merged = upgraded
	if base.bundle() == nil {
		return
	}
	if running := again(change.Base, base.target.App); running.bundle() != nil {
		*base = running
	}
}

// forgetUnseen drops the entries that the base does not render, so that the
// change is not blamed for what is withheld from both sides, or held from before.
func (r Review) forgetUnseen(base map[string]*version) {
	for _, record := range r.Cache.Records() {
		v := base[record.App]
		if v != nil && v.bundle() == nil && !v.isPartial() {
			continue
		}
		if v != nil && slices.ContainsFunc(record.Entries, isSensitive) {
			v.rendered.Partial = true
		}
		seen := *record
		seen.Entries = list.Filter(record.Entries, func(entry inventory.Entry) bool { return v.bundle().Object(entry.Key) != nil })
		r.Cache.Found(record.App, &seen)
	}
}

func isSensitive(entry inventory.Entry) bool { return entry.Sensitive }

// The methods of version take nil for an App that is absent.

func (v *version) bundle() *desired.Bundle {
	if v == nil {
		return nil
	}
	return v.target.Bundle
}

func (v *version) releases() []inventory.Release {
	if v.bundle() == nil {
		return nil
	}
	return v.bundle().Releases
}

func (v *version) isPartial() bool { return v != nil && v.rendered.Partial }

func (v *version) same(other *version) bool {
	if v == nil || other == nil {
		return v == other
	}
	was, is := v.target, other.target
	if was.Err != nil || is.Err != nil {
		return errors.Is(was.Err, is.Err) || !v.isPartial() && fmt.Sprint(was.Err) == fmt.Sprint(is.Err)
	}
	sameNotices := !other.isPartial() || slices.Equal(v.rendered.Output.Notices, other.rendered.Output.Notices)
	return was.Digest == is.Digest && reflect.DeepEqual(was.App.Spec, is.App.Spec) && sameNotices
}
