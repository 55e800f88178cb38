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

// answer gives an open pull request its comment and statuses.
func (d *desk) answer(ctx context.Context, p *pull, previews []standing) (err error) {
	r := p.review
	for i, s := range previews {
		previews[i].told = slices.ContainsFunc(r.plans, func(plan plan) bool { return plan.App == s.app && plan.Err != nil && plan.Err.Error() == s.Text })
	}
	// What was said of this head is better than that a cluster is away just now.
	if r.failure == nil || p.Told != p.Head {
		if plan := r.text(d.Forge.Limits().Comment - newsBytes); plan != "" || previews != nil {
			err = d.say(ctx, p, previewNews(previews), plan)
		} else if p.Told != "" {
			err = d.say(ctx, p, "", unaffectedPlan)
		}
	}
	if apps := r.apps(); r.failure == nil {
		p.Apps = apps[:min(len(apps), rememberedApps)]
	}
	err = errors.Join(err, d.post(ctx, p, "diff", r.verdict(), ""))
	var worst standing
	for _, s := range previews {
		if s.Worse(worst.Verdict) {
			worst = s
		}
	}
	if worst.Outcome != forge.Failure && !slices.ContainsFunc(previews, func(s standing) bool { return s.Outcome != "" && s.namespace != "" }) {
		err = errors.Join(err, d.poster.Retract(ctx, p.Head, d.checkName("preview"), "it was healthy, and is no longer running"))
	}
	if worst.Outcome == "" {
		return err
	}
	worst.Text = worst.app + ": " + worst.Text
	if worst.Outcome != forge.Success || !worst.public {
		worst.url = ""
	}
	return errors.Join(err, d.post(ctx, p, "preview", worst.Verdict, worst.url))
}

// tellOutcome reports whether the deployment of a merge has ended.
func (d *desk) tellOutcome(ctx context.Context, p *pull) (ended bool, err error) {
	if err := d.findComment(ctx, p); err != nil || strings.Contains(newsOf(p.comment.Body), endedMark) {
		return err == nil, err
	}
	fleet := d.Fleet()
	tip := d.base.Revision()
	p.landed = p.landed || tip == p.Merge || tip == p.holder
	behind := fleet.Reached(tip)
	if !p.landed || behind.Outcome == forge.Pending {
		return false, nil
	}
	var outcomes []standing
	for _, app := range slices.Compact(slices.Sorted(slices.Values(append(fleet.Touched(p.Merge), p.Apps...)))) {
		outcomes = append(outcomes, standing{app: app, Verdict: fleet.App(app)})
	}
	if behind.Outcome == forge.Failure {
		outcomes = []standing{{app: d.Source.Name, Verdict: behind}}
	}
	if outcomes == nil && p.comment.ID == 0 {
		return true, nil
	}
	all := checks.Verdict{Outcome: forge.Success}
	for _, o := range outcomes {
		if o.Worse(all) {
			all = o.Verdict
		}
	}
	// A pod that crashes at first may yet come up.
	ended = !slices.ContainsFunc(outcomes, func(o standing) bool { return o.Outcome == forge.Pending || fleet.MayRecover(o.app) })
	return ended, d.say(ctx, p, mergeNews(cmp.Or(p.Merge, tip), all.Outcome, outcomes, ended), keepPlan)
}

func (d *desk) marker() string { return "<!-- " + d.Name + " -->\n" }

func (d *desk) findComment(ctx context.Context, p *pull) error {
	if p.comment != nil {
		return nil
	}
	found, err := d.Forge.Comment(ctx, p.Number, strings.TrimSpace(d.marker()))
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	p.comment = &found
	return nil
}

// keepPlan stands for the plan that the comment has.
const keepPlan = "\x00"

// say makes the one comment say this, unless it does.
func (d *desk) say(ctx context.Context, p *pull, news, plan string) error {
	if err := d.findComment(ctx, p); err != nil {
		return err
	}
	if plan == keepPlan {
		plan = planOf(p.comment.Body)
	}
	next := forge.Comment{ID: p.comment.ID, Body: d.marker() + compose(d.Name, news, plan)}
	if next.Body == strings.TrimSpace(p.comment.Body) {
		p.Told = p.Head
		return nil
	}
	var err error
	// After an error it may have been stored all the same, or deleted by somebody.
	next.ID, err = d.Forge.PutComment(ctx, p.Number, next)
	if err != nil {
		p.comment = nil
		return err
	}
	p.comment = &next
	p.Told = p.Head
	return nil
}
