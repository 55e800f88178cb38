// Package fields holds the pure parts of a faithful server-side apply: who
// owns which fields of a live object, and what must be carried or replaced
// for an apply to do what the manifest means.
package fields

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// editors are the managers under which people edit an object. kubectl-rollout
// is not one, so that a restart is not undone.
var editors = append([]string{
	"kubectl-edit", "kubectl-patch", "kubectl-set", "kubectl-label", "kubectl-annotate",
	"kubectl-create", "kubectl-replace", "kubectl-expose", "kubectl-run", "kubectl-autoscale",
	untrackedManager, earlierManager,
}, appliers...)

// Ownership is an object's managedFields, sorted by whose they are.
type Ownership struct {
	kind   string
	object *metav1.ObjectMeta
	terms  Terms
	// ours is what trimtab applied, and edited what it would take from others. spared is what it would not.
	ours, edited, spared *fieldpath.Set
	// Tools are the managers of other deployment tools that own something.
	Tools []string
}

func isOurs(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == marker.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// isEdit counts trimtab's own updates too, which would otherwise keep a field
// that has left the manifest. A scale is an edit of a subresource, and stays.
func isEdit(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && !isOurs(entry) && (entry.Manager == marker.FieldManager || slices.Contains(editors, entry.Manager))
}

func isTool(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && marker.IsToolManager(entry.Manager)
}

func setOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = set.FromJSON(entry.FieldsV1.GetRawReader()) // the server validates it
	}
	return set
}

// takeable is what an entry owns, less what only its author should remove.
func (o Ownership) takeable(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	keepsData := o.keepsData(entry)
	for path := range setOf(entry).All() {
		foreignData := keepsData && isData(path) && !o.ours.Has(path)
		if !protected(path) && !foreignData {
			set.Insert(path.Copy())
		}
	}
	return set
}

// takes reports whether an apply removes what an entry owns, where the manifest lacks it.
func (o Ownership) takes(entry metav1.ManagedFieldsEntry) bool {
	switch {
	case entry.Subresource != "" || isOurs(entry) || slices.Contains(o.terms.Managers, entry.Manager):
		return false
	case isTool(entry):
		return o.terms.Adopt
	case isEdit(entry):
		return o.terms.Manner != marker.Merge || entry.Manager == marker.FieldManager
	}
	// What Kubernetes' own controllers have set, such as a claim's binding, must outlast a replacement.
	return o.terms.Manner == marker.Replace && o.terms.Change && !strings.HasPrefix(entry.Manager, "kube-")
}

// taken is what an apply takes from an entry.
func (o Ownership) taken(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	switch {
	case !o.takes(entry):
		return fieldpath.NewSet()
	case isTool(entry):
		return o.takeable(entry)
	case isEdit(entry):
		return o.takeable(entry).Difference(o.spared)
	}
	taken := fieldpath.NewSet()
	for path := range o.takeable(entry).Difference(o.spared).All() {
		if ptr.Deref(path[len(path)-1].FieldName, "") != "caBundle" {
			taken.Insert(path.Copy())
		}
	}
	return taken
}

func protected(path fieldpath.Path) bool {
	name := func(i int) string {
		if i >= len(path) || path[i].FieldName == nil {
			return ""
		}
		return *path[i].FieldName
	}
	last := name(len(path) - 1)
	switch name(0) {
	case "status":
		return true
	case "metadata":
		// The bare maps of labels and annotations say nothing on their own.
		return name(1) == "finalizers" || name(1) == "ownerReferences" || len(path) <= 2 ||
			marker.Guards(last) || last == marker.DrainAnnotation || last == marker.RetryAnnotation
	}
	// Removing either from a pod template would restart the pods.
	return last == "kubectl.kubernetes.io/restartedAt" || strings.HasPrefix(last, kappPrefix)
}

// Read sorts the managedFields of an object of some kind.
func Read(kind string, object *metav1.ObjectMeta) Ownership {
	o := Ownership{kind: kind, object: object, ours: fieldpath.NewSet(), spared: fieldpath.NewSet()}
	if i := slices.IndexFunc(object.ManagedFields, isOurs); i >= 0 {
		o.ours = setOf(object.ManagedFields[i])
	}
	o.sort()
	return o
}

// sort finds what others own, on the ownership's terms.
func (o *Ownership) sort() {
	o.edited = fieldpath.NewSet()
	o.Tools = nil
	for _, entry := range o.object.ManagedFields {
		switch {
		case o.takes(entry):
			o.edited = o.edited.Union(o.taken(entry))
		case isTool(entry) && !o.takeable(entry).Empty():
			o.Tools = append(o.Tools, entry.Manager)
		}
	}
}

