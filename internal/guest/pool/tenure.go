package pool

import (
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// tenure says who has an instance, and until when.
type tenure struct {
	User    string    `json:"user,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Renewed is when Expires was last set, if that is known.
	Renewed time.Time `json:"renewed,omitzero"`
	// Lent is true if its user is a pull request.
	Lent bool `json:"lent,omitempty"`
	// Retired is true while it is being destroyed.
	Retired bool `json:"retired,omitempty"`
}

func (t tenure) idle() bool { return t.User == "" && !t.Retired }

func (t tenure) expired() bool { return inventory.Terms{Expires: t.Expires}.Expired() }

func (t tenure) living() bool { return !t.Retired && !t.expired() }

// renew makes Renewed later, whatever this machine's clock says.
func (t *tenure) renew(expires time.Time) {
	t.Expires = expires
	t.Renewed = time.UnixMilli(max(time.Now().UnixMilli(), t.Renewed.UnixMilli()+1)).UTC()
}

// catchUp takes a release or a longer time from another copy.
func (t *tenure) catchUp(other tenure) {
	t.Retired = t.Retired || other.Retired
	if other.User == t.User && !other.Renewed.Before(t.Renewed) && !lastsUntil(t.Expires, other.Expires) {
		t.Expires = other.Expires
		t.Renewed = other.Renewed
	}
}

// lastsUntil reports whether one expiry is no sooner than another. A zero one is never.
func lastsUntil(expires, other time.Time) bool {
	return expires.IsZero() || !other.IsZero() && !expires.Before(other)
}
