package pool

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/naming"
)

// strays are the instances that run, and have lost their records.
type strays map[string]bool

// enter adds to the state of a pool those that are its own.
func (s strays) enter(p *poolState, known uses) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if p.named(name) != nil || !couldDraw(p.Pool, name) {
			continue
		}
		p.Instances = append(p.Instances, instance{Name: name, Handed: true, tenure: known[name].tenure})
		if in := p.named(name); in.idle() {
			p.withhold(in)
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
