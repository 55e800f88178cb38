package pool

import (
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/naming"
)

// strays are the instances that run, and have lost their records.
type strays map[string]bool

// enter has a book list those of its pool.
func (s strays) enter(b *book, known uses) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		in := b.named(name)
		if in == nil && b.couldHaveDrawn(name) {
			b.Instances = append(b.Instances, instance{Name: name, Handed: true, tenure: known[name].tenure})
			in = b.named(name)
			if in.idle() {
				b.withhold(in)
			}
		}
		// Nothing says any more that it is confined, and its pull request can borrow another.
		if in != nil && in.Lent {
			in.Retired = true
		}
	}
}

// couldHaveDrawn reports whether add gives such names.
func (b *book) couldHaveDrawn(name string) bool {
	const drawn = 1 + drawnLetters
	for end := len(name); end >= max(drawn, len(name)-drawn); end -= drawn { // a digest of that length may follow
		if suffix := name[end-drawn : end]; suffix[0] == '-' && naming.Label(b.Pool, suffix, "") == name {
			return true
		}
	}
	return false
}
