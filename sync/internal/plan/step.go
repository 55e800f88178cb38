package plan

import (
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
)

// Verb is what a step has to do.
type Verb int

// The verbs. Restore and Compare repair drift. Those from Create on are changes, and go in order.
const (
	None Verb = iota
	// Await waits for an object that is being deleted to go.
	Await
	// Restore creates again what has been applied before.
	Restore
	// Compare applies again what has been applied before, if a dry run shows a difference.
	Compare
	Create
	Update
	// Relabel takes an object as it is.
	Relabel
	// Rerun replaces a hook's earlier run.
	Rerun
)

func (v Verb) String() string {
	return [...]string{"none", "await", "restore", "compare", "create", "update", "relabel", "rerun"}[v]
}

// Changes is true for a verb that applies something new.
func (v Verb) Changes() bool { return v >= Create }

// Repairs is true for a verb that undoes drift.
func (v Verb) Repairs() bool { return v == Restore || v == Compare }

// Step is one object in one pass.
type Step struct {
	Object *desired.Object
	Bundle *desired.Bundle
	Key    inventory.Key
	Kind   kinds.Kind
	// Served is false while the cluster does not serve the kind, or it cannot be watched.
	Served bool
	// Stored is true if its manifest is from a stored output.
	Stored bool
	// Live is nil if the object is absent.
	Live *observed.Object
	// Ending is then the last state of a Job that was deleted after its end, if that was seen.
	Ending *observed.Object
	// Inherited is what the App that it moves from knows of it.
	Inherited *inventory.Entry

	Verb Verb
	// RunID is set for a Job, and for a hook that is due.
	RunID string
	// Stamp is set for an object of a chart that shows its revision.
	Stamp string
	// Idle is true for a hook that has no turn in the present change, and Again for one that has another after this.
	Idle, Again bool
	// Adopt says that it is taken over from another tool.
	Adopt bool
	// Deferred says that it cannot be checked until something else is applied.
	Deferred bool
	// Proven says that a dry run has just shown it, and so its namespace, to be in order.
	Proven bool
	// DropsNulls says that the server has refused its manifest with the nulls that are in it.
	DropsNulls bool
	// Hold is set if it waits for approval.
	Hold  inventory.Hold
	Fault *fault.Fault
	// Obstacles are the objects that its Fault may be due to.
	Obstacles Obstacles
	// Givers are the objects that still have something which its manifest asks for, and theirs does not.
	Givers Obstacles
	// Forgone is what its manifest asks for that only one object can have, and that is left to another.
	Forgone []string
	// Ceded is true if its App has itself made the object differ from the manifest that it last applied.
	Ceded bool
	// Webhook names the one that could not be reached for it.
	Webhook string
	// LiveSecret holds the values that a Secret had before this step.
	LiveSecret redact.Values
}

// Describe puts the file and the object before a problem.
func (s *Step) Describe(problem string) string {
	return fmt.Sprintf("%s: %s: %s", s.Object.Manifest.Position, s.Key, problem)
}

// Order is the step's phase, wave and stage.
func (s *Step) Order() inventory.Order { return s.Object.Order }

// Held reports whether the step waits for approval.
func (s *Step) Held() bool { return s.Hold.Reason != "" }

// Exists reports whether its object is in the cluster.
func (s *Step) Exists() bool { return s.Live != nil }

// isIdleHook is true for a hook that is made anew for each turn, and is not due.
func (s *Step) isIdleHook() bool { return s.Object.IsRunHook() && s.RunID == "" }

// ReplacesRun is true for a hook that is due, and whose object is that of another run.
func (s *Step) ReplacesRun() bool {
	return s.Object.IsRunHook() && s.RunID != "" && s.Exists() && s.Live.RunID != s.RunID
}

// IsDefinition is true for a Namespace or CRD, and whatever else must come before even the hooks.
func (s *Step) IsDefinition() bool { return s.Order().Phase() == desired.PhaseDefinitions }

// Done reports whether nothing is left to do for the step.
func (s *Step) Done() bool { return s.Fault == nil && (s.Verb == None || s.Held()) }

// NewEntry returns an entry that knows only where its object is, and when it is applied.
func (s *Step) NewEntry() inventory.Entry {
	return inventory.Entry{Key: s.Key, Resource: s.Kind.Resource, Order: s.Order()}
}

// Steps are in the order of applying.
type Steps []*Step

// Where returns those that keep accepts.
func (steps Steps) Where(keep func(*Step) bool) Steps { return list.Filter(steps, keep) }

// Any reports whether match holds for any.
func (steps Steps) Any(match func(*Step) bool) bool { return slices.ContainsFunc(steps, match) }

// Stages splits them into those that are applied together.
func (steps Steps) Stages() [][]*Step { return list.Batches(steps, (*Step).Order) }

// Phases splits them by their phase.
func (steps Steps) Phases() [][]*Step {
	return list.Batches(steps, func(s *Step) int { return s.Order().Phase() })
}

// Fault joins those of all steps.
func (steps Steps) Fault() *fault.Fault {
	var faults []*fault.Fault
	for _, s := range steps {
		if s.Fault != nil {
			faults = append(faults, s.Fault)
		}
	}
	return fault.Join(faults)
}

// RepairsDrift reports whether the step undoes what somebody else has done.
func (s *Step) RepairsDrift() bool { return s.Verb.Repairs() && !s.Ceded }
