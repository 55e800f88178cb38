package fields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Terms say which fields of a live object an apply takes from others, and which it leaves to them.
type Terms struct {
	// Adopt takes the fields of other deployment tools.
	Adopt  bool
	Manner marker.Manner
	// Ignore has JSON pointers, and Managers has field managers, whose fields are left alone.
	Ignore, Managers []string
	// Change is true if the manifest is new to the object, and false for a repair.
	Change bool
	// Earlier is true for a manifest from a stored output.
	Earlier bool
}

// Update is the apply of a manifest to an object that exists.
type Update struct {
	ownership Ownership
	// whole is the manifest with the live values that it must not change.
	whole, live map[string]any
	// yielded are the fields of whole that others own, and that are left to them.
	yielded *fieldpath.Set
	// Carries is true if the body rests on what the live object was when it was read.
	Carries bool
	// Notice, if set, says why a declared value is not applied.
	Notice string
}

// NewUpdate takes a manifest for its own. live is the content of the object, and meta its metadata.
func NewUpdate(manifest, live map[string]any, meta *metav1.ObjectMeta, terms Terms) Update {
	kind := (&unstructured.Unstructured{Object: live}).GroupVersionKind().GroupKind()
	u := Update{ownership: Read(kind.Kind, meta), whole: manifest, live: live}
	var pointers []string
	for _, pointer := range terms.Ignore {
		pointers = append(pointers, canonical(kind.String(), pointer))
	}
	if pointer, why := u.irreversible(kind.String(), terms); pointer != "" {
		pointers = append(pointers, pointer)
		u.Notice = why
	}
	for _, pointer := range pointers {
		carryAdded(manifest, live, Steps(pointer))
	}
	Carry(manifest, live, nil, pointers)

	u.ownership.terms = terms
	u.ownership.spared = u.othersUnder(pointers)
	u.ownership.sort()
	managed := u.managersFields()
	for path := range managed.All() {
		copyLeaf(manifest, live, path)
	}
	u.yielded = u.ownership.spared.Difference(withParents(u.ownership.ours)).Union(managed)

	lasting := u.ownership.Lasting()
	u.Carries = len(pointers)+len(terms.Managers) > 0 || RestsOnLive(kind.String(), manifest, lasting)
	Carry(manifest, live, lasting, nil)
	if u.ownership.NamesAccount(kind.String()) {
		StateAccount(manifest, kind.String())
	}
	if terms.Change {
		// A status that is written between Respell and the apply would undo it.
		u.Carries = u.Carries || IsAutoscaler(kind.String())
		u.stateFamilies()
		u.ownership.edited = u.ownership.edited.Union(staleDefaults(kind.String(), manifest, live))
	}
	return u
}

// RestsOnLive reports whether the apply of a manifest must start from its live object, and name the
// version that was read. lasting is what Ownership.Lasting says of that object.
func RestsOnLive(kind string, manifest map[string]any, lasting []string) bool {
	return lacks(manifest, lasting) || allocates(kind, manifest)
}

// canonical gives a pointer by what the server stores. Every item of a list is the list, with what others add to it.
func canonical(kind, pointer string) string {
	if rest, isText := strings.CutPrefix(pointer, "/stringData"); isText && kind == "Secret" {
		pointer = "/data" + rest
	}
	if above, isAll := strings.CutSuffix(pointer, "/*"); isAll && above != "" && above != "/metadata" {
		return above
	}
	return pointer
}

// othersUnder returns what others own under some pointers. A tool that is being replaced keeps nothing.
func (u Update) othersUnder(pointers []string) *fieldpath.Set {
	under := fieldpath.NewSet()
	for _, pointer := range pointers {
		steps := Steps(pointer)
		for _, entry := range u.ownership.object.ManagedFields {
			if entry.Manager == marker.FieldManager || u.ownership.terms.Adopt && isTool(entry) {
				continue
			}
			for path := range setOf(entry).All() {
				if isUnder(u.whole, path, steps) {
					under.Insert(path.Copy())
				}
			}
		}
	}
	return under
}

