package pool

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/naming"
)

// strays are the instances that run, and have lost their records.
type strays map[string]bool

// enter has a book list those of its pool.
func (s strays) enter(b *book, known uses) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if b.named(name) != nil || !couldDraw(b.Pool, name) {
			continue
		}
		b.Instances = append(b.Instances, instance{Name: name, Handed: true, tenure: known[name].tenure})
		if in := b.named(name); in.idle() {
			b.withhold(in)
		}
	}
}

// withTheirPools adds to pools those of which nothing is left but strays.
func (s strays) withTheirPools(pools []string, known uses) []string {
	for name := range s {
		if !slices.ContainsFunc(pools, func(pool string) bool { return couldDraw(pool, name) }) && len(name) > drawnSuffix {
			pools = append(pools, cmp.Or(known[name].Pool, name[:len(name)-drawnSuffix]))
		}
	}
	return pools
}

const drawnSuffix = len("-") + drawnLetters

// couldDraw reports whether a pool gives its instances such names.
func couldDraw(pool, name string) bool {
	for end := len(name); end >= max(drawnSuffix, len(name)-drawnSuffix); end -= drawnSuffix { // a digest of that length may follow
		if suffix := name[end-drawnSuffix : end]; suffix[0] == '-' && naming.Label(pool, suffix, "") == name {
			return true
		}
	}
	return false
}
