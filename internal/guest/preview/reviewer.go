package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/concurrent/shared"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

// reviewer finds out what merging a pull request would do, and which of its Apps get a preview.
type reviewer struct {
	// These are as in Options.
	forge   forge.Forge
	jobs    map[string]trimsync.Job
	cluster func(name string) *trimsync.Cluster
	poll    await.Signal

	base      *baseBranch
	policy    policy
	builder   *builder
	renderers *renderers
	// key is that of the stand-ins.
	key    []byte
	random randomValues
}

// propose fetches the head of a pull request, and merges it into the base. The caller must close the result.
func (v *reviewer) propose(ctx context.Context, request forge.PullRequest) (*source.Proposal, error) {
	ancestor, err := v.forge.Ancestor(ctx, request, v.base.snapshot.Revision())
	if err != nil {
		return nil, err
	}
	proposal, err := v.base.snapshot.Propose(ctx, request.Ref, ancestor)
	if err != nil {
		return nil, err
	}
	// An approval is of one commit.
	if found := proposal.Head.Revision(); found != request.Head {
		v.poll.Send()
		return nil, errors.Join(fmt.Errorf("%s is at %s, where the forge said %s", request.Ref, found, request.Head), proposal.Close())
	}
	return proposal, nil
}

// isOutdated reports whether a pull request must be compared, for the first time or again.
func (v *reviewer) isOutdated(p *pull, fleet checks.Fleet) bool {
	return p.review == nil || p.review.failure != nil || p.review.key != v.keyOf(p, fleet)
}

// keyOf changes when the review that a pull request has may have. A commit to the base that leaves its Apps alone is no reason.
func (v *reviewer) keyOf(p *pull, fleet checks.Fleet) string {
	key := fmt.Sprint(p.request.Head, slices.Sorted(maps.Keys(v.base.apps)))
	if p.review.conflicts != nil || p.review.undeclared {
		key += v.base.snapshot.Revision()
	}
	for _, app := range p.review.apps() {
		key += v.base.specOf(app)
		for _, cluster := range slices.Sorted(maps.Keys(fleet)) {
			if r := fleet.Record(cluster, app); r != nil {
				key += fmt.Sprint(r.Progress.Seen, r.Status.Phase == inventory.Applying)
			}
		}
	}
	return key
}

func (v *reviewer) compare(ctx context.Context, proposal *source.Proposal) *review {
	r := &review{conflicts: proposal.Conflicts}
	for _, name := range slices.Sorted(maps.Keys(v.jobs)) {
		plans, err := v.compareIn(ctx, name, proposal)
		if err != nil {
			r.away = append(r.away, name)
			r.failure = errors.Join(r.failure, fmt.Errorf("cluster %s: %w", name, err))
		}
		if len(v.jobs) == 1 {
			name = ""
		}
		for _, found := range plans {
			r.plans = append(r.plans, clusterPlan{found, name})
			r.undeclared = r.undeclared || found.App == ""
		}
	}
	slices.SortStableFunc(r.plans, func(a, b clusterPlan) int { return cmp.Compare(a.plan.App, b.plan.App) })
	if v.policy.terms != nil && !r.undeclared {
		r.failure = errors.Join(r.failure, v.choosePreviews(ctx, proposal, r))
	}
	return r
}

func (v *reviewer) compareIn(ctx context.Context, name string, proposal *source.Proposal) ([]diff.Plan, error) {
	cluster := v.cluster(name)
	job := v.jobs[name]
	if cluster == nil {
		return nil, errors.New("it is not connected")
	}
	resolver, err := cluster.Resolver(job)
	if err != nil {
		return nil, err
	}
	renderer := v.renderers.forCluster(name)
	var bases shared.Map[render.App]
	defer func() { renderer.Keep(slices.Collect(maps.Values(maps.Collect(bases.All)))) }()
	renderSide := func(ctx context.Context, of *source.Snapshot, app render.App, revisions render.Revisions) diff.Rendered {
		inputs := restrictedInputs{real: resolver, key: v.key, remotes: proposal.Remotes, revisions: revisions}
		if of == v.base.snapshot {
			inputs.remotes = nil
			bases.Set(app.Name, app)
		}
		return inputs.render(ctx, renderer, &v.random, of, app, bases.Get(app.Name))
	}
	return cluster.Review(ctx, job, diff.Review{Base: v.base.snapshot, Merged: proposal.Merged, Render: renderSide})
}

// choosePreviews finds the Apps that the base branch has previews for, and that the
// change affects, be it only in what their previews section adds.
func (v *reviewer) choosePreviews(ctx context.Context, proposal *source.Proposal, r *review) error {
	affected := r.apps()
	merged, err := v.base.job.Declared(proposal.Merged) // the comparison has any other error
	if errors.Is(err, source.ErrStale) {
		return err
	}
	resolver, err := v.builder.neutralResolver()
	if err != nil {
		return err
	}
	for _, app := range merged {
		base := v.base.apps[app.Name]
		changed := slices.Contains(affected, app.Name)
		if !base.Spec.Previews.On() {
			if changed && app.Spec.Previews.On() {
				r.premature = append(r.premature, app.Name)
			}
			continue
		}
		if !changed && !reflect.DeepEqual(base.Spec.Previews.Changes, render.Changes{}) {
			was := v.builder.asPreview(base, base)
			renderer := v.renderers.forPreviews()
			inputs := restrictedInputs{real: resolver, key: v.key}
			before := inputs.render(ctx, renderer, &v.random, v.base.snapshot, was, was)
			inputs.remotes = proposal.Remotes
			after := inputs.render(ctx, renderer, &v.random, proposal.Merged, v.builder.asPreview(app, base), was)
			changed = !reflect.DeepEqual(before.Output, after.Output) || fmt.Sprint(before.Err) != fmt.Sprint(after.Err)
		}
		if changed {
			r.previewed = append(r.previewed, app.Name)
		}
	}
	slices.Sort(r.previewed)
	return nil
}
