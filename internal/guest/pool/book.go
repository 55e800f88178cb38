// Package pool keeps instances of a template started, and hands them out.
//
// Who has which instance is in one ledger for each pool. Claims, releases and the
// daemon all change it by compare-and-swap, so no two get the same, whoever crashes.
package pool

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/internal/kube/state"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// SourceOf is the name under which the instances of a source's pools are recorded.
func SourceOf(source string) string { return naming.Derive(source + ".pools") }

// book is the content of a pool's ledger.
type book struct {
	Source string `json:"source"`
	Pool   string `json:"pool"`
	// Size has a Max of 0 once the pool has left its source.
	render.Size
	// Error says why no instance can be started.
	Error string `json:"error,omitempty"`
	// Notice says what follows from an Archive that cannot be read, or written.
	Notice string `json:"notice,omitempty"`
	// Asked is a random text while a release waits for the daemon to put back what a restore of etcd has undone.
	Asked     string     `json:"asked,omitempty"`
	Instances []instance `json:"instances"`
}

type instance struct {
	Name string `json:"name"`
	// Template is a keyed digest of the one that it is started from.
	Template string `json:"template,omitempty"`
	// Handed is true once its user has been given its address.
	Handed bool `json:"handed,omitempty"`
	// Asked is a random text while a claim or a release waits for the daemon, which alone knows what a restore of etcd has undone.
	Asked string `json:"asked,omitempty"`
	// Assured is set while a restore could take back a renewal. It is the expiry that would then be left.
	Assured time.Time `json:"assured,omitzero"`
	// Cold is true if it was started for its user, so that no snapshot has it as idle.
	Cold bool `json:"cold,omitempty"`
	tenure
}

// bookIn returns false for a ledger that is no pool's.
func bookIn(ledger state.Ledger) (b book, ok bool) {
	return b, json.Unmarshal(ledger.Content, &b) == nil && b.Pool == ledger.Name && SourceOf(b.Source) == ledger.Source
}

// fitness is how good an idle instance is for a claim. A larger one is better.
type fitness int

const (
	failed fitness = iota
	starting
	ready
)

// fitnessOf takes nil for an instance that has no record yet.
func fitnessOf(r *inventory.Record) fitness {
	switch {
	case r == nil:
	case r.Status.Phase == inventory.Synced && r.Status.Health == inventory.Healthy:
		return ready
	case r.Progress.Stuck || r.Err != nil:
		return failed
	}
	return starting
}

// standing is fitnessOf, but for an instance whose user goes on using it while it is suspended.
func (i instance) standing(r *inventory.Record) fitness {
	if i.Handed && r != nil && r.Status.Phase == inventory.Suspended && r.Status.Health == inventory.Healthy {
		return ready
	}
	return fitnessOf(r)
}

// promised is the expiry that its user is told, of one that was asked for.
func (i instance) promised(asked time.Time) time.Time {
	if lastsUntil(i.Assured, asked) {
		return asked
	}
	return i.Assured
}

// ErrFull means that every instance that a pool may have is claimed.
var ErrFull = errors.New("is full")

// UnfitError means that a pool or an instance cannot be brought up.
type UnfitError struct{ error }

func (b *book) count(match func(instance) bool) (n int) {
	for _, i := range b.Instances {
		if match(i) {
			n++
		}
	}
	return n
}

func (b *book) living() int { return b.count(instance.living) }

// of returns a user's instance, or nil.
func (b *book) of(user string, lent bool) *instance {
	if i := slices.IndexFunc(b.Instances, func(i instance) bool { return i.User == user && i.Lent == lent && i.living() }); i >= 0 {
		return &b.Instances[i]
	}
	return nil
}

// named returns an instance, or nil.
func (b *book) named(name string) *instance {
	if i := slices.IndexFunc(b.Instances, func(i instance) bool { return i.Name == name }); i >= 0 {
		return &b.Instances[i]
	}
	return nil
}

const drawnLetters = 6

func (b *book) add() *instance {
	b.Instances = append(b.Instances, instance{Name: naming.Label(b.Pool, "-"+strings.ToLower(rand.Text()[:drawnLetters]), "")})
	return &b.Instances[len(b.Instances)-1]
}

