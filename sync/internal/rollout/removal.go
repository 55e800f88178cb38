package rollout

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// NoteAncestors has a removed App learn what those above it that have left too last asked to be kept. It may have missed that.
func (g Gates) NoteAncestors() {
	a := g.App
	if !a.Removed() {
		return
	}
	ancestors := slices.Clone(a.Draft.Record.Declaration.Ancestors)
	for i, ancestor := range ancestors {
		if f := g.familyOf(ancestor); f.isAt(a.Desired.Revision) && f.Desired.Removed(ancestor.App) {
			ancestors[i] = cappedBy(ancestor, f.Records.Record(ancestor.App))
		}
	}
	a.Draft.Record.Declaration.Ancestors = ancestors
}

// cappedBy returns an ancestor with no setting that prunes more than its own record has. record may be nil.
func cappedBy(ancestor inventory.Ancestor, record *inventory.Record) inventory.Ancestor {
	if record == nil {
		return ancestor
	}
	ancestor.OnRemoval = render.LeastPruning(ancestor.OnRemoval, record.Declaration.OnRemoval)
	// Of an App that has left, that counts only if it is the topmost.
	if record.Declaration.Ancestors == nil {
		ancestor.Prune = render.LeastPruning(ancestor.Prune, record.Declaration.Prune)
	}
	return ancestor
}

// awaitDescendants keeps a removed App until those below it have learnt what it asks to be kept.
func (g Gates) awaitDescendants() *work.Block {
	own := &g.App.Draft.Record
	isOutdated := func(ancestor inventory.Ancestor) bool { return cappedBy(ancestor, own) != ancestor }
	if !isOutdated(inventory.Ancestor{}) {
		return nil // it asks for nothing
	}
	return g.findDescendant(isOutdated)
}

// KeepsRecord reports whether a removed App's record must stay even if it is empty, as the Apps that it declared go by that.
func (g Gates) KeepsRecord() bool {
	return g.App.Progress.Blocked != nil && g.findDescendant(func(inventory.Ancestor) bool { return true }) != nil
}

// findDescendant returns the block for a record that has the App as an ancestor of some sort, or for a cluster that may have one.
func (g Gates) findDescendant(isOfSort func(inventory.Ancestor) bool) *work.Block {
	a := g.App
	if !a.Draft.Record.Declaration.IsParent || a.Desired.IsTeardown() {
		return nil
	}
	findIn := func(f Family, isOther bool) *work.Block {
		isIt := func(ancestor inventory.Ancestor) bool {
			return ancestor.App == a.Name && ancestor.InHub == isOther && isOfSort(ancestor)
		}
		for _, record := range f.Records.Records() {
			if slices.ContainsFunc(record.Declaration.Ancestors, isIt) {
				blocked := f.await(record.App, inventory.Deleting, "waiting for the App "+record.App+", which it declared, to go first")
				blocked.Final = blocked.Final || f.Desired.Known && !f.isAt(a.Desired.Revision)
				return blocked
			}
		}
		return nil
	}
	if blocked := findIn(g.Suspensions.family(), false); blocked != nil || a.Desired.Hub.Cluster != "" {
		return blocked
	}
	others := g.OtherClusters()
	for _, name := range slices.Sorted(maps.Keys(others)) {
		f := others[name]
		if f.Source == nil {
			return f.await(a.Name, inventory.Deleting, "waiting for the cluster "+name+", where it may have declared Apps, to be synced")
		}
		if blocked := findIn(f, true); blocked != nil {
			return blocked
		}
	}
	return nil
}

// awaitAncestors keeps a removed App while the other tool would not have come to remove it: because an App
// above it is suspended, up to the first that is still in the source, or because that one has not been applied as it now is.
func (g Gates) awaitAncestors() *work.Block {
	a := g.App
	if a.Desired.IsTeardown() {
		return nil
	}
	for _, ancestor := range a.Draft.Record.Declaration.Ancestors {
		blocked, stays := g.awaitAncestor(ancestor)
		if blocked != nil {
			return g.pendingInHub(ancestor, blocked)
		}
		if stays {
			break
		}
	}
	g.NoteAncestors() // the hub may have been reached since the pass began
	return nil
}

func (g Gates) awaitAncestor(ancestor inventory.Ancestor) (_ *work.Block, stays bool) {
	wanted := g.App.Desired
	switch f, name := g.familyOf(ancestor), ancestor.App; {
	case !f.isAt(wanted.Revision):
		return f.await(name, inventory.Deleting, "nothing is deleted until the cluster "+wanted.Hub.Cluster+", whose App "+name+" declared it, is synced at this revision"), false
	case f.isSuspended(name):
		return work.Stop(inventory.Deleting, "nothing is deleted while the App "+name+", which declared it, is suspended"), false
	case f.Desired.Apps[name] != nil:
		return cmp.Or(awaitApplied(f, name), g.awaitDependenciesOf(ancestor)), true
	}
	return nil, false
}

// awaitApplied has a removal wait for the App whose output lacks the declaration. With a typo in its kind, that is an object which cannot be applied.
func awaitApplied(f Family, name string) *work.Block {
	parent, record := f.Desired.Apps[name], f.Records.Record(name)
	blocked := f.await(name, inventory.Deleting, "nothing is deleted until the App "+name+", which declared it, is applied")
	switch {
	case parent.Bundle == nil || f.isUnheard(name):
		blocked.Final = blocked.Final || parent.Err != nil
		return blocked
	case parent.Pin != nil || record.Rollout.Pin.To != "":
		blocked.Message = "nothing is deleted while the App " + name + ", which declared it, is rolled back"
		blocked.Final = blocked.Final || parent.Pin != nil
		return blocked
	case !f.hasCounted(name):
		blocked.Message = "nothing is deleted while a change of the App " + name + ", which declared it, waits"
		blocked.Final = blocked.Final || record.Progress.Stuck
		return blocked
	case record.Progress.Target == parent.Bundle.Digest && record.AppliedWhole():
		return nil
	}
	unmet := work.Unmet(name, parent, record, render.UntilApplied)
	if unmet == nil {
		return nil
	}
	blocked.Final = blocked.Final || unmet.Final
	return blocked
}

// awaitDependenciesOf has a removal wait for what the parent's other changes would.
func (g Gates) awaitDependenciesOf(parent inventory.Ancestor) *work.Block {
	wanted := g.App.Desired
	if wanted.IsInHub(parent) {
		return nil // only Argo CD's Apps reach another cluster, and they have none
	}
	blocked := g.awaitDependencies(wanted.WithTheirNeeds(wanted.Apps[parent.App].App.Spec.DependsOn))
	if blocked != nil {
		blocked.Phase = inventory.Deleting
		blocked.Message = "nothing is deleted while the App " + parent.App + ", which declared it, is " + blocked.Message
	}
	return blocked
}
