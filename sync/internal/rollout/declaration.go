package rollout

import (
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Another tool changes a declaration only when it syncs the App that renders it. So a
// change of one waits for whatever holds back that App, and any other change does not.

// askedItself is like no request for the parent, so that one for the App itself stands while it waits for something else.
const askedItself = "own"

// awaitDeclaration returns nil once the App's declaration counts as it is now, and records that.
func (g Gates) awaitDeclaration(awaitDependencies func([]render.Dependency) *work.Block) *work.Block {
	a := g.App
	record := &a.Draft.Record
	foreign := a.Target.App.Foreign
	digest := a.Source.DeclarationDigest(a.Target)
	parentsSync := g.Suspensions.Requests.LastSync(foreign.Parent)
	heeded := &record.Rollout.Heeded.ParentsSync
	// A request from before the change was there is not for it.
	if record.Declaration.Parent != foreign.Parent || record.Declaration.Digest == digest {
		*heeded = parentsSync
	}
	record.Declaration.Parent = foreign.Parent
	if record.Declaration.Digest == digest {
		return nil
	}
	if a.Progress.SyncAsked {
		*heeded = askedItself
	}
	awaited := foreign.After
	if record.Progress.Change == 0 {
		awaited = slices.Concat(awaited, foreign.First)
	}
	if blocked := g.awaitParent(*heeded != parentsSync || a.Source.Names(a.Name)); blocked != nil {
		return blocked
	}
	if blocked := awaitDependencies(a.Desired.WithTheirNeeds(awaited)); blocked != nil {
		return blocked
	}
	*heeded = parentsSync
	record.Declaration.Digest = digest
	return nil
}

func (g Gates) awaitParent(isAsked bool) *work.Block {
	a := g.App
	name := a.Target.App.Foreign.Parent
	parent, record := a.Desired.Apps[name], a.Records.Record(name)
	if parent == nil {
		return nil
	}
	switch {
	case g.Suspensions.Has(name):
		return g.awaitPerson("its declaration is new or has changed, and the App " + name + ", which has that, is suspended")
	case parent.App.Spec.Sync == render.SyncManual && !isAsked && !a.Source.IsUnchanged(a.Name):
		return g.awaitPerson("its declaration is new or has changed, and waits for trimtab sync " + a.Source.Name + "/" + name)
	case parent.Err != nil, !a.Source.Covers(name):
	case parent.Rendering(), record == nil, record.Declaration.Digest != a.Source.DeclarationDigest(parent):
		blocked := work.Await(inventory.Pending, "waiting for the App "+name+", which declares it")
		blocked.Final = record != nil && record.Progress.Stuck
		blocked.ByPerson = record != nil && record.Status.Unasked
		return blocked
	}
	return nil
}

func (g Gates) awaitPerson(message string) *work.Block {
	blocked := work.Stop(inventory.Pending, message)
	blocked.ByPerson = true
	return blocked
}

// awaitParentOfRemoved keeps a removed App while the other tool would not have come to remove it: because an App
// above it is suspended, up to the first that is still in the source, or because that one has not been applied as it now is.
func (g Gates) awaitParentOfRemoved() *work.Block {
	a := g.App
	name := a.Draft.Record.Declaration.Parent
	for seen := map[string]bool{"": true}; !seen[name] && !a.Desired.IsTeardown(); {
		seen[name] = true
		parent, record := a.Desired.Apps[name], a.Records.Record(name)
		switch {
		case record == nil:
			return nil
		case g.Suspensions.Has(name):
			return work.Stop(inventory.Deleting, "nothing is deleted while the App "+name+", which declared it, is suspended")
		case parent == nil:
			name = record.Declaration.Parent
		case parent.Bundle != nil && record.Declaration.Digest != a.Source.DeclarationDigest(parent):
			blocked := work.Await(inventory.Deleting, "nothing is deleted while a change of the App "+name+", which declared it, waits")
			blocked.Final = record.Progress.Stuck || !a.Source.Covers(name)
			return blocked
		default:
			return g.awaitApplied(parent, record)
		}
	}
	return nil
}

// awaitApplied has a removal wait for the App whose output lacks the declaration. With a typo in its kind, that is an object which cannot be applied.
func (g Gates) awaitApplied(parent *desired.Target, record *inventory.Record) *work.Block {
	if parent.Bundle == nil || record.Progress.Target == parent.Bundle.Digest && record.AppliedWhole() {
		return nil
	}
	unmet := work.Unmet(record.App, parent, record, render.UntilApplied)
	if unmet == nil {
		return nil
	}
	blocked := work.Await(inventory.Deleting, "nothing is deleted until the App "+record.App+", which declared it, is applied")
	blocked.Final = unmet.Final || !g.App.Source.Covers(record.App)
	return blocked
}

// HoldsChildren reports whether a removed App's record must stay even if it is empty, as the Apps that it declared wait with it.
func (g Gates) HoldsChildren() bool {
	a := g.App
	isChild := func(record *inventory.Record) bool { return record.Declaration.Parent == a.Name }
	isHeld := g.Suspensions.Has(a.Name) || g.awaitParentOfRemoved() != nil
	return a.Progress.Blocked != nil && isHeld && slices.ContainsFunc(a.Records.Records(), isChild)
}
