package sync

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// What protects an object from deletion is kept in the cluster: in its marks, in its App's record, or by
// its release from that. A restore of etcd undoes all three, and git may not have the object any more.
// So the source passes a milestone whenever an object gains protection.

var restoredDoubt = inventory.Doubt{Reason: "the cluster has lost state, as in a restore, and that may have undone what protected it", Restored: true}

// protectsMore reports whether a record keeps from deletion what the one before it, which may be nil, did not.
func protectsMore(before, after *inventory.Record) bool {
	if before == nil {
		return false
	}
	if len(before.Outputs) > 0 && prunesLess(before.Declaration.Prune, after.Declaration.Prune) {
		return true
	}
	// The reasons for the other holds are the same in any snapshot, or go with what they guard.
	protective := []inventory.HoldCode{inventory.HoldMarked, inventory.HoldOtherTool, inventory.HoldDeleteHook}
	return slices.ContainsFunc(after.Held(), func(entry inventory.Entry) bool {
		earlier, _ := before.Entry(entry.Key)
		return entry.Hold.Code != earlier.Hold.Code && slices.Contains(protective, entry.Hold.Code)
	})
}

// prunesLess compares two prune settings.
func prunesLess(was, is string) bool {
	order := []string{"all", "safe", "none"}
	return slices.Index(order, cmp.Or(is, "safe")) > slices.Index(order, cmp.Or(was, "safe"))
}

func markIn(manifest *unstructured.Unstructured) inventory.Mark {
	switch {
	case marker.Keep(manifest) != "":
		return inventory.MarkKeep
	case marker.Confirm(manifest) != "":
		return inventory.MarkConfirm
	}
	return ""
}

func (b *bundle) noteMark(o render.Object, mark inventory.Mark) {
	if mark == "" {
		return
	}
	if b.marks == nil {
		b.marks = map[inventory.Key]inventory.Mark{}
	}
	b.marks[keyOf(o, true)] = mark
	b.marks[keyOf(o, false)] = mark
}

// declaredMark returns the App for which the source declares an object, or "", and its mark. A rollback has no say in either.
func (w *world) declaredMark(key inventory.Key) (app string, mark inventory.Mark) {
	app = w.withheld[key]
	if declarers := w.declared[key]; len(declarers) > 0 {
		app = declarers[0]
	}
	t := w.apps[app]
	if t == nil {
		return "", ""
	}
	b := t.rendered().bundle
	if b == nil || t.replaced != nil && b.byKey()[key] == nil {
		return "", ""
	}
	return app, b.marks[key]
}

// noteMarks keeps with each entry what protects it in the source, where it may be
// gone before it has been applied. What the source lacks after a restore stays in doubt.
func (p *pass) noteMarks() {
	for key, entry := range p.entries {
		app, mark := p.world.declaredMark(key)
		if app != "" && mark != entry.Mark {
			entry.Mark = mark
			p.protects.CompareAndSwap(false, mark != "")
		}
		switch {
		case app == p.app && entry.Doubt.Restored:
			entry.Doubt = inventory.Doubt{}
		case app != p.app && p.applied && p.draft.Progress.Unprotected && !entry.Doubt.OfProtection():
			entry.Doubt = restoredDoubt
		}
		p.entries[key] = entry
	}
	if p.applied && p.target.pin == nil {
		p.draft.Progress.Unprotected = false
	}
}