// managersFields returns the values that the ignored managers own. Owning a map or an item says nothing of what is in it.
func (u Update) managersFields() *fieldpath.Set {
	theirs, all := fieldpath.NewSet(), fieldpath.NewSet()
	if len(u.ownership.terms.Managers) == 0 {
		return theirs
	}
	for _, entry := range u.ownership.object.ManagedFields {
		all = all.Union(setOf(entry))
		if slices.Contains(u.ownership.terms.Managers, entry.Manager) {
			theirs = theirs.Union(setOf(entry))
		}
	}
	values := fieldpath.NewSet()
	for path := range theirs.Intersection(all.Leaves()).All() {
		value, found := find(u.live, path)
		if found && !isEmptyMap(value) && path[len(path)-1].FieldName != nil {
			values.Insert(path.Copy())
		}
	}
	return values
}

// copyLeaf gives a field of the manifest its live value, if the manifest has the map that it is in.
func copyLeaf(manifest, live map[string]any, path fieldpath.Path) {
	above, _ := find(manifest, path[:len(path)-1])
	if fields, isMap := above.(map[string]any); isMap {
		value, _ := find(live, path)
		fields[*path[len(path)-1].FieldName] = runtime.DeepCopyJSONValue(value)
	}
}

// Whole returns the manifest with the live values that it must not change.
func (u Update) Whole() map[string]any { return runtime.DeepCopyJSON(u.whole) }

// Body returns what to apply. It lacks what is left to others, since a second owner would
// keep them from removing it, and have their next change end in a conflict.
func (u Update) Body() map[string]any {
	body := u.Whole()
	for path := range u.yielded.All() {
		if !isKey(path) {
			remove(body, path)
		}
	}
	return body
}

// TakeOver returns the managedFields that the object needs for the apply to remove whatever
// it should, or nil if it has those.
func (u Update) TakeOver() []metav1.ManagedFieldsEntry {
	apiVersion, _ := u.live["apiVersion"].(string)
	return u.ownership.takeOver(apiVersion)
}

// Strip removes from the result of a dry-run apply what the apply would have removed
// after TakeOver, which a dry run cannot chain. meta is the metadata of the result.
func (u Update) Strip(result map[string]any, meta *metav1.ObjectMeta) {
	for path := range u.ownership.edited.Difference(u.kept(meta.ManagedFields)).All() {
		remove(result, path)
	}
}

// kept returns what some entries own once TakeOver has had its share, with all that lies above it.
func (u Update) kept(entries []metav1.ManagedFieldsEntry) *fieldpath.Set {
	kept := fieldpath.NewSet()
	for _, entry := range entries {
		kept = kept.Union(setOf(entry).Difference(u.ownership.taken(entry)))
	}
	return withParents(kept)
}

// Merged returns the live object as TakeOver and the apply of a body would leave it, short of defaults
// and admission. It is for a dry run that the server cannot make until the managedFields have changed.
func (u Update) Merged(body map[string]any) map[string]any {
	others := u.kept(slices.DeleteFunc(slices.Clone(u.ownership.object.ManagedFields), isOurs))
	given := withParents(u.ownership.ours.Union(u.ownership.edited))
	merged := runtime.DeepCopyJSON(u.live)
	overlay(merged, runtime.DeepCopyJSON(body), others.Union(given))
	for path := range given.Difference(others).All() {
		if _, declared := find(body, path); !declared && !isKey(path) {
			remove(merged, path)
		}
	}
	return merged
}

// overlay returns live with declared merged into it. Only the fields that are owned tell how a list merges.
func overlay(live, declared any, owned *fieldpath.Set) any {
	switch declared := declared.(type) {
	case map[string]any:
		fields, isMap := live.(map[string]any)
		if !isMap || owned.Empty() {
			break
		}
		for name, value := range declared {
			fields[name] = overlay(fields[name], value, owned.WithPrefix(fieldpath.FieldNameElement(name)))
		}
		return fields
	case []any:
		list, _ := live.([]any)
		keys := slices.Collect(owned.Members.All())
		if len(keys) == 0 {
			break
		}
		for _, item := range declared {
			key := slices.IndexFunc(keys, func(key fieldpath.PathElement) bool { return selects(key, item) && indexOf(list, key) >= 0 })
			if key < 0 {
				list = append(list, item)
				continue
			}
			i := indexOf(list, keys[key])
			list[i] = overlay(list[i], item, owned.WithPrefix(keys[key]))
		}
		return list
	}
	return declared
}
