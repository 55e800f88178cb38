package preview

import (
	"context"
	"encoding/json"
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

// standing is one line of a comment: how an App's preview, or its deployment, stands.
type standing struct {
	app, namespace, url string
	// public is true if url is under the previews' domain.
	public  bool
	expires time.Time
	notices []string
	// told is true if the plan has the same error.
	told bool
	// Verdict has no Outcome for a preview that is not meant to follow the head. Then its Text is Markdown.
	checks.Verdict
}

// place makes the previews what the review says that they should be.
func (d *desk) place(ctx context.Context, p *pull, proposal func() (*source.Proposal, error)) (all []standing, err error) {
	r := p.review
	for _, app := range r.premature {
		all = append(all, standing{app: app, Verdict: checks.Verdict{Text: "has no preview until the base branch turns previews on for it"}})
	}
	if !d.labelled(p) {
		d.withdraw(p)
		for _, app := range r.previewed {
			all = append(all, standing{app: app, Verdict: checks.Verdict{Text: "gets a preview once the pull request has the label " + code(d.Source.Previews.Label)}})
		}
		return all, nil
	}
	for _, app := range r.previewed {
		s, failure := d.placeOne(ctx, p, app, proposal)
		all = append(all, s)
		err = errors.Join(err, failure)
	}
	if r.failure != nil || r.undeclared || d.baseInDoubt() {
		return all, err
	}
	maps.DeleteFunc(p.placed, func(app, _ string) bool { return !slices.Contains(r.previewed, app) })
	for _, stray := range d.previewsOf(p) {
		if !slices.ContainsFunc(r.previewed, func(app string) bool { return d.serves(stray, p, app) }) {
			stray.remove()
		}
	}
	return all, err
}

// baseInDoubt reports whether a fault of the base branch may hide that it has previews for an App.
func (d *desk) baseInDoubt() bool {
	return d.declared == nil || slices.ContainsFunc(slices.Collect(maps.Values(d.declared)), func(app render.App) bool { return app.Err != nil })
}

var deploying = checks.Verdict{Outcome: forge.Pending, Text: "being deployed"}

func (d *desk) placeOne(ctx context.Context, p *pull, app string, proposal func() (*source.Proposal, error)) (s standing, err error) {
	s = standing{app: app, Verdict: deploying}
	terms, lender := d.Source.Previews, d.declared[app].Spec.Previews.Pool
	preview, exists := d.find(p, app)
	switch {
	case p.Previewed == p.Head && (inventory.Terms{Expires: d.expiry(p)}).Expired():
		s.Verdict = (checks.Verdict{Text: "has expired; the next push brings it back"})
		if exists {
			preview.remove()
		}
		return s, nil
	case preview.Leaving:
		delete(p.placed, app)
		return s, nil
	case !exists && len(d.running()) >= *terms.Max:
		s.Text = fmt.Sprintf("waiting for its turn, as at most %s may run", wording.Count(*terms.Max, "preview"))
		return s, nil
	case lender != "" && !preview.runs():
		s.Verdict, err = d.borrow(p, app, lender, preview)
		return s, err
	case p.Previewed != p.Head:
		p.Previewed = p.Head
		p.Since = time.Now().UTC()
		p.Fenced = true
	}
	spec, _ := json.Marshal(d.declared[app].Spec) // it was decoded from JSON
	if made := p.Head + string(spec); !exists || p.placed[app] != made {
		if err := d.deploy(ctx, p, app, preview, proposal); err != nil {
			_, taken := errors.AsType[takenError](err)
			if _, noPool := errors.AsType[pool.NotFoundError](err); taken || noPool {
				s.Verdict = checks.Verdict{Outcome: forge.Failure, Text: err.Error()}
			}
			return s, err
		}
		p.placed[app] = made
		preview, _ = d.find(p, app)
	}
	d.locate(&s, p, preview)
	if preview.Current {
		s.Verdict = checks.Of(preview.Record)
		s.notices = preview.Record.Status.Notices
	}
	return s, nil
}

// locate says where a preview is, if any of it is there.
func (d *desk) locate(s *standing, p *pull, preview running) {
	if domain := d.Source.Previews.Domain; len(preview.Record.Entries) > 0 {
		s.namespace = preview.Record.Terms.Home
		s.expires = d.expiry(p)
		s.url = preview.Record.Declaration.URL
		s.public = domain != "" && strings.HasSuffix(s.url, "."+domain)
	}
}

// earlier tells of the previews that a fork has from a commit that was approved.
func (d *desk) earlier(p *pull) (all []standing) {
	for _, app := range p.Apps {
		if preview, exists := d.find(p, app); exists && !preview.Leaving {
			s := standing{app: app, Verdict: checks.Verdict{Text: fmt.Sprintf("stays at the commit %.12s", p.Previewed)}}
			d.locate(&s, p, preview)
			all = append(all, s)
		}
	}
	return all
}

// errEarly means that how a preview stands is not known yet, and nothing should be said.
var errEarly = errors.New("the pools have not been read yet")

// borrow asks a pool for an instance, and says why there is none to put the preview on yet.
func (d *desk) borrow(p *pull, app, name string, preview running) (checks.Verdict, error) {
	delete(p.placed, app)
	_, reached := d.Jobs[d.home.Name()]
	switch err := preview.loan.Err; {
	case !reached || !slices.Contains(pool.Declared(d.Home, d.home.Name(), d.base), name):
		return checks.Verdict{Outcome: forge.Failure, Text: pool.Undeclared(name, d.home.Name()).Error()}, nil
	case d.keeper == nil:
		return deploying, errEarly
	case errors.Is(err, pool.ErrFull):
		return checks.Verdict{Outcome: forge.Pending, Text: "waiting for an instance of the pool " + name + ", which is full"}, nil
	case err != nil:
		return checks.Verdict{Outcome: forge.Failure, Text: err.Error()}, nil
	case preview.Record.Progress.Stuck:
		return checks.Verdict{Outcome: forge.Failure, Text: "the pool's instance has failed: " + preview.Record.Status.Message}, nil
	}
	d.keeper.Borrow(p.borrower(app), name)
	return deploying, nil
}

type takenError []string

func (e takenError) Error() string {
	return "each name that its namespace may have is taken: " + strings.Join(e, ", ") + "; delete one of those namespaces"
}

// deploy renders an App from the head, for the namespace that it has or else a new one.
func (d *desk) deploy(ctx context.Context, p *pull, app string, preview running, proposal func() (*source.Proposal, error)) error {
	home := preview.Record.App
	for _, name := range d.namesOf(p, app) {
		if home != "" {
			break
		}
		vacant, err := d.host.Vacant(ctx, name)
		if err != nil {
			return err
		}
		if vacant && !slices.ContainsFunc(d.host.Guests(), func(guest trimsync.Standing) bool { return guest.Record.App == name }) {
			home = name
		}
	}
	if home == "" {
		return takenError(d.namesOf(p, app))
	}
	proposed, err := proposal()
	if err != nil {
		return err
	}
	confinement := d.confinement(home)
	confinement.Unfenced = !p.Fenced && unfenced(preview.Record)
	guest, err := d.guest(ctx, p, app, home, confinement, proposed)
	switch {
	case err != nil:
		return err
	case preview.loan.Borrower == "":
		return d.host.Set(guest)
	case d.keeper == nil:
		return errEarly
	default:
		return d.keeper.Dress(ctx, preview.loan, d.declared[app].Spec.Previews.Pool, guest, confinement, d.ageKeys)
	}
}
