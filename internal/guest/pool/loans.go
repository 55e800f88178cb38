package pool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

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
	trimsync.Standing
}

// Borrower names the preview that a pull request has of an App.
func Borrower(owner, app string) string { return owner + "/" + app }

// Borrow asks for an instance, unless the borrower has one.
func (k *Keeper) Borrow(borrower, pool string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.loans[borrower] == nil {
		k.loans[borrower] = &Loan{Borrower: borrower, Pool: pool}
		k.Changed.Send()
	}
}

// Return has a borrower's instance destroyed.
func (k *Keeper) Return(borrower string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if loan := k.loans[borrower]; loan != nil && !loan.Returned {
		loan.Returned = true
		k.Changed.Send()
	}
}

// Loans returns them all, sorted by borrower.
func (k *Keeper) Loans() (all []Loan) {
	guests := k.host.Guests()
	strays := k.host.Strays()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, borrower := range slices.Sorted(maps.Keys(k.loans)) {
		loan := *k.loans[borrower]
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
func (k *Keeper) Overlay(ctx context.Context, loan Loan, pool string, top trimsync.Guest, confinement *enclose.Confinement, ageKeys func() (string, error)) error {
	k.mu.Lock()
	t := k.templates[pool]
	k.mu.Unlock()
	if t == nil {
		return Undeclared(pool, k.cluster.Name())
	}
	under, err := k.instantiate(ctx, t, loan.Instance, func(r *render.Resolver) {
		r.AgeKeys = ageKeys
		r.Read = withoutSecrets(r.Read, loan.Instance)
	})
	if err != nil {
		return err
	}
	if under.Err != nil && t.Err == nil {
		under.Err = fmt.Errorf("the pool %s cannot be rendered without the secrets of production, which no preview gets: %w", pool, under.Err)
	}
	top.App.Set = loan.Pool
	top.App.Spec.Ignore = slices.Concat(top.App.Spec.Ignore, t.Spec.Ignore)
	top.App.Spec.Health = slices.Concat(top.App.Spec.Health, t.Spec.Health)
	top.Err = cmp.Or(top.Err, under.Err)
	if top.Err != nil {
		top.Output = nil
		return k.host.Set(top)
	}
	top.Output = confinement.Onto(top.Output, under.Output)
	return k.host.Set(top)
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
func (k *Keeper) lend(b *book, records map[string]*inventory.Record) map[string]error {
	k.mu.Lock()
	defer k.mu.Unlock()
	refusals := map[string]error{}
	for _, borrower := range slices.Sorted(maps.Keys(k.loans)) {
		switch loan, in := k.loans[borrower], b.of(borrower, true); {
		case loan.Pool != b.Pool:
		case loan.Returned && in != nil:
			in.Retired = true
		case !loan.Returned && in == nil && loan.Instance == "" && k.templates != nil:
			_, refusals[borrower] = b.claim(borrower, true, records)
		}
	}
	return refusals
}

// noteLoans takes a book that has been stored.
func (k *Keeper) noteLoans(b book, refusals map[string]error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	has := map[string]bool{}
	for _, in := range b.Instances {
		if in.Lent && !in.Handed {
			has[in.User] = true
		} else if in.Lent {
			loan := cmp.Or(k.loans[in.User], &Loan{Borrower: in.User})
			loan.Pool = b.Pool
			loan.Instance = in.Name
			loan.Err = nil
			loan.Returned = loan.Returned || in.Retired
			k.loans[in.User] = loan
			has[in.User] = true
		}
	}
	for borrower, loan := range k.loans {
		switch {
		case loan.Pool != b.Pool || has[borrower]:
		case loan.Returned || loan.Instance != "":
			delete(k.loans, borrower)
		default:
			loan.Err = refusals[borrower]
		}
	}
}

// refuseUnknown answers the loans of pools that there are not.
func (k *Keeper) refuseUnknown() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for borrower, loan := range k.loans {
		switch {
		case k.templates == nil || k.templates[loan.Pool] != nil || loan.Instance != "":
		case loan.Returned:
			delete(k.loans, borrower)
		default:
			loan.Err = Undeclared(loan.Pool, k.cluster.Name())
		}
	}
}

// Undeclared says that a preview names a pool which there is not.
func Undeclared(pool, cluster string) error {
	return NotFoundError(fmt.Sprintf("the base branch has no Pool %s in the cluster %s", pool, cluster))
}
