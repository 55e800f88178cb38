package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/report/checks"
	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// deployer starts, updates and removes the previews of a pull request.
type deployer struct {
	host *trimsync.Host
	// cluster is that of the previews, and job is the source's as it would be there.
	cluster string
	job     trimsync.Job
	// sourceReachesCluster is false if the source is not synced there, and so has no pools there.
	sourceReachesCluster bool

	base     *baseBranch
	policy   policy
	registry *registry
	builder  *builder
}

// openProposal fetches a pull request when it is first called, which most rounds never need.
type openProposal func() (*source.Proposal, error)

// reconcile makes the previews what the review says that they should be.
func (d *deployer) reconcile(ctx context.Context, p *pull, proposal openProposal) (all []appStatus, err error) {
	r := p.review
	for _, app := range r.premature {
		all = append(all, remark(app, "has no preview until the base branch turns previews on for it"))
	}
	if !d.policy.allows(p) {
		d.withdraw(p)
		for _, app := range r.previewed {
			all = append(all, remark(app, "gets a preview once the pull request has the label "+code(d.policy.terms.Label)))
		}
		return all, nil
	}
	for _, app := range r.previewed {
		status, failure := d.reconcileApp(ctx, p, app, proposal)
		all = append(all, status)
		err = errors.Join(err, failure)
	}
	if r.failure != nil || r.undeclared || d.base.inDoubt() {
		return all, err
	}
	maps.DeleteFunc(p.deployed, func(app, _ string) bool { return !slices.Contains(r.previewed, app) })
	for _, preview := range d.registry.of(p) {
		if !slices.ContainsFunc(r.previewed, func(app string) bool { return d.registry.serves(preview, p, app) }) {
			preview.remove()
		}
	}
	return all, err
}

// withdraw tears down all the previews of a pull request.
func (d *deployer) withdraw(p *pull) {
	for _, preview := range d.registry.of(p) {
		preview.remove()
	}
	clear(p.deployed)
	p.saved.Previewed = ""
	p.saved.Since = time.Time{}
}

var deploying = checks.Verdict{Outcome: forge.Pending, Text: "being deployed"}

func (d *deployer) reconcileApp(ctx context.Context, p *pull, app string, proposal openProposal) (status appStatus, err error) {
	status = appStatus{app: app, verdict: deploying}
	head := p.request.Head
	most := *d.policy.terms.Max
	preview, exists := d.registry.find(p, app)
	switch {
	case p.saved.Previewed == head && (inventory.Terms{Expires: d.policy.expiry(p)}).Expired():
		if exists {
			preview.remove()
		}
		return remark(app, "has expired; the next push brings it back"), nil
	case preview.leaving:
		delete(p.deployed, app)
		return status, nil
	case !exists && len(d.registry.all()) >= most:
		status.verdict.Text = fmt.Sprintf("waiting for its turn, as at most %s may run", wording.Count(most, "preview"))
		return status, nil
	case d.base.poolOf(app) != "" && !preview.runs():
		status.verdict, err = d.borrow(p, app, preview)
		return status, err
	case p.saved.Previewed != head:
		p.saved.Previewed = head
		p.saved.Since = time.Now().UTC()
		p.saved.Fenced = true
	}
	inputs := head + d.base.specOf(app)
	if !exists || p.deployed[app] != inputs {
		if err := d.deploy(ctx, p, app, preview, proposal); err != nil {
			_, taken := errors.AsType[takenError](err)
			_, noPool := errors.AsType[pool.NotFoundError](err)
			if taken || noPool {
				status.verdict = checks.Verdict{Outcome: forge.Failure, Text: err.Error()}
			}
			return status, err
		}
		p.deployed[app] = inputs
		preview, _ = d.registry.find(p, app)
	}
	d.locate(&status, p, preview)
	if preview.current {
		status.verdict = checks.Of(preview.record)
		status.notices = preview.record.Status.Notices
	}
	return status, nil
}

// locate says where a preview is, if any of it is there.
func (d *deployer) locate(status *appStatus, p *pull, preview preview) {
	if len(preview.record.Entries) == 0 {
		return
	}
	domain := d.policy.terms.Domain
	status.namespace = preview.record.Terms.Home
	status.expires = d.policy.expiry(p)
	status.url = preview.record.Declaration.URL
	status.public = domain != "" && strings.HasSuffix(status.url, "."+domain)
}

// earlier tells of the previews that a fork has from a commit that was approved.
func (d *deployer) earlier(p *pull) (all []appStatus) {
	for _, app := range p.saved.Apps {
		preview, exists := d.registry.find(p, app)
		if exists && !preview.leaving {
			status := remark(app, fmt.Sprintf("stays at the commit %.12s", p.saved.Previewed))
			d.locate(&status, p, preview)
			all = append(all, status)
		}
	}
	return all
}

// errEarly means that how a preview stands is not known yet, and nothing should be said.
var errEarly = errors.New("the pools have not been read yet")

// borrow asks a pool for an instance, and says why there is none to put the preview on yet.
func (d *deployer) borrow(p *pull, app string, preview preview) (checks.Verdict, error) {
	delete(p.deployed, app)
	name := d.base.poolOf(app)
	refusal := preview.loan.Err
	switch {
	case !d.sourceReachesCluster || !slices.Contains(pool.Declared(d.job, d.cluster, d.base.snapshot), name):
		return checks.Verdict{Outcome: forge.Failure, Text: pool.Undeclared(name, d.cluster).Error()}, nil
	case d.registry.lender == nil:
		return deploying, errEarly
	case errors.Is(refusal, pool.ErrFull):
		return checks.Verdict{Outcome: forge.Pending, Text: "waiting for an instance of the pool " + name + ", which is full"}, nil
	case refusal != nil:
		return checks.Verdict{Outcome: forge.Failure, Text: refusal.Error()}, nil
	case preview.record.Progress.Stuck:
		return checks.Verdict{Outcome: forge.Failure, Text: "the pool's instance has failed: " + preview.record.Status.Message}, nil
	}
	d.registry.lender.Borrow(p.borrower(app), name)
	return deploying, nil
}

// deploy renders an App from the head, for the namespace that it has or else a new one.
func (d *deployer) deploy(ctx context.Context, p *pull, app string, preview preview, proposal openProposal) (err error) {
	home := preview.record.App
	if home == "" {
		home, err = d.registry.freeName(ctx, p, app)
		if err != nil {
			return err
		}
	}
	proposed, err := proposal()
	if err != nil {
		return err
	}
	confinement := d.policy.confinement(home)
	confinement.Unfenced = !p.saved.Fenced && unfenced(preview.record)
	build := func(revisions render.Revisions) (trimsync.Guest, error) {
		return d.builder.build(ctx, p, app, home, confinement, proposed, revisions)
	}
	switch {
	case preview.loan.Borrower == "":
	case d.registry.lender == nil:
		return errEarly
	default:
		return d.registry.lender.Overlay(ctx, preview.loan, d.base.poolOf(app), build, confinement, d.policy.ageKeys)
	}
	guest, err := d.builder.cluster.RenderGuest(ctx, trimsync.Job{Name: SourceOf(d.builder.source)}, home, build)
	if err != nil {
		return err
	}
	return d.host.Set(guest)
}
