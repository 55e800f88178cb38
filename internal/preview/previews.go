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

	"github.com/trimtab-dev/trimtab/internal/pool"

	"github.com/trimtab-dev/trimtab/internal/checks"
	"github.com/trimtab-dev/trimtab/internal/forge"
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
	// Verdict has no Outcome for a preview that is not meant to be there.
	checks.Verdict
}

// place makes the previews what the review says that they should be.
func (d *desk) place(ctx context.Context, p *pull, proposal func() (*source.Proposal, error)) (all []standing, err error) {
	terms, r := d.Source.Previews, p.review
	if terms == nil || terms.Label != "" && !slices.Contains(p.Labels, terms.Label) {
		d.withdraw(p)
		for _, app := range r.previewed {
			all = append(all, standing{app: app, Verdict: checks.Verdict{Text: "to get a preview, add the label " + terms.Label}})
		}
		return all, nil
	}
	for _, app := range r.previewed {
		s, failure := d.placeOne(ctx, p, app, proposal)
		all, err = append(all, s), errors.Join(err, failure)
	}
	if r.failure != nil || r.undeclared {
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

var deploying = checks.Verdict{Outcome: forge.Pending, Text: "being deployed"}

func (d *desk) placeOne(ctx context.Context, p *pull, app string, proposal func() (*source.Proposal, error)) (s standing, err error) {
	s = standing{app: app, Verdict: deploying}
	terms, lender := d.Source.Previews, d.declared[app].Spec.Previews.Pool
	preview, exists := d.find(p, app)
	switch {
	case p.Previewed == p.Head && !p.Expires.IsZero() && !time.Now().Before(p.Expires):
		s.Verdict = checks.Verdict{Text: "expired; the next push brings it back"}
		return s, nil
	case preview.Leaving:
		delete(p.placed, app)
		return s, nil
	case !exists && len(d.running()) >= *terms.Max:
		s.Text = fmt.Sprintf("waiting for one of the %d previews that may run at once to end", *terms.Max)
		return s, nil
	case lender != "" && len(preview.Outputs) == 0:
		s.Verdict, err = d.borrow(p, app, lender, preview)
		return s, err
	case p.Previewed != p.Head:
		if p.Previewed, p.Expires = p.Head, (time.Time{}); terms.TTL.Duration > 0 {
			p.Expires = time.Now().Add(terms.TTL.Duration).UTC().Truncate(time.Second)
		}
	}
	spec, _ := json.Marshal(d.declared[app].Spec) // it was decoded from JSON
	if made := p.Head + string(spec); !exists || p.placed[app] != made {
		if err := d.deploy(ctx, p, app, preview, proposal); err != nil {
			if _, taken := errors.AsType[takenError](err); taken {
				s.Verdict = checks.Verdict{Outcome: forge.Failure, Text: err.Error()}
			}
			return s, err
		}
		p.placed[app] = made
		preview, _ = d.find(p, app)
	}
	if s.namespace, s.expires = preview.Terms.Home, p.Expires; preview.Current {
		s.Verdict, s.url, s.notices = checks.Of(preview.Record), preview.Declaration.URL, preview.Status.Notices
		s.public = terms.Domain != "" && strings.HasSuffix(s.url, "."+terms.Domain)
	}
	return s, nil
}

// errEarly means that how a preview stands is not known yet, and nothing should be said.
var errEarly = errors.New("the pools have not been read yet")

// borrow asks a pool for an instance, and says why there is none to put the preview on yet.
func (d *desk) borrow(p *pull, app, name string, preview running) (checks.Verdict, error) {
	delete(p.placed, app)
	keeper := d.Pools()
	_, reached := d.Jobs[d.home.Name()]
	switch err := preview.loan.Err; {
	case !reached || !slices.Contains(pool.Declared(d.Home, d.home.Name(), d.base), name):
		return checks.Verdict{Outcome: forge.Failure, Text: fmt.Sprintf("the base branch has no Pool %s in the cluster %s", name, d.home.Name())}, nil
	case keeper == nil:
		return deploying, errEarly
	case errors.Is(err, pool.ErrFull):
		return checks.Verdict{Outcome: forge.Pending, Text: "waiting for an instance of the pool " + name + ", which is full"}, nil
	case err != nil:
		return checks.Verdict{Outcome: forge.Failure, Text: err.Error()}, nil
	case preview.Progress.Stuck:
		return checks.Verdict{Outcome: forge.Failure, Text: "the pool's instance has failed: " + preview.Status.Message}, nil
	}
	keeper.Borrow(p.borrower(app), name)
	return deploying, nil
}

type takenError []string

func (e takenError) Error() string {
	return "each name that its namespace may have is taken: " + strings.Join(e, ", ")
}

// deploy renders an App from the head, for the namespace that it has or else a new one.
func (d *desk) deploy(ctx context.Context, p *pull, app string, preview running, proposal func() (*source.Proposal, error)) error {
	home := preview.App
	for _, name := range d.namesOf(p, app) {
		if home != "" {
			break
		}
		vacant, err := d.host.Vacant(ctx, name)
		if err != nil {
			return err
		}
		if vacant && !slices.ContainsFunc(d.host.Guests(), func(guest trimsync.Standing) bool { return guest.App == name }) {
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
	guest, err := d.guest(ctx, p, app, home, proposed)
	switch keeper := d.Pools(); {
	case err != nil:
		return err
	case preview.loan.Borrower == "":
		return d.host.Set(guest)
	case keeper == nil:
		return errEarly
	default:
		return keeper.Dress(ctx, preview.loan, guest)
	}
}
