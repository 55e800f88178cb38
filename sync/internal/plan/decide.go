package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Decide gives a step its verb, or the fault that the App may not have its object.
func Decide(a *work.App, s *Step) {
	noteRun(a, s)
	entry := a.Draft.Entry(s.Key)
	if entry.Forgone != forgoneDigests(a, s) {
		entry.Digest = "" // it was applied with another body
	}
	s.Verb = verbOf(s, entry, a.Owner(), a.Thorough)
	s.Ceded = entry.Ceded
	if s.Verb.Repairs() && entry.Drain.Path != "" {
		s.Verb = None // it is about to be resumed
	}
	if (s.Verb == None || s.Verb == Compare) && lacksStamp(a, s) {
		s.Verb = Update
	}
	if s.Verb == None && s.isOthersRun() && a.Adopts(s.Bundle) {
		s.Verb = Relabel // or else its next run would be refused
	}
	if refusal := outOfBounds(a, s); refusal != "" {
		s.Verb = None
		s.Fault = &fault.Fault{Class: fault.Rejected, Text: s.Describe(refusal)}
	}
	if s.Verb == None {
		return
	}
	s.Stamp = stampOf(a, s)
	adopt := a.Adopts(s.Bundle)
	lists := func(app string) bool { return a.Lists(app, s.Key) }
	if refusal := cmp.Or(claim(s, a.Owner(), a.Desired, adopt, lists), guestsClaim(a, s, entry, adopt)); refusal != "" {
		s.Verb = None
		s.Fault = &fault.Fault{Class: fault.Contested, Text: s.Describe(refusal)}
		if a.Desired.Rendering {
			s.Fault.Class = fault.Awaited
		}
	}
	s.Adopt = adopt && s.Exists() && s.Live.Tool != ""
}

// isOthersRun is true for a hook that is not due, and whose last run another tool has made.
func (s *Step) isOthersRun() bool {
	return s.isIdleHook() && s.Exists() && s.Live.Tool != "" && s.Live.Owner == marker.Owner{} && s.Live.Paused == "" && !s.Live.Deleting
}

// outOfBounds says why the App's project does not allow a step's object, or returns "".
func outOfBounds(a *work.App, s *Step) string {
	if a.Target == nil {
		return ""
	}
	return a.Target.App.OutOfBounds(s.Key.GroupKind(), s.Key.Namespace, s.Key.Name)
}

// verbOf says what a step has to do, from the record and the live object alone.
func verbOf(s *Step, entry inventory.Entry, me marker.Owner, thorough bool) Verb {
	o, found := s.Object, s.Live
	switch {
	case s.isIdleHook() && found != nil && found.Owner != me && found.Owner.Source == me.Source && found.Paused == "" && !found.Deleting:
		return Relabel // an earlier run moves with its App
	case s.isIdleHook(), hasRun(s, entry):
		return None
	case found == nil && s.Idle && entry.UID == "":
		return None
	case found == nil && entry.Digest == o.Digest && s.RunID == "":
		return Restore
	case found == nil:
		return Create
	case found.Paused != "":
		return None
	case found.Deleting && (entry.Digest != o.Digest || found.RunID != s.RunID):
		return Await
	case found.Deleting:
		return None
	case o.IsRunHook() && found.RunID != s.RunID && !desired.Runs(s.Key.GroupKind()):
		return Update
	case (o.CreateOnly || o.IsRunHook() || s.Idle) && found.Owner != me:
		return Relabel
	case o.IsRunHook() && found.RunID != s.RunID:
		return Rerun
	case o.CreateOnly || o.IsRunHook(), s.Idle && entry.Digest != o.Digest:
		return None
	case entry.Digest != o.Digest, found.Owner != me && entry.UID != found.UID:
		return Update
	case s.repeats() && found.RunID != s.RunID:
		return Update
	case thorough || found.Owner != me || entry.Fingerprint != found.Fingerprint:
		return Compare
	}
	return None
}

// claim says why an App may not have an object, or returns "" if it may.
// lists reports whether another App's record has the object.
func claim(s *Step, me marker.Owner, wanted *desired.State, adopt bool, lists func(app string) bool) string {
	var owner marker.Owner
	if s.Exists() {
		owner = s.Live.Owner
	}
	const handOver = "remove it from one of them (with trimtab.dev/prune: keep set first, it is handed over and not deleted)"
	switch {
	case owner == me:
		return ""
	case owner == marker.Owner{}:
	case owner.Origin != me.Origin:
		return fmt.Sprintf("it belongs to the App %s/%s of the origin %s; %s", owner.Source, owner.App, owner.Origin, handOver)
	case wanted.IsHosted():
		return fmt.Sprintf("it belongs to the App %s/%s; %s", owner.Source, owner.App, handOver)
	case owner.Source != me.Source:
		return fmt.Sprintf("it belongs to the App %s/%s; if this is a checkout of that source, add --name %[1]s; else %[3]s", owner.Source, owner.App, handOver)
	case wanted.IsUnknown(owner.App):
		return fmt.Sprintf("it belongs to the App %s, which cannot be rendered and may still declare it", owner.App)
	case wanted.Declares(owner.App, s.Key):
		return fmt.Sprintf("the App %s declares it too, and had it first; remove it from one of them", owner.App)
	}
	if rivals := wanted.Declared[s.Key]; len(rivals) > 1 {
		if first := rivals[max(0, slices.IndexFunc(rivals, lists))]; first != me.App {
			return fmt.Sprintf("the App %s declares it too, and had it first; remove it from one of them", first)
		}
	}
	if s.Exists() && s.Live.Tool != "" && owner == (marker.Owner{}) && !adopt {
		return fmt.Sprintf("it belongs to %s; diff --adopt shows what taking it over would change; to do so, stop that tool from managing it, and use --adopt or the App's adopt: true", s.Live.Tool)
	}
	return ""
}

// guestsClaim is claim's further rule for a guest, which is there to be torn down and would take somebody's object along.
func guestsClaim(a *work.App, s *Step, entry inventory.Entry, adopt bool) string {
	switch {
	case !a.Desired.IsHosted() || s.Live == nil || s.Live.Owner == a.Owner() || s.Live.UID == entry.UID:
		return ""
	case a.IsHome(s.Key):
		return "it exists already, and this App needs a namespace of its own"
	case a.Terms().Home == "" && !adopt && !isLeftByHelm(a, s):
		return "it exists already; choose another name, or to have it deleted with this App, take it over with --adopt"
	}
	return ""
}

// isLeftByHelm is true for the last run of a hook of a release that the App has adopted.
func isLeftByHelm(a *work.App, s *Step) bool {
	release := s.Object.Manifest.Release
	isAdopted := func(entry inventory.Entry) bool { return entry.Adopted && entry.Release == release }
	return s.Object.Hook.Helm && release != "" && s.Live.Owner == (marker.Owner{}) && slices.ContainsFunc(a.Draft.Sorted(), isAdopted)
}