func pathOf(names []string) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i] = fieldpath.FieldNameElement(name)
	}
	return path
}

// Applied reports whether a field has the value that trimtab last applied.
func (o Ownership) Applied(path ...string) bool { return o.ours.Has(pathOf(path)) }

// Managed reports whether trimtab has applied the object, which has not merely been given its labels.
func (o Ownership) Managed() bool { return !o.ours.Empty() }

// Edited reports whether an editor owns a field that trimtab would take over.
func (o Ownership) Edited() bool {
	return !o.edited.Empty() || slices.ContainsFunc(o.object.ManagedFields, o.isHandMade)
}

// AppliedAt is when an apply of trimtab's last changed the object, in seconds by the server's clock.
func (o Ownership) AppliedAt() int64 {
	i := slices.IndexFunc(o.object.ManagedFields, isOurs)
	if i < 0 || o.object.ManagedFields[i].Time == nil {
		return 0
	}
	return o.object.ManagedFields[i].Time.Unix()
}

// Fingerprint changes with every edit that may be drift, and not with the
// status of an object that has a generation. Without the key, it gives away no value.
func (o Ownership) Fingerprint(key []byte) string {
	sum := hmac.New(sha256.New, key)
	// No generation follows these, and an apply of ours may have gone unrecorded.
	metadata := o.ours.WithPrefix(fieldpath.FieldNameElement("metadata"))
	for i, values := range []map[string]string{o.object.Labels, o.object.Annotations} {
		for name := range metadata.WithPrefix(fieldpath.FieldNameElement([]string{"labels", "annotations"}[i])).Members.All() {
			fmt.Fprintf(sum, "%q", values[ptr.Deref(name.FieldName, "")])
		}
	}
	// Encoding the sets afresh makes this independent of the wire format.
	_ = o.ours.ToJSONStream(sum) // a hash takes every write
	_ = o.edited.ToJSONStream(sum)
	fmt.Fprint(sum, o.object.UID, " ", o.object.Generation)
	if o.object.Generation == 0 {
		fmt.Fprint(sum, " ", o.object.ResourceVersion)
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}

// LastEditor names the manager, other than trimtab, that last changed the object.
func (o Ownership) LastEditor() string {
	var last metav1.ManagedFieldsEntry
	for _, entry := range o.object.ManagedFields {
		if entry.Manager != marker.FieldManager && entry.Subresource != "status" && !entry.Time.Before(last.Time) {
			last = entry
		}
	}
	return last.Manager
}

// takeOver returns managedFields in which trimtab owns all that it would take, so that its
// next apply removes whatever the manifest lacks. It returns nil if there is nothing to take.
//
// client-go's csaupgrade cannot serve: it moves whole entries, and only those
// of updates.
func (o Ownership) takeOver(apiVersion string) []metav1.ManagedFieldsEntry {
	var entries []metav1.ManagedFieldsEntry
	ours := metav1.ManagedFieldsEntry{Manager: marker.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsType: "FieldsV1"}
	handMade := fieldpath.NewSet()
	for _, entry := range o.object.ManagedFields {
		isHandMade := o.isHandMade(entry) && !slices.Contains(o.terms.Managers, entry.Manager)
		switch {
		case isOurs(entry):
			ours = entry
		case o.takes(entry) || isHandMade:
			if ours.APIVersion == "" {
				ours.APIVersion = entry.APIVersion
				ours.Time = entry.Time
			}
			left := setOf(entry).Difference(o.taken(entry))
			if isHandMade {
				handMade = handMade.Union(dataIn(left))
				left = left.Difference(dataIn(left))
			}
			if !onlyMetadataMaps(left) {
				entries = append(entries, withSet(entry, left))
			}
		default:
			entries = append(entries, entry)
		}
	}
	ours.APIVersion = cmp.Or(ours.APIVersion, apiVersion)
	owned := o.ours.Union(o.edited)
	if !handMade.Empty() {
		entries = append(entries, earlierEntry(ours, handMade))
	}
	if o.edited.Empty() && handMade.Empty() {
		return nil
	}
	if owned.Empty() {
		return entries
	}
	return append(entries, withSet(ours, owned))
}

var metadataMaps = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "labels"), fieldpath.MakePathOrDie("metadata", "annotations"))

func onlyMetadataMaps(set *fieldpath.Set) bool { return set.Difference(metadataMaps).Empty() }

func withSet(entry metav1.ManagedFieldsEntry, set *fieldpath.Set) metav1.ManagedFieldsEntry {
	encoded, _ := set.ToJSON() // a set that was parsed can be written
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return entry
}
