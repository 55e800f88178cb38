package sync

import (
	"cmp"
	"slices"

	"github.com/trimtab-dev/trimtab/inventory"
)

// What protects an object from deletion is kept in the cluster: in its marks, in its App's record, or by
// its release from that. A restore of etcd undoes all three, and git may not have the object any more.
// So the source passes a milestone whenever an object gains protection.

var restoredDoubt = inventory.Doubt{Reason: "a restore of the cluster may have undone what protected it", Restored: true}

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

// gainsMark reports whether a write has marked an object against deletion. before may be nil.
func gainsMark(before, after *observed) bool {
	return before != nil && after.mark != "" && after.mark != before.mark
}
