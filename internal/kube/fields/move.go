package fields

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Move finds who owns what of an object whose managedFields have the names of another API version.
type Move struct {
	live    map[string]any
	entries []metav1.ManagedFieldsEntry
	// sets has what each entry is known to own.
	sets []*fieldpath.Set
	// open has the paths that the manifest lacks and whose owners are not known, each before those below it.
	open []fieldpath.Path
}

// NewMove takes an object and its manifest in the new version. paths are those of the object, by that version's schema.
func NewMove(live, manifest map[string]any, paths *fieldpath.Set, entries []metav1.ManagedFieldsEntry) *Move {
	m := &Move{live: live, entries: entries}
	declared := fieldpath.NewSet()
	for path := range withParents(paths).All() {
		switch _, isDeclared := find(manifest, path); {
		case !isContent(path):
		case isDeclared:
			declared.Insert(path.Copy())
		default:
			m.open = append(m.open, path.Copy())
		}
	}
	for _, entry := range entries {
		set := setOf(entry)
		if isOurs(entry) {
			set = set.Union(declared)
		}
		m.sets = append(m.sets, set)
	}
	return m
}

// isContent reports whether a path leads to what a manifest may declare and a conversion may rename.
func isContent(path fieldpath.Path) bool {
	return !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, ptr.Deref(path[0].FieldName, ""))
}

// Renamed reports whether some entries own a field that an object does not have by that name.
func Renamed(entries []metav1.ManagedFieldsEntry, live map[string]any) (renamed bool) {
	unionOf(entries).Iterate(func(path fieldpath.Path) {
		_, exists := find(live, path)
		renamed = renamed || isContent(path) && !exists
	})
	return renamed
}

// Trial dry-runs the replacement of an object, and returns the managedFields that it would have, or none if it is refused.
type Trial func(replacement map[string]any) ([]metav1.ManagedFieldsEntry, error)

// Ask has the server tell whose each field is: without the field, its owners' entries have less. That
// tells nothing if the server can no longer convert the object to the versions of the entries.
func (m *Move) Ask(try Trial) error {
	losers, answered, err := m.losers(try, nil)
	if !answered || losers != nil {
		return err
	}
	for _, path := range slices.Clone(m.open) {
		if isKey(path) || !slices.ContainsFunc(m.open, path.Equals) {
			continue
		}
		owners, answered, err := m.losers(try, path)
		switch {
		case err != nil:
			return err
		case !answered:
		case len(owners) > 1:
			m.assign(path.Equals, owners)
		default:
			m.assign(within(path), owners)
		}
	}
	return nil
}

// losers returns the entries that lose something if a field is removed. path is nil for none.
func (m *Move) losers(try Trial, path fieldpath.Path) (losers []int, answered bool, err error) {
	// A server that cannot convert drops the entries, or leaves them as they are. Either way nobody owns this.
	mark := []string{"metadata", "annotations", "trimtab.dev/trial"}
	replacement := runtime.DeepCopyJSON(m.live)
	_ = unstructured.SetNestedField(replacement, "true", mark...) // they are a mapping
	if path != nil {
		remove(replacement, path)
	}
	after, err := try(replacement)
	if !unionOf(after).Has(pathOf(mark)) {
		return nil, false, err
	}
	for i, entry := range m.entries {
		left := fieldpath.NewSet()
		if j := slices.IndexFunc(after, isTwinOf(entry)); j >= 0 {
			left = setOf(after[j])
		}
		if !setOf(entry).Leaves().Difference(left).Empty() {
			losers = append(losers, i)
		}
	}
	return losers, true, nil
}

func within(above fieldpath.Path) func(fieldpath.Path) bool {
	return func(path fieldpath.Path) bool { return len(path) >= len(above) && path[:len(above)].Equals(above) }
}

// assign gives some of the open paths to some entries, and to no others.
func (m *Move) assign(matches func(fieldpath.Path) bool, owners []int) {
	assigned := fieldpath.NewSet()
	for _, path := range m.open {
		if matches(path) {
			assigned.Insert(path)
		}
	}
	m.open = slices.DeleteFunc(m.open, matches)
	for i, set := range m.sets {
		m.sets[i] = set.Difference(assigned)
		if slices.Contains(owners, i) {
			m.sets[i] = set.Union(assigned)
		}
	}
}

// Strays returns the topmost fields that have no known owner, and that kept lacks. They would stay.
func (m *Move) Strays(kept map[string]any) (strays []fieldpath.Path) {
	owned := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "replicas")) // a scale may leave it with no owner
	for _, set := range m.sets {
		owned = owned.Union(withParents(set))
	}
	for _, path := range m.open {
		_, isKept := find(kept, path)
		isBelow := slices.ContainsFunc(strays, func(stray fieldpath.Path) bool { return within(stray)(path) })
		if !isKept && !isBelow && !isKey(path) && !owned.Has(path) {
			strays = append(strays, path)
		}
	}
	return strays
}

// Claim gives trimtab the strays that can only have come from its earlier manifest, and returns JSON pointers to those
// that are in doubt. created is what the server makes of the manifest as a new object, or nil if that is not known.
// isWhole says that the entries are all that the object has had.
func (m *Move) Claim(strays []fieldpath.Path, created *unstructured.Unstructured, isWhole bool) (doubtful []string) {
	others := slices.DeleteFunc(slices.Clone(m.entries), isOurs)
	isSoleSuspect := isWhole && created != nil && !Renamed(others, m.live)
	if created == nil {
		created = &unstructured.Unstructured{}
	}
	// The creator owns the schema's defaults, and not what admission adds, which may differ each time.
	defaults := withParents(unionOf(created.GetManagedFields()))
	for _, path := range strays {
		value, _ := find(m.live, path)
		switch fresh, isGiven := find(created.Object, path); {
		case isGiven && reflect.DeepEqual(fresh, value):
		case isSoleSuspect && (!isGiven || defaults.Has(path)):
			m.assign(within(path), []int{slices.IndexFunc(m.entries, isOurs)})
		default:
			doubtful = append(doubtful, pointerTo(m.live, path))
		}
	}
	return doubtful
}

// pointerTo names the items of lists by their places, as their keys may be secret.
func pointerTo(node any, path fieldpath.Path) (pointer string) {
	for _, step := range path {
		var name string
		node, name, _ = descend(node, step)
		pointer += "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
	}
	return pointer
}

// Entries returns the managedFields with trimtab's entry, and those of some API versions, by the new names.
func (m *Move) Entries(from []string) []metav1.ManagedFieldsEntry {
	entries := slices.Clone(m.entries)
	for i, entry := range entries {
		if isOurs(entry) || slices.Contains(from, entry.APIVersion) {
			entries[i] = withSet(entry, m.sets[i])
		}
	}
	to, _ := m.live["apiVersion"].(string)
	return MoveOurs(entries, from, to)
}
