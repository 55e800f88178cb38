package pool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/guest/enclose"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// Loan is an instance that the preview of a pull request has, or has asked for.
// From the first Overlay until it is returned, its content is the borrower's.
type Loan struct {
	Borrower, Pool string
	// Instance is empty until one has been claimed, and Err says why none has.
	Instance string
	Err      error
	// Returned is true while it is being destroyed.
	Returned bool
	// Stray is true if it runs, and has lost its record.
	Stray bool
	// Standing has no Record until the instance has been started.
	Standing trimsync.Standing
}

// Borrower names the preview that a pull request has of an App.
func Borrower(owner, app string) string { return owner + "/" + app }

// Lender holds what previews ask of the pools, for its Keeper to grant. Its exported methods are safe for concurrent use.
type Lender struct {
	host      *trimsync.Host
	cluster   string
	templates *templates
	// changed starts a round of the Keeper.
	changed await.Signal

	// mu is taken before that of templates.
	mu    sync.Mutex
	loans map[string]*Loan
}

// Borrow asks for an instance, unless the borrower has one.
func (l *Lender) Borrow(borrower, pool string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loans[borrower] == nil {
		l.loans[borrower] = &Loan{Borrower: borrower, Pool: pool}
		l.changed.Send()
	}
}

// Return has a borrower's instance destroyed.
func (l *Lender) Return(borrower string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if loan := l.loans[borrower]; loan != nil && !loan.Returned {
		loan.Returned = true
		l.changed.Send()
	}
}

// Loans returns them all, sorted by borrower.
func (l *Lender) Loans() (all []Loan) {
	guests := l.host.Guests()
	strays := l.host.Strays()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, borrower := range slices.Sorted(maps.Keys(l.loans)) {
		loan := *l.loans[borrower]
		loan.Stray = strays[loan.Instance]
		if i := slices.IndexFunc(guests, func(guest trimsync.Standing) bool { return guest.Record.App == loan.Instance }); i >= 0 {
			loan.Standing = guests[i]
		}
		all = append(all, loan)
	}
	return all
}

// Overlay puts a guest on top of the template of a pool, which need not be the loan's. Its objects take the place
// of those with their names. Its pods can read all of the template, which therefore gets no age keys but the borrower's.
func (l *Lender) Overlay(ctx context.Context, loan Loan, pool string, renderTop func(render.Revisions) (trimsync.Guest, error), confinement *enclose.Confinement, ageKeys func() (string, error)) error {
	t := l.templates.of(pool)
	if t == nil {
		return Undeclared(pool, l.cluster)
	}
	recordedIn := trimsync.Job{Name: SourceOf(l.templates.job.SourceName())}
	both, err := l.templates.cluster.RenderGuest(ctx, recordedIn, loan.Instance, func(revisions render.Revisions) (trimsync.Guest, error) {
		top, err := renderTop(revisions)
		if err != nil {
			return top, err
		}
		under, err := l.templates.instantiate(ctx, t, loan.Instance, func(r *render.Resolver) {
			r.AgeKeys = ageKeys
			r.Read = withoutSecrets(r.Read, loan.Instance)
			r.Revisions = revisions
		})
		if err != nil {
			return top, err
		}
		return t.beneath(top, under, confinement), nil
	})
	if err != nil {
		return err
	}
	both.App.Set = loan.Pool
	return l.host.Set(both)
}

// beneath returns a guest that has been put on top of an instance of the template.
func (t *template) beneath(top, under trimsync.Guest, confinement *enclose.Confinement) trimsync.Guest {
	if under.Err != nil && t.pool.App.Err == nil {
		under.Err = fmt.Errorf("the pool %s cannot be rendered without the secrets of production, which no preview gets: %w", t.pool.App.Name, under.Err)
	}
	top.App.Spec.Ignore = slices.Concat(top.App.Spec.Ignore, t.pool.App.Spec.Ignore)
	top.App.Spec.Health = slices.Concat(top.App.Spec.Health, t.pool.App.Spec.Health)
	top.Err = cmp.Or(top.Err, under.Err)
	if top.Err != nil {
		top.Output = nil
		return top
	}
	top.Output = confinement.Onto(top.Output, under.Output)
	return top
}

type reader = func(context.Context, render.Query) ([]byte, error)

// withoutSecrets refuses the Secrets of every namespace but home.
func withoutSecrets(read reader, home string) reader {
	return func(ctx context.Context, query render.Query) ([]byte, error) {
		if query.Kind == "Secret" && query.Namespace != home {
			return nil, fmt.Errorf("it reads the Secret %s/%s", query.Namespace, query.Name)
		}
		return read(ctx, query)
	}
}

// lend claims and retires instances as the loans ask, and returns why some could not be had.
func (l *Lender) lend(p *poolState, records map[string]*inventory.Record) map[string]error {
	l.mu.Lock()
	defer l.mu.Unlock()
	refusals := map[string]error{}
	for _, borrower := range slices.Sorted(maps.Keys(l.loans)) {
		loan := l.loans[borrower]
		in := p.of(borrower, true)
		switch {
		case loan.Pool != p.Pool:
		case loan.Returned && in != nil:
			in.Retired = true
		case !loan.Returned && in == nil && loan.Instance == "" && l.templates.areKnown():
			_, refusals[borrower] = p.claim(borrower, true, records)
		}
	}
	return refusals
}

// note takes the state of a pool once it is stored.
func (l *Lender) note(p poolState, refusals map[string]error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	has := map[string]bool{}
	for _, in := range p.Instances {
		if in.Lent && !in.Handed {
			has[in.User] = true
		} else if in.Lent {
			loan := cmp.Or(l.loans[in.User], &Loan{Borrower: in.User})
			loan.Pool = p.Pool
			loan.Instance = in.Name
			loan.Err = nil
			loan.Returned = loan.Returned || in.Retired
			l.loans[in.User] = loan
			has[in.User] = true
		}
	}
	for borrower, loan := range l.loans {
		switch {
		case loan.Pool != p.Pool || has[borrower]:
		case loan.Returned || loan.Instance != "":
			delete(l.loans, borrower)
		default:
			loan.Err = refusals[borrower]
		}
	}
}

// refuseUnknown answers the loans of pools that there are not.
func (l *Lender) refuseUnknown() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for borrower, loan := range l.loans {
		switch {
		case !l.templates.areKnown() || l.templates.of(loan.Pool) != nil || loan.Instance != "":
		case loan.Returned:
			delete(l.loans, borrower)
		default:
			loan.Err = Undeclared(loan.Pool, l.cluster)
		}
	}
}

// Undeclared says that a preview names a pool which there is not.
func Undeclared(pool, cluster string) error {
	return NotFoundError(fmt.Sprintf("the base branch has no Pool %s in the cluster %s", pool, cluster))
}
