package rollout

import (
	"cmp"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Another tool changes a declaration only when it syncs the App that renders it. So a
// change of one waits for whatever holds back that App, and any other change does not.

// awaitDeclaration returns nil once the App's declaration may count as it is now.
func (g Gates) awaitDeclaration(awaitDependencies dependencyGate) *work.Block {
	a := g.App
	record := &a.Draft.Record
	if record.Declaration.Digest == a.Source.DeclarationDigest(a.Target) {
		return nil
	}
	if blocked := g.awaitParent(); blocked != nil || a.Source.IsUnchanged(a.Name) {
		return blocked
	}
	awaited := a.Target.App.Foreign.After
	if record.Progress.Change == 0 {
		awaited = slices.Concat(awaited, a.Target.App.Foreign.First)
	}
	return awaitDependencies(a.Desired.WithTheirNeeds(awaited))
}

func (g Gates) awaitParent() *work.Block {
	a := g.App
	ancestor, has := a.Target.Parent()
	f, name := g.familyOf(ancestor), ancestor.App
	if !has || f.LeftOut {
		return nil
	}
	if !f.isAt(a.Desired.Revision) || f.Desired.Apps[name] == nil {
		return f.await(name, inventory.Pending, "waiting for the cluster "+a.Desired.Hub.Cluster+", whose App "+name+" declares it, to be synced at this revision")
	}
	parent := f.Desired.Apps[name]
	mayProgress := parent.Err == nil && f.Source.Covers(name)
	isAsked := f.allowsChildren(name) || a.Draft.Record.Rollout.Allowed.Declaration != "" || a.Source.Names(a.Name)
	waiting := f.await(name, inventory.Pending, "waiting for the App "+name+", which declares it")
	switch {
	case f.isSuspended(name):
		return work.AwaitPerson("its declaration is new or has changed, and the App " + name + ", which has that, is suspended")
	case mayProgress && f.isUnheard(name):
		return waiting
	case parent.App.Spec.Sync == render.SyncManual && !isAsked && !a.Source.IsUnchanged(a.Name):
		return work.AwaitPerson("its declaration is new or has changed, and waits for trimtab sync " + a.Source.Name + "/" + name)
	case mayProgress && !f.hasCounted(name):
		record := f.Records.Record(name)
		waiting.Final = waiting.Final || record != nil && record.Progress.Stuck
		waiting.ByPerson = record != nil && record.Status.Unasked
		return waiting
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
		switch f, name := g.familyOf(ancestor), ancestor.App; {
		case !f.isAt(a.Desired.Revision):
			return f.await(name, inventory.Deleting, "nothing is deleted until the cluster "+a.Desired.Hub.Cluster+", whose App "+name+" declared it, is synced at this revision")
		case f.isSuspended(name):
			return work.Stop(inventory.Deleting, "nothing is deleted while the App "+name+", which declared it, is suspended")
		case f.Desired.Apps[name] != nil:
			return cmp.Or(awaitApplied(f, name), g.awaitDependenciesOf(ancestor))
		}
	}
	return nil
}

// awaitApplied has a removal wait for the App whose output lacks the declaration. With a typo in its kind, that is an object which cannot be applied.
func awaitApplied(f Family, name string) *work.Block {
	parent, record := f.Desired.Apps[name], f.Records.Record(name)
	blocked := f.await(name, inventory.Deleting, "nothing is deleted until the App "+name+", which declared it, is applied")
	switch {
	case parent.Bundle == nil || record == nil:
		blocked.Final = blocked.Final || parent.Err != nil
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

// KeepsRecord reports whether a removed App's record must stay even if it is empty: the Apps that it declared go by its suspension.
func (g Gates) KeepsRecord() bool {
	a := g.App
	return a.Source.Settings.Dialect != "" && a.Progress.Blocked != nil && g.Suspensions.family().isSuspended(a.Name)
}
