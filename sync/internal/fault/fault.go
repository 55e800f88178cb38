// Package fault sorts the failures of a sync by what they mean for the rest of an App.
package fault

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Class says what a failure means for the rest of its App. A larger one weighs more.
type Class int

const (
	// Awaited failures last until another App has done its part.
	Awaited Class = iota
	// Transient failures say nothing about the object, so the others go on.
	Transient
	// Contested failures are about the object itself, and stop the App's changes. Another App may lift one.
	Contested
	// Rejected failures are as contested ones, but only a change of the App or the cluster lifts them.
	Rejected
)

// Fault is a failure with its class.
type Fault struct {
	Class Class
	// Text is safe to show.
	Text string
	// Unmasked, if set, is the text with all the server's words. It is not safe to show.
	Unmasked string
	// Webhook is true if an admission webhook could not be reached.
	Webhook bool
	// Policy is true if an admission policy refused the object.
	Policy bool
	// Own is true if it follows from the source alone.
	Own bool
	// Obstructed is true if another object of the source is in the way, so that it says nothing against the change.
	Obstructed bool
}

// NewTransient returns the fault of an error that says nothing about any object.
func NewTransient(err error) *Fault { return &Fault{Class: Transient, Text: err.Error()} }

// Is reports whether there is a fault, and it is of a class.
func (f *Fault) Is(class Class) bool { return f != nil && f.Class == class }

// Stops reports whether there is a fault, and it stops the App's changes.
func (f *Fault) Stops() bool { return f != nil && f.Class >= Contested }

// IsObstructed reports whether there is a fault, and it is due to another object of the source.
func (f *Fault) IsObstructed() bool { return f != nil && f.Obstructed }

// Err returns an error that shows the masked text.
func (f *Fault) Err() error {
	return &mask.Error{Masked: f.Text, Unmasked: cmp.Or(f.Unmasked, f.Text)}
}

// QuickAttempts is how often a transient or awaited failure is tried before it counts.
const QuickAttempts = 5

var (
	quickRetries = await.Jittered(await.Backoff(200*time.Millisecond, 30*time.Second), 0.1)
	slowRetries  = await.Jittered(await.Backoff(5*time.Second, 10*time.Minute), 0.1)
)

// Pause is how long to wait after a number of attempts in a row have failed.
func (f *Fault) Pause(attempts int) time.Duration {
	if f.Stops() {
		return await.Pause(slowRetries, attempts)
	}
	return await.Pause(quickRetries, attempts)
}

// Join makes one fault of the weightiest class, with the first few texts. It returns nil if there are none.
func Join(faults []*Fault) *Fault {
	const shown = 3
	faults = list.Filter(faults, func(f *Fault) bool { return f != nil })
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b *Fault) int { return cmp.Compare(b.Class, a.Class) })
	joined := &Fault{Class: faults[0].Class, Obstructed: true}
	var texts, unmasked []string
	for _, f := range faults {
		joined.Webhook = joined.Webhook || f.Webhook
		joined.Obstructed = joined.Obstructed && f.Obstructed
		if len(texts) < shown && !slices.Contains(texts, f.Text) {
			texts = append(texts, f.Text)
			unmasked = append(unmasked, cmp.Or(f.Unmasked, f.Text))
		}
	}
	if len(faults) > shown && len(texts) == shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(faults)-shown))
	}
	joined.Text = strings.Join(texts, "\n")
	joined.Unmasked = strings.Join(unmasked, "\n")
	return joined
}
