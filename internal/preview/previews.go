package preview

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"

	"github.com/trimtab-dev/trimtab/internal/checks"
	"github.com/trimtab-dev/trimtab/internal/forge"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// ownerPrefix and a number make the owner of a pull request's previews.
const ownerPrefix = "pr-"

func (p *pull) owner() string { return ownerPrefix + strconv.FormatInt(p.Number, 10) }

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

func (d *desk) previewsOf(p *pull) []trimsync.Standing {
	return slices.DeleteFunc(d.host.Guests(), func(guest trimsync.Standing) bool { return guest.Terms.Owner != p.owner() })
}

// withdraw tears down all the previews of a pull request.
func (d *desk) withdraw(p *pull) {
	for _, guest := range d.previewsOf(p) {
		d.host.Remove(guest.App)
	}
	clear(p.placed)
	p.Previewed, p.Expires = "", time.Time{}
}

// expire needs no forge. It returns when the next preview is due.
func (d *desk) expire() time.Time {
	next := never()
	for _, guest := range d.host.Guests() {
		// A restart may have come between the deletion of the namespace and that of the record.
		if guest.Terms.Expired() || guest.Status.Phase == inventory.Deleting {
			d.host.Remove(guest.App)
		} else if !guest.Terms.Expires.IsZero() {
			next = earliest(next, guest.Terms.Expires)
		}
	}
	return next
}

// namesOf are those that an App's preview may have, in the order in which they are tried.
func (d *desk) namesOf(p *pull, app string) []string {
	names := []string{naming.Label(app, "-"+p.owner(), "")}
	for i := range 3 {
		names = append(names, naming.Label(app, "-"+p.owner(), fmt.Sprint(d.Name, i)))
	}
	return names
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
	stray := map[string]bool{}
	for _, guest := range d.previewsOf(p) {
		stray[guest.App] = true
	}
	for _, app := range r.previewed {
		s, failure := d.placeOne(ctx, p, app, proposal)
		all, err = append(all, s), errors.Join(err, failure)
		maps.DeleteFunc(stray, func(name string, _ bool) bool { return slices.Contains(d.namesOf(p, app), name) })
	}
	if r.failure == nil && !r.undeclared {
		maps.DeleteFunc(p.placed, func(app, _ string) bool { return !slices.Contains(r.previewed, app) })
		for name := range stray {
			d.host.Remove(name)
		}
	}
	return all, err
}

func (d *desk) find(p *pull, app string) (trimsync.Standing, bool) {
	guests := d.previewsOf(p)
	i := slices.IndexFunc(guests, func(guest trimsync.Standing) bool { return slices.Contains(d.namesOf(p, app), guest.App) })
	if i < 0 {
		return trimsync.Standing{}, false
	}
	return guests[i], true
}

func (d *desk) placeOne(ctx context.Context, p *pull, app string, proposal func() (*source.Proposal, error)) (s standing, err error) {
	s = standing{app: app, Verdict: checks.Verdict{Outcome: forge.Pending, Text: "being deployed"}}
	terms := d.Source.Previews
	guest, exists := d.find(p, app)
	switch {
	case p.Previewed == p.Head && !p.Expires.IsZero() && !time.Now().Before(p.Expires):
		s.Verdict = checks.Verdict{Text: "expired; the next push brings it back"}
		return s, nil
	case guest.Leaving:
		delete(p.placed, app)
		return s, nil
	case !exists && len(d.host.Guests()) >= *terms.Max:
		s.Text = fmt.Sprintf("waiting for one of the %d previews that may run at once to end", *terms.Max)
		return s, nil
	case p.Previewed != p.Head:
		if p.Previewed, p.Expires = p.Head, (time.Time{}); terms.TTL.Duration > 0 {
			p.Expires = time.Now().Add(terms.TTL.Duration).UTC().Truncate(time.Second)
		}
	}
	spec, _ := json.Marshal(d.declared[app].Spec) // it was decoded from JSON
	if made := p.Head + string(spec); !exists || p.placed[app] != made {
		if !exists {
			guest.Record = &inventory.Record{}
		}
		if err := d.deploy(ctx, p, app, guest.App, proposal); err != nil {
			if _, taken := errors.AsType[takenError](err); taken {
				s.Verdict = checks.Verdict{Outcome: forge.Failure, Text: err.Error()}
			}
			return s, err
		}
		p.placed[app] = made
		guest, _ = d.find(p, app)
	}
	if s.namespace, s.expires = guest.Terms.Home, p.Expires; guest.Current {
		s.Verdict, s.url = checks.Of(guest.Record), guest.Declaration.URL
		s.public, s.notices = terms.Domain != "" && strings.HasSuffix(s.url, "."+terms.Domain), guest.Status.Notices
	}
	return s, nil
}

type takenError []string

func (e takenError) Error() string {
	return "each name that its namespace may have is taken: " + strings.Join(e, ", ")
}

// deploy renders an App from the head, for the namespace that it has or else a new one.
func (d *desk) deploy(ctx context.Context, p *pull, app, home string, proposal func() (*source.Proposal, error)) error {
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
	if err != nil {
		return err
	}
	return d.host.Set(guest)
}
