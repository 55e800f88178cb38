package desired

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/route"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// Bundle is an App's output made ready to apply: everything that can be worked
// out without the cluster.
type Bundle struct {
	// Spec has its namespace filled in.
	Spec   render.AppSpec
	Digest string
	// Objects are in the order of applying. They include the hooks of changes, each in its first phase.
	Objects []*Object
	// HooksDigest identifies the hooks that Digest does not answer for, if there are any.
	HooksDigest string
	// Releases are its charts, unless it is a stored output.
	Releases []inventory.Release
	// Hooked is true if it is a release as helm has left it, whose hooks have therefore run.
	Hooked bool
	// Declares is true if its output has objects of another tool, and so is not empty even with no Objects.
	Declares bool
	// Skipped objects are not applied, but neither are they pruned.
	Skipped []render.Object
	Notices []string
	Address route.Address
	// Kinds are those that its CRDs define.
	Kinds map[schema.GroupKind]Definition
	// Secrets returns the values that must be masked wherever the server quotes its objects.
	Secrets func() *redact.Values

	// declared are the manifests that Objects were made from.
	declared []*Object
	// standby are the hooks for failures, removals and tests.
	standby []*Object
	charts  []inventory.Release
	// childrenDigest identifies the declarations of its output.
	childrenDigest string
	// confided are the secret values that its output was rendered from.
	confided []string
	// marks and byKey hold each object under its key with and without a namespace.
	marks map[inventory.Key]inventory.Mark
	byKey func() map[inventory.Key]*Object
}

// Definition is what a CRD says of its kind.
type Definition struct {
	CRD        inventory.Key
	Namespaced bool
}

// Builder makes the bundles and targets of one installation.
type Builder struct {
	Digester       Digester
	StateNamespace string
}

// Bundle reads an App's output.
func (bd Builder) Bundle(output *render.Output, spec render.AppSpec) (*Bundle, error) {
	spec.Ignore = slices.Concat(spec.Ignore, output.Ignore)
	b := &Bundle{
		Spec:     spec,
		Declares: output.LeftOut > 0,
		Notices:  slices.Clone(output.Notices),
		Kinds:    map[schema.GroupKind]Definition{},
		Secrets:  sync.OnceValue(func() *redact.Values { return secretsOf(output) }),
		confided: output.Secrets,
	}
	for _, manifest := range slices.Concat(output.Objects, output.Tests) {
		manifest.Namespace = cmp.Or(manifest.Namespace, spec.Namespace)
		if err := bd.add(b, manifest); err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", manifest.Position, manifest.Kind, manifest.Name, err)
		}
	}
	bd.digest(b)
	b.childrenDigest = bd.childrenDigest(output)
	sequence(b.Objects)
	b.declared = list.Filter(b.Objects, func(o *Object) bool { return !o.twin })
	b.standby = list.Filter(b.Objects, func(o *Object) bool { return o.Hook.On(marker.Removal, marker.Failure, marker.Testing) })
	b.Releases = releasesOf(output, b.standby, bd.Digester)
	b.charts = b.findCharts()
	b.Objects = withoutForerunners(list.Filter(b.Objects, (*Object).isOfChanges))
	err := order(b.Objects)
	b.Objects = withTurns(b.Objects)
	b.index()
	return b, err
}

func (bd Builder) digest(b *Bundle) {
	var digests, hooks []string
	for _, o := range b.Objects {
		counted := o.digests(bd.Digester)
		digests = append(digests, counted...)
		if counted == nil || o.Hook.On(marker.Removal) {
			hooks = append(hooks, o.Digest)
		}
	}
	// Moving an object to another file is no change.
	slices.Sort(digests)
	slices.Sort(hooks)
	b.Digest = bd.Digester.Of(digests...)
	if hooks != nil {
		b.HooksDigest = bd.Digester.Of(hooks...)
	}
}

func (b *Bundle) index() {
	b.byKey = sync.OnceValue(func() map[inventory.Key]*Object { return indexObjects(b.Objects) })
}

func (bd Builder) add(b *Bundle, manifest render.Object) error {
	content := manifest.Content()
	objects, err := newObjects(manifest, content, b.Spec, bd.Digester)
	if err != nil {
		return maskManifestError(manifest, err, func(standIn render.Object) error {
			_, err := newObjects(standIn, standIn.Content(), b.Spec, bd.Digester)
			return err
		})
	}
	if err := bd.checkNotARecord(manifest, content); err != nil {
		return err
	}
	if b.skips(objects[0], content) {
		b.Skipped = append(b.Skipped, manifest)
		return nil
	}
	b.Objects = append(b.Objects, objects...)
	if !objects[0].isOfChanges() {
		return nil
	}
	b.noteMark(objects[0], markIn(content))
	if !manifest.Sensitive {
		b.Address.Consider(content, manifest.Namespace)
	}
	if manifest.GroupKind() == kinds.CRD.GroupKind {
		b.define(objects[0], content)
	}
	return nil
}

func (bd Builder) checkNotARecord(manifest render.Object, content *unstructured.Unstructured) error {
	reserved := strings.HasPrefix(manifest.Name, marker.StateNamePrefix) && slices.Contains([]string{"ConfigMap", "Secret", "Lease"}, manifest.Kind)
	for label := range content.GetLabels() {
		reserved = reserved || strings.HasPrefix(label, marker.StateLabelPrefix)
	}
	if reserved && manifest.Namespace == bd.StateNamespace {
		return fmt.Errorf("in %s, names that start with %q and labels that start with %q are kept for trimtab's records",
			bd.StateNamespace, marker.StateNamePrefix, marker.StateLabelPrefix)
	}
	return nil
}

// Object returns the one with a key, or nil. A nil Bundle has none.
func (b *Bundle) Object(key inventory.Key) *Object {
	if b == nil {
		return nil
	}
	return b.byKey()[key]
}

func indexObjects(objects []*Object) map[inventory.Key]*Object {
	byKey := make(map[inventory.Key]*Object, 2*len(objects))
	for _, o := range objects {
		byKey[o.Key()] = o
		byKey[o.ClusterKey()] = o
	}
	return byKey
}

// skips reports whether an object is not to be applied, and says so in a notice.
func (b *Bundle) skips(o *Object, content *unstructured.Unstructured) bool {
	why := o.Hook.Skipped
	if mark := marker.Skip(content); mark != "" {
		why = "it is marked " + mark
	}
	if why != "" {
		b.Notices = append(b.Notices, fmt.Sprintf("%s: %s is not applied: %s", o.Manifest.Position, o.Name(), why))
	}
	return why != ""
}

func (b *Bundle) define(crd *Object, content *unstructured.Unstructured) {
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(content.Object, path...)
		return value
	}
	kind := schema.GroupKind{Group: text("spec", "group"), Kind: text("spec", "names", "kind")}
	b.Kinds[kind] = Definition{CRD: crd.ClusterKey(), Namespaced: text("spec", "scope") == "Namespaced"}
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

func (b *Bundle) noteMark(o *Object, mark inventory.Mark) {
	if mark == "" {
		return
	}
	if b.marks == nil {
		b.marks = map[inventory.Key]inventory.Mark{}
	}
	b.marks[o.Key()] = mark
	b.marks[o.ClusterKey()] = mark
}
