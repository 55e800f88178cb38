package plan

import (
	"errors"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Lookup returns an object's kind, and what the watches know of the object, which is nil if nothing.
type Lookup func(*desired.Object) (kinds.Kind, *observed.Object, error)

// Resolve returns a step for each object of a bundle, with its identity and its live state.
func Resolve(a *work.App, b *desired.Bundle, lookup Lookup) Steps {
	steps := make(Steps, 0, len(b.Objects))
	first := make(map[inventory.Key]*Step, len(b.Objects))
	rolledBack := a.RolledBack() && b == a.Bundle()
	given := givenAway(a, b)
	for _, o := range b.Objects {
		kind, found, err := lookup(o)
		s := &Step{Object: o, Bundle: b, Kind: kind, Key: desired.KeyOf(o.Manifest, kind.Namespaced), Served: err == nil, Live: found}
		s.Stored = IsStored(a, b)
		if err != nil {
			noteUnserved(a, s, err)
		}
		s.repeatWithBundle(a)
		if rolledBack && a.Desired.TakerOf(a.Name, s.Key) != "" || o.IsHook() && given[o.Manifest.Release] {
			continue
		}
		// What the shared watch shows of others, a tenant must read with its own rights.
		if s.Live != nil && a.Source.ServiceAccount != "" && s.Live.Owner.Source != a.Source.Name {
			s.Live = nil
		}
		if other := first[s.Key]; other != nil {
			problem := "it is declared at " + other.Object.Manifest.Position + " too; remove one, or point the App at a single overlay"
			s.Fault = &fault.Fault{Class: fault.Rejected, Own: true, Text: s.Describe(problem)}
		}
		steps = append(steps, s)
		first[s.Key] = s
	}
	return steps
}

// IsStored reports whether a bundle is a stored output, and not what the source has.
func IsStored(a *work.App, b *desired.Bundle) bool {
	return a.Target == nil || a.RolledBack() && b == a.Bundle() || b != a.Target.Rendered().Bundle
}

// noteUnserved deals with a step whose kind cannot be used yet, or at all.
func noteUnserved(a *work.App, s *Step, err error) {
	defined, inSource := a.Desired.Kinds[s.Key.GroupKind()]
	mayBeNamespaced := !inSource && !a.Draft.Has(s.Object.ClusterKey()) && (s.Kind.Resource == "" || s.Kind.Namespaced)
	s.Key = desired.KeyOf(s.Object.Manifest, defined.Namespaced || mayBeNamespaced)
	s.Fault = &fault.Fault{Class: fault.Classify(err), Text: s.Describe(err.Error())}
	switch {
	case !errors.Is(err, kinds.ErrNoKind):
	case inSource || a.Desired.Rendering:
		problem := fmt.Sprintf("waiting for the cluster to serve %s in %s", s.Key.Kind, s.Object.Manifest.GroupVersion())
		s.Fault = &fault.Fault{Class: fault.Awaited, Text: s.Describe(problem)}
	default:
		s.Fault.Class = fault.Contested
	}
}

// Unseen returns the steps that the watches do not show, and whose objects must therefore
// be read. A Job that has had its run, or a hook that is not due, is not missed.
func Unseen(a *work.App, steps Steps) Steps {
	if len(steps) == 0 {
		return nil
	}
	// What is installed and what is upgraded is not known until the objects have been read.
	ifNew, ifThere := intended(a, steps[0].Bundle, nil), intended(a, steps[0].Bundle, steps)
	return steps.Where(func(s *Step) bool {
		entry := a.Draft.Entry(s.Key)
		needs := func(progress inventory.Progress) bool {
			due := *s
			due.takeTurn(entry, progress)
			hasEnded := entry.Run.Result != "" && entry.Run.ID == due.RunID
			isIdle := due.Idle && (s.Object.IsRunHook() || entry.UID == "") && a.Draft.Record.Progress.Change > 0
			return !hasEnded && !isIdle
		}
		return s.Live == nil && s.Fault == nil && (needs(ifNew) || needs(ifThere))
	})
}
