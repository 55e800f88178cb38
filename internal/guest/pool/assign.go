package pool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// ErrFull means that every instance that a pool may have is claimed.
var ErrFull = errors.New("is full")

// UnfitError means that a pool or an instance cannot be brought up.
type UnfitError struct{ error }

// claim gives a user the best instance there is, and starts its time anew. It retires none,
// since only the daemon knows whether a restore has undone a claim or a renewal.
func (p *poolState) claim(user string, lent bool, records map[string]*inventory.Record) (*instance, error) {
	best := p.of(user, lent)
	if best == nil {
		for i := range p.Instances {
			if other := &p.Instances[i]; other.idle() && (best == nil || fitnessOf(records[other.Name]) > fitnessOf(records[best.Name])) {
				best = other
			}
		}
		switch room := p.living() < p.Max; {
		case p.Max == 0 && p.Error == "":
			return nil, NotFoundError(fmt.Sprintf("the pool %s has left its source, and takes no new claim", p.Pool))
		case best != nil && fitnessOf(records[best.Name]) == ready:
		case p.Error != "":
			return nil, UnfitError{fmt.Errorf("the pool %s can start no instance: %s", p.Pool, p.Error)}
		case room && (best == nil || fitnessOf(records[best.Name]) == failed):
			best = p.add()
			best.Cold = true
		case best == nil:
			return nil, fmt.Errorf("the pool %s %w: all %d of its instances are claimed; release one, or raise its max", p.Pool, ErrFull, p.living())
		}
		best.Handed = false
	}
	best.User = user
	best.Lent = lent
	best.Asked = question(best.Asked)
	var expires time.Time
	switch {
	case p.ClaimTTL.Duration > 0 && !lent:
		expires = time.Now().Add(p.ClaimTTL.Duration).UTC().Round(time.Second)
	case p.Max == 0: // its ClaimTTL may have been lost with the ledger
		expires = best.Expires
	}
	if !expires.Equal(best.Expires) {
		best.renew(expires)
	}
	return best, nil
}

// release retires a user's instances, and returns the name of the newest, or "".
func (p *poolState) release(user string) (name string) {
	for i := range p.Instances {
		if in := &p.Instances[i]; in.User == user && !in.Lent {
			in.Retired = true
			in.Asked = question(in.Asked)
			name = in.Name
		}
	}
	return name
}

// question returns a value for Asked. One that is still open serves all who ask.
func question(open string) string { return cmp.Or(open, rand.Text()[:drawnLetters]) }
