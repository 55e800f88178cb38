package preview

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
)

// rememberedApps keeps the ledger small.
const rememberedApps = 30

// reporter posts to the forge: one comment for each pull request, and the statuses of its head.
type reporter struct {
	forge  forge.Forge
	poster checks.Poster
	// name and fleet are as in Options, and source is the name of the source.
	name, source string
	fleet        func() checks.Fleet
	base         *baseBranch
}

// check is one of the statuses of a head.
type check string

const (
	diffCheck    check = "diff"
	previewCheck check = "preview"
)

func (r *reporter) statusName(c check) string { return r.name + " (" + string(c) + ")" }

func (r *reporter) setStatus(ctx context.Context, p *pull, c check, v checks.Verdict, url string) error {
	return r.poster.Post(ctx, p.request.Head, r.statusName(c), v, url)
}

func (r *reporter) reportComparing(ctx context.Context, p *pull) error {
	return r.setStatus(ctx, p, diffCheck, checks.Verdict{Outcome: forge.Pending, Text: "being compared"}, "")
}

// reportUnapproved tells a fork what its head waits for. earlier are the previews of a commit that was approved.
func (r *reporter) reportUnapproved(ctx context.Context, p *pull, earlier []appStatus) error {
	head := p.request.Head
	waiting := checks.Verdict{Outcome: forge.Pending, Text: "waiting for a maintainer to add the label " + approvalOf(head)}
	news := approvalNews(head, p.hasApprovalLabel(head), p.approval.unverified) + previewNews(earlier)
	return errors.Join(r.setStatus(ctx, p, diffCheck, waiting, ""), r.setComment(ctx, p, news, ""))
}

func (r *reporter) reportClosed(ctx context.Context, p *pull) error {
	return r.setComment(ctx, p, closedNews, keepPlan)
}

// reportOpen gives a pull request that has been reviewed its comment and statuses.
func (r *reporter) reportOpen(ctx context.Context, p *pull, previews []appStatus) (err error) {
	review := p.review
	for i, s := range previews {
		previews[i].inPlan = review.failsWith(s.app, s.verdict.Text)
	}
	// What was said of this head is better than that a cluster is away just now.
	if review.failure == nil || p.saved.Told != p.request.Head {
		plan := review.text(r.forge.Limits().Comment - newsBytes)
		if plan != "" || previews != nil {
			err = r.setComment(ctx, p, previewNews(previews), plan)
		} else if p.saved.Told != "" {
			err = r.setComment(ctx, p, "", unaffectedPlan)
		}
	}
	if review.failure == nil {
		apps := review.apps()
		p.saved.Apps = apps[:min(len(apps), rememberedApps)]
	}
	return errors.Join(err, r.setStatus(ctx, p, diffCheck, review.verdict(), ""), r.setPreviewStatus(ctx, p, previews))
}

// setPreviewStatus posts how the worst of the previews stands.
func (r *reporter) setPreviewStatus(ctx context.Context, p *pull, previews []appStatus) (err error) {
	var worst appStatus
	for _, s := range previews {
		if s.verdict.Worse(worst.verdict) {
			worst = s
		}
	}
	if worst.verdict.Outcome != forge.Failure && !slices.ContainsFunc(previews, func(s appStatus) bool { return s.verdict.Outcome != "" && s.namespace != "" }) {
		err = r.poster.Retract(ctx, p.request.Head, r.statusName(previewCheck), "it was healthy, and is no longer running")
	}
	if worst.verdict.Outcome == "" {
		return err
	}
	worst.verdict.Text = worst.app + ": " + worst.verdict.Text
	if worst.verdict.Outcome != forge.Success || !worst.public {
		worst.url = ""
	}
	return errors.Join(err, r.setStatus(ctx, p, previewCheck, worst.verdict, worst.url))
}

// reportMerged reports whether the deployment of a merge has ended.
func (r *reporter) reportMerged(ctx context.Context, p *pull) (ended bool, err error) {
	if err := r.findComment(ctx, p); err != nil || strings.Contains(newsOf(p.comment.Body), endedMark) {
		return err == nil, err
	}
	fleet := r.fleet()
	tip := r.base.snapshot.Revision()
	p.landed = p.landed || tip == p.request.Merge || tip == p.holder
	behind := fleet.Reached(tip)
	if !p.landed || behind.Outcome == forge.Pending {
		return false, nil
	}
	var outcomes []appStatus
	for _, app := range slices.Compact(slices.Sorted(slices.Values(append(fleet.Touched(p.request.Merge), p.saved.Apps...)))) {
		outcomes = append(outcomes, appStatus{app: app, verdict: fleet.App(app)})
	}
	if behind.Outcome == forge.Failure {
		outcomes = []appStatus{{app: r.source, verdict: behind}}
	}
	if outcomes == nil && p.comment.ID == 0 {
		return true, nil
	}
	all := checks.Verdict{Outcome: forge.Success}
	for _, o := range outcomes {
		if o.verdict.Worse(all) {
			all = o.verdict
		}
	}
	// A pod that crashes at first may yet come up.
	ended = !slices.ContainsFunc(outcomes, func(o appStatus) bool { return o.verdict.Outcome == forge.Pending || fleet.MayRecover(o.app) })
	return ended, r.setComment(ctx, p, mergeNews(cmp.Or(p.request.Merge, tip), all.Outcome, outcomes, ended), keepPlan)
}

func (r *reporter) marker() string { return "<!-- " + r.name + " -->\n" }

func (r *reporter) findComment(ctx context.Context, p *pull) error {
	if p.comment != nil {
		return nil
	}
	found, err := r.forge.Comment(ctx, p.request.Number, strings.TrimSpace(r.marker()))
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	p.comment = &found
	return nil
}

// keepPlan stands for the plan that the comment has.
const keepPlan = "\x00"

// setComment makes the one comment say this, unless it does.
func (r *reporter) setComment(ctx context.Context, p *pull, news, plan string) error {
	if err := r.findComment(ctx, p); err != nil {
		return err
	}
	if plan == keepPlan {
		plan = planOf(p.comment.Body)
	}
	next := forge.Comment{ID: p.comment.ID, Body: r.marker() + compose(r.name, news, plan)}
	if next.Body == strings.TrimSpace(p.comment.Body) {
		p.saved.Told = p.request.Head
		return nil
	}
	var err error
	// After an error it may have been stored all the same, or deleted by somebody.
	next.ID, err = r.forge.PutComment(ctx, p.request.Number, next)
	if err != nil {
		p.comment = nil
		return err
	}
	p.comment = &next
	p.saved.Told = p.request.Head
	return nil
}