// claim gives a user the best instance there is, and starts its time anew. It retires none,
// since only the daemon knows whether a restore has undone a claim or a renewal.
func (b *book) claim(user string, lent bool, records map[string]*inventory.Record) (*instance, error) {
	best := b.of(user, lent)
	if best == nil {
		for i := range b.Instances {
			if other := &b.Instances[i]; other.idle() && (best == nil || fitnessOf(records[other.Name]) > fitnessOf(records[best.Name])) {
				best = other
			}
		}
		switch room := b.living() < b.Max; {
		case b.Max == 0 && b.Error == "":
			return nil, NotFoundError(fmt.Sprintf("the pool %s has left its source, and takes no new claim", b.Pool))
		case best != nil && fitnessOf(records[best.Name]) == ready:
		case b.Error != "":
			return nil, UnfitError{fmt.Errorf("the pool %s can start no instance: %s", b.Pool, b.Error)}
		case room && (best == nil || fitnessOf(records[best.Name]) == failed):
			best = b.add()
			best.Cold = true
		case best == nil:
			return nil, fmt.Errorf("the pool %s %w: all %d of its instances are claimed; release one, or raise its max", b.Pool, ErrFull, b.living())
		}
		best.Handed = false
	}
	best.User = user
	best.Lent = lent
	best.Asked = question(best.Asked)
	var expires time.Time
	switch {
	case b.ClaimTTL.Duration > 0 && !lent:
		expires = time.Now().Add(b.ClaimTTL.Duration).UTC().Round(time.Second)
	case b.Max == 0: // its ClaimTTL may have been lost with the ledger
		expires = best.Expires
	}
	if !expires.Equal(best.Expires) {
		best.renew(expires)
	}
	return best, nil
}

// release retires a user's instances, and returns the name of the newest, or "".
func (b *book) release(user string) (name string) {
	for i := range b.Instances {
		if in := &b.Instances[i]; in.User == user && !in.Lent {
			in.Retired = true
			in.Asked = question(in.Asked)
			name = in.Name
		}
	}
	return name
}

// question returns a value for Asked. One that is still open serves all who ask.
func question(open string) string { return cmp.Or(open, rand.Text()[:drawnLetters]) }

func (b *book) retireExpired() {
	for i := range b.Instances {
		b.Instances[i].Retired = b.Instances[i].Retired || b.Instances[i].expired()
	}
}

// balance retires what is outdated or too much, and adds what is
// missing. template is empty while it is not known, and then nothing idle changes.
func (b *book) balance(template string, records map[string]*inventory.Record) {
	for i := range b.Instances {
		in := &b.Instances[i]
		if started := records[in.Name] != nil; !started && template != "" {
			in.Template = template
		}
		in.Retired = in.Retired || in.idle() && template != "" && in.Template != template
	}
	for _, worst := range []fitness{failed, starting, ready} {
		for i := range slices.Backward(b.Instances) {
			if in := &b.Instances[i]; in.idle() && fitnessOf(records[in.Name]) == worst && (b.count(instance.idle) > b.MinIdle || b.living() > b.Max) {
				in.Retired = true
			}
		}
	}
	for template != "" && b.count(instance.idle) < b.MinIdle && b.living() < b.Max {
		b.add().Template = template
	}
}

// reconcile makes the book agree with what there is, and returns the instances' records.
// An instance that the book lacks is taken in: a claimed one is kept, and an idle one then replaced.
func (b *book) reconcile(guests map[string]trimsync.Standing, unrecorded strays) map[string]*inventory.Record {
	records := map[string]*inventory.Record{}
	b.Instances = slices.DeleteFunc(b.Instances, func(in instance) bool {
		// Whoever may claim can write any name into the book.
		prefix, _, _ := strings.Cut(b.Pool[:min(len(b.Pool), 40)], ".")
		guest, exists := guests[in.Name]
		_, twice := records[in.Name]
		records[in.Name] = guest.Record
		if exists {
			return twice || guest.Record.Stored() && guest.Record.Err == nil && guest.Record.Declaration.Set != b.Pool
		}
		gone := in.Retired && in.Asked == "" && !unrecorded[in.Name]
		return twice || gone || len(validation.IsDNS1123Label(in.Name)) > 0 || !strings.HasPrefix(in.Name, strings.TrimRight(prefix, "-"))
	})
	for _, name := range slices.Sorted(maps.Keys(guests)) {
		guest := guests[name]
		if in := b.named(name); in != nil && guest.Record.Terms.Confined {
			in.Handed = true
		}
		if guest.Record.Declaration.Set == b.Pool && records[name] == nil {
			terms := guest.Record.Terms
			records[name] = guest.Record
			had := tenure{User: terms.Owner, Expires: terms.Expires, Lent: terms.Confined, Retired: guest.Leaving}
			if terms.PreviewOf != "" {
				had.User = Borrower(terms.Owner, terms.PreviewOf)
			}
			b.Instances = append(b.Instances, instance{Name: name, Handed: terms.Owner != "", tenure: had})
		}
	}
	return records
}
