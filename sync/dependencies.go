package sync

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// blockage is why an App does not go on, as its status will say.
type blockage struct {
	phase   inventory.Phase
	message string
	// final is true if a one-shot need not wait for it to pass.
	final bool
}

// needs returns all that an App depends on, each after its own dependencies.
func (w *world) needs(app string) (all []string, err error) {
	var visit func(path []string) error
	visit = func(path []string) error {
		name := path[len(path)-1]
		for _, dependency := range w.apps[name].app.Spec.DependsOn {
			_, elsewhere := w.elsewhere[dependency]
			switch start := slices.Index(path, dependency); {
			case start >= 0:
				return fmt.Errorf("dependsOn forms a cycle: %s -> %s; remove one of the dependencies", strings.Join(path[start:], " -> "), dependency)
			case elsewhere:
				return fmt.Errorf("%s depends on the App %s, which does not go to this cluster", name, dependency)
			case w.apps[dependency] == nil:
				return fmt.Errorf("%s depends on the App %s, which the source does not declare", name, dependency)
			case !slices.Contains(all, dependency):
				if err := visit(append(slices.Clip(path), dependency)); err != nil {
					return err
				}
				all = append(all, dependency)
			}
		}
		return nil
	}
	err = visit([]string{app})
	return all, err
}

// neededBy returns all that depends on an App, directly or not, sorted.
func (w *world) neededBy(app string) []string {
	seen := map[string]bool{app: true}
	for queue := []string{app}; len(queue) > 0; queue = queue[1:] {
		for _, dependant := range w.dependants[queue[0]] {
			if !seen[dependant] {
				seen[dependant] = true
				queue = append(queue, dependant)
			}
		}
	}
	delete(seen, app)
	return slices.Sorted(maps.Keys(seen))
}

// wakeRelatives wakes the Apps that may have been waiting for a record to change. The caller holds e.mu.
func (e *engine) wakeRelatives(app string, before, after *inventory.Record) {
	wake := func(names []string, always bool) {
		for _, name := range names {
			if w := e.workers[name]; w != nil && name != app && (always || w.blocked || w.running) {
				w.wake(wakeLook)
			}
		}
	}
	wake(e.world.neededBy(app), false)
	wake(slices.Concat(e.world.moves.takers[app], e.world.moves.givers[app]), true)
	if before.Rollout.Pin.To != "" && after.Rollout.Pin.To == "" {
		wake(slices.Collect(maps.Keys(e.workers)), true) // one may hold an object that was rolled back
	}
	if e.world.removed(app) || before.Declaration.DependsOn != after.Declaration.DependsOn {
		wake(strings.Split(before.Declaration.DependsOn, ","), false)
	}
	if before.Rollout.Asked.ID != after.Rollout.Asked.ID || !slices.Equal(before.Rollout.Asked.Apps, after.Rollout.Asked.Apps) {
		wake(slices.Concat(before.Rollout.Asked.Apps, after.Rollout.Asked.Apps), true)
	}
	if !reflect.DeepEqual(before.Rollout.DrainedFor, after.Rollout.DrainedFor) || after.App == "" {
		wake(slices.Collect(maps.Keys(e.drains)), true)
	}
}

// appliedWhole reports whether all of the output last accepted has been in the cluster.
func appliedWhole(r *inventory.Record) bool {
	return len(r.Outputs) > 0 && r.Outputs[0].Digest == r.Progress.Target
}

// unmet says why an App's record does not show its target applied and healthy, or
// returns nil. who names the App for the one that waits.
func unmet(who string, t *target, r *inventory.Record) *blockage {
	blocked := func(format string, args ...any) *blockage {
		return &blockage{inventory.Pending, truncate("blocked by " + who + ", which " + fmt.Sprintf(format, args...)), true}
	}
	seen := r != nil && r.Progress.Seen == t.digest
	switch {
	case t.pin != nil:
		return blocked("was rolled back %s", t.pin.Reason)
	case t.err != nil:
		return blocked("has failed: %v", t.err)
	case r != nil && r.Err != nil:
		return blocked("has failed: %v", r.Err)
	case seen && r.Progress.Target == t.digest && r.Status.Health == inventory.Healthy &&
		(r.Status.Phase == inventory.Synced || r.Status.Phase == inventory.Suspended && appliedWhole(r)):
		return nil
	case seen && r.Progress.Stuck:
		return blocked("is %s, %s: %s", r.Status.Phase, r.Status.Health, r.Status.Message)
	}
	return &blockage{inventory.Pending, "waiting for " + who + " to be applied and healthy at this revision", false}
}

func (p *pass) awaitDependencies(needs []string) *blockage {
	for _, name := range needs {
		if b := unmet("the App "+name, p.world.apps[name], p.record(name)); b != nil {
			b.final = b.final || !p.covers(name)
			return b
		}
	}
	return nil
}

// awaitDependants keeps a removed App until those that depend on it have gone.
func (p *pass) awaitDependants() *blockage {
	if staying := p.world.dependants[p.app]; len(staying) > 0 {
		return &blockage{inventory.Deleting, "nothing is deleted while the App " + staying[0] + " depends on it", true}
	}
	records := map[string]*inventory.Record{}
	for _, r := range p.sortedRecords() {
		records[r.App] = r
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		r := records[name]
		// What is held may stay for good, and a cycle has no first.
		if p.world.removed(name) && p.covers(name) && len(r.Entries) > len(r.Held()) &&
			slices.Contains(strings.Split(r.Declaration.DependsOn, ","), p.app) && !reaches(records, p.app, name, map[string]bool{}) {
			return &blockage{inventory.Deleting, "waiting for the App " + name + ", which depends on it, to go first", r.Status.Phase == inventory.Failed || r.Status.Phase == inventory.Suspended}
		}
	}
	return nil
}

func reaches(records map[string]*inventory.Record, from, to string, seen map[string]bool) bool {
	if from == to || records[from] == nil || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(strings.Split(records[from].Declaration.DependsOn, ","), func(next string) bool { return reaches(records, next, to, seen) })
}
