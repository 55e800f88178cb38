package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// ownerPrefix and a number make the owner of a pull request's previews.
const ownerPrefix = "pr-"

func (p *pull) owner() string { return ownerPrefix + strconv.FormatInt(p.Number, 10) }

func (p *pull) borrower(app string) string { return pool.Borrower(p.owner(), app) }

// running is a preview that there is: a guest of the desk's own, or an instance of a pool.
type running struct {
	trimsync.Standing
	owner string
	// loan has no Borrower for one of the desk's own.
	loan pool.Loan
	// stray is true if it has lost its record.
	stray  bool
	remove func()
}

// runs is false for a loan whose instance has yet to be started.
func (r running) runs() bool { return r.stray || len(r.Record.Outputs) > 0 }

func (d *desk) running() []running {
	all := d.own()
	if keeper := d.keeper; keeper != nil {
		for _, loan := range keeper.Loans() {
			r := running{Standing: loan.Standing, loan: loan, stray: loan.Stray, remove: func() { keeper.Return(loan.Borrower) }}
			r.Record = cmp.Or(r.Record, &inventory.Record{App: loan.Instance})
			r.Leaving = loan.Returned
			r.owner, _, _ = strings.Cut(loan.Borrower, "/")
			all = append(all, r)
		}
	}
	return all
}

func (d *desk) previewsOf(p *pull) []running {
	return slices.DeleteFunc(d.running(), func(r running) bool { return r.owner != p.owner() })
}

// namesOf are those that an App's preview may have, in the order in which they are tried.
func (d *desk) namesOf(p *pull, app string) []string {
	names := []string{naming.Label(app, "-"+p.owner(), "")}
	for i := range 3 {
		names = append(names, naming.Label(app, "-"+p.owner(), fmt.Sprint(d.Name, i)))
	}
	return names
}

// serves reports whether r is an App's preview, and of the sort that the base asks for.
func (d *desk) serves(r running, p *pull, app string) bool {
	if name := d.declared[app].Spec.Previews.Pool; name != "" {
		// One that runs stays on its instance, as when the pool is renamed.
		return r.loan.Borrower == p.borrower(app) && (r.loan.Pool == name || r.runs())
	}
	return r.loan.Borrower == "" && slices.Contains(d.namesOf(p, app), r.Record.App)
}

// find returns an empty record if there is none.
func (d *desk) find(p *pull, app string) (running, bool) {
	for _, r := range d.previewsOf(p) {
		if d.serves(r, p, app) {
			return r, true
		}
	}
	return running{Standing: trimsync.Standing{Record: &inventory.Record{}}}, false
}

// expiry is when the previews of a pull request are due to go, if ever.
func (d *desk) expiry(p *pull) time.Time {
	if ttl := d.Source.Previews.TTL.Duration; ttl > 0 {
		return p.Since.Add(ttl).Round(time.Second)
	}
	return time.Time{}
}

// end is when a preview is removed with no word from the forge, if ever. Its record may be from before
// the last push, as after a restore, so a head that is not known to be previewed counts as pushed at the start.
func (d *desk) end(r running, p *pull) time.Time {
	terms := d.Source.Previews
	switch {
	case terms == nil || r.Record.Terms.Expires.IsZero() && !r.stray:
		return r.Record.Terms.Expires
	case terms.TTL.Duration == 0:
		return time.Time{}
	}
	ends := []time.Time{r.Record.Terms.Expires, d.expiry(p)}
	if r.stray || !p.missing && (p.Head == "" || p.Head != p.Previewed) {
		ends = append(ends, d.started.Add(terms.TTL.Duration))
	}
	return slices.MaxFunc(ends, time.Time.Compare)
}

// labelled reports whether the operator lets a pull request have previews.
func (d *desk) labelled(p *pull) bool {
	terms := d.Source.Previews
	return terms != nil && (terms.Label == "" || slices.Contains(p.Labels, terms.Label))
}

// withdraw tears down all the previews of a pull request.
func (d *desk) withdraw(p *pull) {
	for _, r := range d.previewsOf(p) {
		r.remove()
	}
	clear(p.placed)
	p.Previewed = ""
	p.Since = time.Time{}
}

// follow returns the pull request of a preview, or nil if its owner names none.
func (d *desk) follow(r running) *pull {
	number, err := strconv.ParseInt(strings.TrimPrefix(r.owner, ownerPrefix), 10, 64)
	if err != nil {
		return nil
	}
	if d.pulls[number] == nil {
		d.Poll.Send()
	}
	p := d.pull(number)
	if p.Told == "" && r.runs() {
		p.Told = forgottenHead
	}
	return p
}

// survey has the pull request of every preview followed, and removes those that
// have expired, for which it needs no forge. It returns when the next one does.
func (d *desk) survey() time.Time {
	next := never()
	for _, r := range d.running() {
		end := r.Record.Terms.Expires
		if p := d.follow(r); p != nil {
			end = d.end(r, p)
		}
		// A restart may have come between the deletion of the namespace and that of the record.
		if (inventory.Terms{Expires: end}).Expired() || r.Record.Status.Phase == inventory.Deleting {
			r.remove()
		} else if !end.IsZero() {
			next = earliest(next, end)
		}
	}
	return next
}
