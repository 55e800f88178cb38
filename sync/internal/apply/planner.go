package apply

import (
	"context"
	"sync/atomic"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Planner learns what a plan must know of the cluster. It writes nothing.
type Planner struct {
	App     *work.App
	Reader  *live.Reader
	Client  *kube.Client
	Checker *Checker
	Memory  *Memory
}

// Plan reads the live state of a bundle's objects, and decides their steps.
func (pl *Planner) Plan(ctx context.Context, b *desired.Bundle) *plan.Plan {
	steps := pl.Reader.Resolve(ctx, b)
	plan.Inherit(pl.App, steps)
	missing := pl.gather(ctx, plan.Unseen(pl.App, steps))
	pl.Reader.NoteEndings(steps)
	if pl.App.RolledBack() && b == pl.App.Bundle() {
		pl.Checker.forgoWhatIsTaken(ctx, steps)
	}
	return plan.New(pl.App, b, steps, missing)
}

// gather reads objects, but for those in the namespaces that it returns, which are known not to exist yet.
func (pl *Planner) gather(ctx context.Context, unseen plan.Steps) (missing map[string]bool) {
	isNamespace := func(s *plan.Step) bool { return s.Key.GroupKind() == kinds.Namespace.GroupKind }
	namespaces := unseen.Where(isNamespace)
	pl.LookUp(ctx, namespaces)
	missing = map[string]bool{}
	for _, s := range namespaces {
		if s.Live == nil && s.Fault == nil {
			missing[s.Key.Name] = true
		}
	}
	// Until it is confined, the App's account has no rights at all.
	if terms := pl.App.Terms(); terms.Confined && unseen.Any(func(s *plan.Step) bool { return s.IsDefinition() && s.Live == nil }) {
		missing[terms.Home] = true
	}
	singles := pl.list(ctx, unseen.Where(func(s *plan.Step) bool { return !isNamespace(s) && !missing[s.Key.Namespace] }))
	// After one object that exists, the others are likely to.
	var found atomic.Bool
	parallel.Each(pl.App.Source.Concurrency, singles, func(s *plan.Step) {
		if !pl.App.Source.DryRun && len(singles) > 1 && !found.Load() && pl.provesAbsent(ctx, s) {
			return
		}
		found.Store(true)
		pl.get(ctx, s)
	})
	return missing
}

// LookUp reads the objects that the watches do not show: each may be absent, or be somebody else's.
func (pl *Planner) LookUp(ctx context.Context, steps plan.Steps) {
	parallel.Each(pl.App.Source.Concurrency, pl.list(ctx, steps), func(s *plan.Step) { pl.get(ctx, s) })
}

// list reads objects by their metadata where that is cheaper than single reads, and returns the steps that are left.
func (pl *Planner) list(ctx context.Context, steps plan.Steps) (singles plan.Steps) {
	const manyReads = 8
	groups := map[kube.Query]plan.Steps{}
	for _, s := range steps {
		query := kube.Query{Kind: s.Kind, Namespace: s.Key.Namespace}
		groups[query] = append(groups[query], s)
	}
	for query, group := range groups {
		if len(group) < manyReads {
			singles = append(singles, group...)
			continue
		}
		listed, _, err := pl.Client.List(ctx, query)
		byName := make(map[string]*kube.Object, len(listed))
		for _, object := range listed {
			byName[object.Name] = object
		}
		for _, s := range group {
			if object := byName[s.Key.Name]; err != nil || object != nil && live.NeedsStatus(s.Kind) {
				singles = append(singles, s)
			} else {
				s.Live = pl.Reader.Observe(s.Kind, object)
			}
		}
	}
	return singles
}

func (pl *Planner) get(ctx context.Context, s *plan.Step) {
	object, err := pl.Client.Get(ctx, live.RefOf(s))
	s.Live = pl.Reader.Observe(s.Kind, object)
	if err != nil {
		s.Fault = pl.Checker.FaultOf(s, err)
	}
}

// provesAbsent dry-runs an object that is new to the App. If the server would
// create it, the one request has shown both that nobody owns it and that it is valid.
func (pl *Planner) provesAbsent(ctx context.Context, s *plan.Step) bool {
	a := pl.App
	_, ownKind := s.Bundle.Kinds[s.Key.GroupKind()]
	if a.Draft.Has(s.Key) || ownKind || desired.Runs(s.Key.GroupKind()) || a.Adopts(s.Bundle) {
		return false
	}
	result, err := pl.Client.DryRun().Apply(pl.Checker.withWarnings(ctx, s), live.RefOf(s), s.Body(a.Owner()))
	if err != nil || !result.Created {
		return fault.MissingNamespace(err)
	}
	pl.Memory.noteChecked(s)
	s.Proven = true
	return true
}

// AwaitRunningHooks returns nil once no hook of the last change needs to be waited for.
func (pl *Planner) AwaitRunningHooks(ctx context.Context) *work.Block {
	return plan.AwaitRunningHook(pl.App, func(key inventory.Key) *observed.Object { return pl.Reader.Serve(ctx, key).Get(key) })
}
