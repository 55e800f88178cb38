package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

// review is what merging a pull request would do.
type review struct {
	key   string
	plans []plan
	// conflicts are files, and away the clusters that could not be asked.
	conflicts, away []string
	// previewed are the Apps that should have a preview. undeclared is true if that is not known.
	previewed  []string
	undeclared bool
	// premature are those for which only the pull request turns previews on.
	premature []string
	// failure is why it is not whole, and should be made again.
	failure error
	// written is its text, once that has been asked for.
	written string
}

// plan is that of an App in one cluster, or with no App an error of the source as a whole.
type plan struct {
	diff.Plan
	// cluster is empty if the source has only one.
	cluster string
}

func (r *review) apps() (names []string) {
	for _, p := range r.plans {
		if p.App != "" {
			names = append(names, p.App)
		}
	}
	names = append(names, r.previewed...)
	slices.Sort(names)
	return slices.Compact(names)
}

// reviewKey changes when a review may have. A commit to the base that leaves its Apps alone is no reason.
func (d *desk) reviewKey(p *pull, apps []string, fleet checks.Fleet) string {
	key := fmt.Sprint(p.Head, slices.Sorted(maps.Keys(d.declared)))
	if p.review != nil && (p.review.conflicts != nil || p.review.undeclared) {
		key += d.base.Revision()
	}
	for _, app := range apps {
		spec, _ := json.Marshal(d.declared[app].Spec) // it was decoded from JSON
		key += string(spec)
		for _, cluster := range slices.Sorted(maps.Keys(fleet)) {
			if r := fleet.Record(cluster, app); r != nil {
				key += fmt.Sprint(r.Progress.Seen, r.Status.Phase == inventory.Applying)
			}
		}
	}
	return key
}

func (d *desk) compare(ctx context.Context, proposal *source.Proposal) *review {
	r := &review{conflicts: proposal.Conflicts}
	for _, name := range slices.Sorted(maps.Keys(d.Jobs)) {
		plans, err := d.compareIn(ctx, name, proposal)
		if err != nil {
			r.away = append(r.away, name)
			r.failure = errors.Join(r.failure, fmt.Errorf("cluster %s: %w", name, err))
		}
		if len(d.Jobs) == 1 {
			name = ""
		}
		for _, found := range plans {
			r.plans = append(r.plans, plan{found, name})
			r.undeclared = r.undeclared || found.App == ""
		}
	}
	slices.SortStableFunc(r.plans, func(a, b plan) int { return cmp.Compare(a.App, b.App) })
	if d.Source.Previews != nil && !r.undeclared {
		r.failure = errors.Join(r.failure, d.choosePreviews(ctx, proposal, r))
	}
	return r
}

func (d *desk) compareIn(ctx context.Context, name string, proposal *source.Proposal) ([]diff.Plan, error) {
	cluster := d.Cluster(name)
	job := d.Jobs[name]
	if cluster == nil {
		return nil, errors.New("it is not connected")
	}
	resolver, err := cluster.Resolver(job)
	if err != nil {
		return nil, err
	}
	renderer := d.renderer(name)
	renderer.Keep(slices.Collect(maps.Values(d.declared)))
	var bases shared.Map[render.App]
	return cluster.Review(ctx, job, trimsync.Review{Base: d.base, Merged: proposal.Merged, Render: func(ctx context.Context, of *source.Snapshot, app render.App) trimsync.Rendered {
		s := seal{real: resolver, key: d.key, remotes: proposal.Remotes}
		if of == d.base {
			s.remotes = nil
			bases.Set(app.Name, app)
		}
		return s.render(ctx, renderer, &d.drawn, of, app, bases.Get(app.Name))
	}})
}

// choosePreviews finds the Apps that the base branch has previews for, and that the
// change affects, be it only in what their previews section adds.
func (d *desk) choosePreviews(ctx context.Context, proposal *source.Proposal, r *review) error {
	affected := r.apps()
	merged, err := d.Home.Declared(proposal.Merged) // the comparison has any other error
	if errors.Is(err, source.ErrStale) {
		return err
	}
	resolver, err := d.home.Resolver(d.Home)
	if err != nil {
		return err
	}
	resolver.Vars = builtIns(resolver.Vars, 0, "")
	for _, app := range merged {
		base := d.declared[app.Name]
		changed := slices.Contains(affected, app.Name)
		if !base.Spec.Previews.On() {
			if changed && app.Spec.Previews.On() {
				r.premature = append(r.premature, app.Name)
			}
			continue
		}
		if !changed && !reflect.DeepEqual(base.Spec.Previews.Changes, render.Changes{}) {
			was := d.asPreview(base, base)
			before := seal{real: resolver, key: d.key}.render(ctx, d.renderer(""), &d.drawn, d.base, was, was)
			after := seal{real: resolver, key: d.key, remotes: proposal.Remotes}.render(ctx, d.renderer(""), &d.drawn, proposal.Merged, d.asPreview(app, base), was)
			changed = !reflect.DeepEqual(before.Output, after.Output) || fmt.Sprint(before.Err) != fmt.Sprint(after.Err)
		}
		if changed {
			r.previewed = append(r.previewed, app.Name)
		}
	}
	slices.Sort(r.previewed)
	return nil
}

func (r *review) verdict() checks.Verdict {
	var counts tally
	for _, p := range r.plans {
		counts.add(p.Changes)
		if p.Err != nil {
			return checks.Verdict{Outcome: forge.Failure, Text: p.Err.Error()}
		}
	}
	switch {
	case r.away != nil:
		return checks.Verdict{Outcome: forge.Pending, Text: "waiting for the cluster " + r.away[0]}
	case len(r.plans) == 0:
		return checks.Verdict{Outcome: forge.Success, Text: "no App is affected"}
	}
	return checks.Verdict{Outcome: forge.Success, Text: wording.Count(len((&review{plans: r.plans}).apps()), "App") + ": " + counts.String()}
}
