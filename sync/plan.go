package sync

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
)

// verb is what a step has to do.
type verb int

const (
	verbNone verb = iota
	// verbAwait waits for an object that is being deleted to go.
	verbAwait
	// verbRestore and verbCompare repair drift: the manifest has been applied before.
	verbRestore
	verbCompare
	// The others are changes, and go in order.
	verbCreate
	verbUpdate
	// verbRelabel takes an object as it is.
	verbRelabel
	// verbRerun replaces a hook's earlier run.
	verbRerun
)

func (v verb) changes() bool { return v >= verbCreate }
func (v verb) repairs() bool { return v == verbRestore || v == verbCompare }

// step is one object in one pass.
type step struct {
	*object
	bundle *bundle
	key    inventory.Key
	kind   kinds.Kind
	view   *kindView // nil while the kind is not served
	live   *observed // nil if absent
	// runID is set for a Job, and for a hook that is due.
	runID string

	verb verb
	// adopt says that it is taken over from another tool.
	adopt bool
	// deferred says that it cannot be checked until something else is applied.
	deferred bool
	// proven says that a dry run has just shown it, and so its namespace, to be in order.
	proven bool
	// hold is set if it waits for approval.
	hold inventory.Hold
	// inherited is what the App that it moves from knows of it.
	inherited *inventory.Entry
	// webhook names the one that could not be reached for it.
	webhook string
	fault   *fault
	// liveSecret holds the values that a Secret had before this step.
	liveSecret redact.Values
}

func (s *step) ref() kube.Ref {
	return kube.Ref{Kind: s.kind, Namespace: s.key.Namespace, Name: s.key.Name}
}

func (s *step) describe(problem string) string {
	return fmt.Sprintf("%s: %s: %s", s.Position, s.key, problem)
}

func (s *step) held() bool { return s.hold.Reason != "" }

// isIdleHook is true for a hook that is not due.
func (s *step) isIdleHook() bool { return s.isRunHook() && s.runID == "" }

// done reports whether nothing is left to do for the step.
func (s *step) done() bool { return s.fault == nil && (s.verb == verbNone || s.held()) }

// runID names the run that an object is due for, or is "" if it is not due or
// does not run.
func runID(o *object, entry inventory.Entry, progress inventory.Progress) string {
	install := o.hook.OnInstall && progress.Installing
	switch {
	case !o.isRunHook():
		return o.specDigest
	case progress.Change == progress.Unhooked:
	case install && !o.hook.OnChange && entry.Run.Result == inventory.Healthy:
		return entry.Run.ID // a fix during the install does not repeat it
	case install, o.hook.OnChange && !progress.Installing && (o.hook.OnInstall || progress.Change != progress.Installed):
		return hookRunID(progress)
	}
	return ""
}

const hookRunPrefix = "change-"

func hookRunID(progress inventory.Progress) string {
	return fmt.Sprintf("%s%d-%s", hookRunPrefix, progress.Change, progress.Target)
}

func isHookRun(id string) bool { return strings.HasPrefix(id, hookRunPrefix) }

// decide says what a step has to do, from the record and the live object alone.
func decide(s *step, entry inventory.Entry, me marker.Owner, thorough bool) verb {
	live := s.live
	switch {
	case s.isIdleHook() && live != nil && live.owner != me && live.owner.Source == me.Source && live.paused == "" && !live.deleting:
		return verbRelabel // an earlier run moves with its App
	case s.isIdleHook(), hasRun(s, entry):
		return verbNone
	case live == nil && entry.Digest == s.digest && s.runID == "":
		return verbRestore
	case live == nil:
		return verbCreate
	case live.paused != "":
		return verbNone
	case live.deleting && (entry.Digest != s.digest || live.runID != s.runID):
		return verbAwait
	case live.deleting:
		return verbNone
	case (s.createOnly || s.isRunHook()) && live.owner != me:
		return verbRelabel
	case s.isRunHook() && live.runID != s.runID:
		return verbRerun
	case s.createOnly || s.isRunHook():
		return verbNone
	case entry.Digest != s.digest, live.owner != me && entry.UID != live.uid:
		return verbUpdate
	case thorough || live.owner != me || entry.Fingerprint != live.fingerprint:
		return verbCompare
	}
	return verbNone
}

// hasRun reports whether a Job or hook has had its run and is gone.
func hasRun(s *step, entry inventory.Entry) bool {
	return s.runID != "" && entry.Run.ID == s.runID && (s.live == nil || s.live.deleting && s.live.runID == s.runID)
}

// claim says why an App may not have an object, or returns "" if it may.
// recorded reports whether another App's record lists the object.
func claim(s *step, me marker.Owner, w *world, adopt bool, recorded func(app string) bool) string {
	var owner marker.Owner
	if s.live != nil {
		owner = s.live.owner
	}
	const handOver = "remove it from one of them (with trimtab.dev/prune: keep set first, it is handed over and not deleted)"
	switch {
	case owner == me:
		return ""
	case owner == marker.Owner{}:
	case owner.Origin != me.Origin:
		return fmt.Sprintf("it belongs to the App %s/%s of the origin %s; %s", owner.Source, owner.App, owner.Origin, handOver)
	case owner.Source != me.Source && !w.alone:
		return fmt.Sprintf("it belongs to the App %s/%s; if this is a checkout of that source, add --name %[1]s; else %[3]s", owner.Source, owner.App, handOver)
	case w.alone:
		return fmt.Sprintf("it belongs to the App %s/%s; %s", owner.Source, owner.App, handOver)
	case w.obscure(owner.App):
		return fmt.Sprintf("it belongs to the App %s, which cannot be rendered and may still declare it", owner.App)
	case w.declares(owner.App, s.key):
		return fmt.Sprintf("the App %s declares it too, and had it first; remove it from one of them", owner.App)
	}
	if rivals := w.declared[s.key]; len(rivals) > 1 {
		if first := rivals[max(0, slices.IndexFunc(rivals, recorded))]; first != me.App {
			return fmt.Sprintf("the App %s declares it too, and had it first; remove it from one of them", first)
		}
	}
	if s.live != nil && s.live.tool != "" && owner == (marker.Owner{}) && !adopt {
		return fmt.Sprintf("it belongs to %s; diff --adopt shows what taking it over would change; to do so, stop that tool from managing it, and use --adopt or the App's adopt: true", s.live.tool)
	}
	return ""
}
