package plan

import (
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Plan is what a pass means to do for a bundle. A sync and a diff share it.
type Plan struct {
	Steps Steps
	// Progress is the App's once the plan is accepted.
	Progress inventory.Progress
	// Missing holds the namespaces that the App has yet to create.
	Missing map[string]bool
	// Pending holds the objects that are to be changed.
	Pending map[inventory.Key]bool
}

// New decides the steps of a bundle, whose live state must be known.
func New(a *work.App, b *desired.Bundle, steps Steps, missing map[string]bool) *Plan {
	p := &Plan{Steps: steps, Progress: intended(a, b, deployed(a, b, steps)), Missing: missing, Pending: map[inventory.Key]bool{}}
	rolledBack := list.Filter(a.Records.RolledBack(), func(r *inventory.Record) bool {
		return r.App != a.Name && !a.Desired.Moves.CarriesOn(a.Name, r.App)
	})
	for _, s := range steps {
		entry := p.withApproval(a, s)
		s.takeTurn(entry, p.Progress)
		isOtherRun := s.Live == nil || s.Live.RunID != s.RunID
		switch {
		case s.Idle && !s.Served && !s.Fault.Is(fault.Transient) && !a.Draft.Has(s.Key):
			s.Fault = nil // its kind may come to be served before its turn
		case s.Fault != nil:
		case entry.Hold.Code == inventory.HoldMayHaveRun && entry.Run.ID == s.RunID && s.Exists() && isOtherRun:
			// A restore has brought back the Job's earlier version.
		case a.RolledBack() && s.Object.IsJob() && !s.Object.IsRunHook() && isOtherRun:
			passOverJob(a, s)
		default:
			Decide(a, s)
		}
		if !s.Verb.Changes() {
			continue
		}
		p.Pending[s.Key] = true
		if !s.Object.IsRunHook() && entry.UID == "" && !entry.Hold.Approved {
			s.Hold = rolledBackHold(s, rolledBack)
		}
	}
	slices.SortStableFunc(steps, func(x, y *Step) int { return x.Order().Compare(y.Order()) })
	return p
}

// withApproval returns a step's entry, in which a run that a person has approved no longer counts as done.
func (p *Plan) withApproval(a *work.App, s *Step) inventory.Entry {
	entry := a.Draft.Entry(s.Key)
	if entry.Hold.Code != inventory.HoldMayHaveRun || !entry.Hold.Approved {
		return entry
	}
	entry.Run = inventory.Run{}
	entry.Hold = inventory.Hold{}
	a.Draft.Set(entry)
	if s.Object.IsRunHook() {
		p.Progress.Unhooked = 0
	}
	return entry
}

// deployed returns the steps whose objects exist, but for what a removal leaves
// behind: Namespaces, CRDs, hooks of no App, objects that are marked to keep, and accessories of other releases.
func deployed(a *work.App, b *desired.Bundle, steps Steps) Steps {
	isWhole := !steps.Any(func(s *Step) bool { return !s.Exists() && !s.Object.IsHook() && !s.IsDefinition() })
	return steps.Where(func(s *Step) bool {
		if !s.Exists() || s.IsDefinition() {
			return false
		}
		if s.Live.Owner != (marker.Owner{}) {
			return !isOfAStranger(a, b, s)
		}
		_, mark := a.Desired.DeclaredMark(s.Key)
		return !s.Object.IsHook() && (mark != inventory.MarkKeep || isWhole)
	})
}

// intended returns an App's progress once a bundle is accepted. existing
// are the steps whose objects show that something of it has been deployed before.
func intended(a *work.App, b *desired.Bundle, existing Steps) inventory.Progress {
	progress := a.Draft.Record.Progress
	if progress.Target != b.Digest {
		isFirst := progress.Change == 0
		fresh := len(existing) == 0
		progress.Installing = progress.Installing || isFirst && fresh
		progress.Installs = installs(a, b, existing)
		progress.Target = b.Digest
		progress.Change++
		progress.PhasesPassed = 0
		if a.RolledBack() {
			progress.Undoing = progress.Change
		}
		if (b.Hooked || a.Source.IsUnchanged(a.Name)) && isFirst && !fresh {
			progress.Unhooked = progress.Change
		}
	}
	if progress.Hooked == b.Digest {
		progress.Unhooked = progress.Change
	}
	progress.Hooked = ""
	return progress
}

// rolledBackHold holds an object that comes from a rolled-back App as the very
// version that was rolled back. others are the records that have a rollback.
func rolledBackHold(s *Step, others []*inventory.Record) inventory.Hold {
	for _, other := range others {
		entry, _ := other.Entry(s.Key)
		if entry.Digest != s.Object.Digest && strings.Contains(other.Rollout.Pin.Objects, s.Object.Version()) {
			return inventory.Hold{Code: inventory.HoldRolledBack, Reason: "taking it from the App " + other.App + " would bring back the version that was rolled back there"}
		}
	}
	return inventory.Hold{}
}

// MayLift reports whether a change in the same plan may lift a refusal.
func (p *Plan) MayLift(err error) bool {
	for key := range p.Pending {
		if fault.LiftedBy(key.Kind, err) {
			return true
		}
	}
	return false
}

// IsApplied reports whether nothing is left of the plan but repairs.
func (p *Plan) IsApplied() bool {
	return !p.Steps.Any(func(s *Step) bool { return !s.Done() && !s.Verb.Repairs() })
}

// NeedsOwnNamespace reports whether the steps need the bundle's namespace, which
// no manifest of the source declares, and which is not known to exist.
func NeedsOwnNamespace(a *work.App, b *desired.Bundle, steps Steps) bool {
	within := steps.Where(func(s *Step) bool { return s.Key.Namespace == b.Spec.Namespace })
	exists := within.Any(func(s *Step) bool { return s.Exists() || s.Proven })
	needed := within.Any(func(s *Step) bool { return s.Verb != None })
	key := desired.NamespaceKey(b.Spec.Namespace)
	return needed && !exists && !a.IsHome(key) && !a.Desired.IsDeclared(key)
}
