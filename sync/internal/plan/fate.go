package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Fate is what becomes of an entry that has left its App.
type Fate int

// The fates.
const (
	// Unread is for an object that could not be read.
	Unread Fate = iota
	// Forget is for one that is confirmed gone, or is somebody else's now.
	Forget
	// Move stays listed for now, such as until another App has taken it.
	Move
	// Taken stays listed although another App has it.
	Taken
	// Dying is being deleted already.
	Dying
	// Release stays in the cluster, and loses the App's labels.
	Release
	// Hold waits for approval.
	Hold
	Delete
)

func (f Fate) String() string {
	return [...]string{"unread", "forget", "move", "taken", "dying", "release", "hold", "delete"}[f]
}

// Leaver is an entry that has left its App, with what the cluster has of it.
type Leaver struct {
	Entry inventory.Entry
	Kind  kinds.Kind
	// Live is nil if the object is absent.
	Live metav1.Object
	// Declared is true if a step covers the same object, which the cluster serves under two groups.
	Declared bool
}

// FateOf decides all but the holds, which are the gate's to find. It gives the reason for a move or a release.
func FateOf(a *work.App, l Leaver) (Fate, string) {
	taker := takerOf(a, l.Entry)
	if l.Live == nil {
		return fateOfAbsent(a, l.Entry, taker)
	}
	isSkipped := func(manifest render.Object) bool { return desired.KeyOf(manifest, l.Kind.Namespaced) == l.Entry.Key }
	switch kept := KeptBecause(a, l.Entry, l.Live); {
	case marker.OwnerOf(l.Live) != a.Owner(), l.Declared:
		return Forget, ""
	case l.Live.GetDeletionTimestamp() != nil:
		return Dying, ""
	case taker != "":
		return Move, "waits for the App " + taker + " to take it"
	case kept != "":
		return Release, kept
	case a.PrunePolicy() == render.PruneNone:
		return Release, whyNotPruned(a)
	case a.Target != nil && slices.ContainsFunc(a.Bundle().Skipped, isSkipped):
		return Release, "its manifest is marked not to be applied"
	case outlastsItsChart(a, l):
		return Release, "it is a hook that its chart no longer prints, which helm leaves too"
	}
	return Delete, ""
}

func whyNotPruned(a *work.App) string {
	if a.Desired.Purpose == desired.HandBack {
		return "it is handed back"
	}
	if by := a.Draft.Record.Declaration.By; by.Kind != "" {
		return "under its own tool, the " + by.Kind + " " + by.Name + " would not delete it either"
	}
	return "the App has prune: none"
}

// outlastsItsChart is true for a lasting hook of a chart that goes on. Charts print such
// a hook only in an install, or only while it is missing, so as to make a key once.
func outlastsItsChart(a *work.App, l Leaver) bool {
	if a.Target == nil || a.Target.Rendered().Bundle == nil || a.Target.Rendered().Bundle.Releases == nil {
		return false
	}
	if release, _ := a.Draft.Record.Releases.Find(l.Entry.Release); release.Departure.Left && !release.Departure.Removal.Moved || l.Entry.Run.OfRemoval() {
		return false
	}
	hook, _ := marker.HookOf(l.Live.GetAnnotations()) // one with a mistake is none of Helm's
	return hook.Helm && !hook.DeleteOnSuccess && !desired.Runs(l.Entry.GroupKind())
}

// fateOfAbsent keeps an entry for as long as it knows something that its next App must learn.
func fateOfAbsent(a *work.App, entry inventory.Entry, taker string) (Fate, string) {
	awaitsTaker := taker != "" && !a.Lists(taker, entry.Key)
	// A hook's run counts only for the App that is the same under a new name.
	runMoves := entry.Run.ID != "" && (!entry.Run.OfHook() || a.Desired.Moves.CarriesOn(taker, a.Name))
	switch {
	case awaitsTaker && runMoves:
		return Move, "waits for the App " + taker + " to learn that it has run"
	case awaitsTaker && entry.Undone():
		return Move, "waits for the App " + taker + " to learn that it may have been there"
	case awaitsTaker && entry.UID != "" && entry.Run.ID == "" && a.Desired.TakerOf(a.Name, entry.Key) != "":
		return Move, "waits for the App " + taker + " to take it"
	case taker == "" && entry.Undone() && len(a.Desired.Unknown) > 0 && !a.Desired.IsTeardown():
		return Move, "may have moved to the App " + a.Desired.Unknown[0] + ", which cannot be rendered"
	}
	return Forget, ""
}

// KeptBecause says why an object is never deleted, or returns "".
func KeptBecause(a *work.App, entry inventory.Entry, object metav1.Object) string {
	if mark := marker.Keep(object); mark != "" {
		return "it is marked " + mark
	}
	if entry.Mark == inventory.MarkKeep {
		return "the source has marked it to be kept"
	}
	system := []string{"default", "kube-system", "kube-public", "kube-node-lease", a.Source.Builder.StateNamespace}
	if entry.GroupKind() == kinds.Namespace.GroupKind && slices.Contains(system, entry.Name) {
		return "it is a system namespace"
	}
	return ""
}

// takerOf returns the App that has a claim to an object which leaves this one, or "".
func takerOf(a *work.App, entry inventory.Entry) string {
	if a.Desired.IsDeclared(entry.Key) {
		return a.Desired.Declared[entry.Key][0]
	}
	if taker := a.Desired.Withheld[entry.Key]; taker != a.Name && taker != "" && !prunesFor(a, taker, entry) {
		return taker
	}
	// What a rollback declares is not known until its stored output has been read.
	for _, record := range a.Records.RolledBack() {
		t := a.Desired.Apps[record.App]
		unread := t != nil && t.Pin == nil && record.App != a.Name
		if unread && (record.Has(entry.Key) || a.Desired.Moves.CarriesOn(record.App, a.Name)) {
			return record.App
		}
	}
	return ""
}
