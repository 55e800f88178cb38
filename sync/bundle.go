package sync

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	gosync "sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/kube/route"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// digester makes the keyed digests that records hold.
type digester []byte

func (key digester) of(parts ...string) string {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// bundle is an App's output made ready to apply: everything that can be worked
// out without the cluster. It never changes.
type bundle struct {
	// spec has its namespace filled in.
	spec    render.AppSpec
	digest  string
	objects []*object // in the order of applying
	// declared are the manifests that objects were made from.
	declared []*object
	// skipped objects are not applied, but neither are they pruned.
	skipped    []render.Object
	notices    []string
	deleteHook string
	address    route.Address
	// marks has those of the objects that have one, under their keys with and without a namespace.
	marks map[inventory.Key]inventory.Mark
	// kinds are those that its CRDs define.
	kinds map[schema.GroupKind]definition
	// confided are the Secrets of its output, and secrets those and the values of its Secrets.
	confided []string
	secrets  func() *redact.Values
	// byKey holds each object under its key with and without a namespace.
	byKey func() map[inventory.Key]*object
}

// definition is what a CRD says of its kind.
type definition struct {
	crd        inventory.Key
	namespaced bool
}

func newBundle(output *render.Output, spec render.AppSpec, key digester, stateNamespace string) (*bundle, error) {
	b := &bundle{spec: spec, notices: slices.Clone(output.Notices), kinds: map[schema.GroupKind]definition{}, confided: output.Secrets}
	b.secrets = gosync.OnceValue(func() *redact.Values { return secretsOf(output.Secrets, output.Objects) })
	b.byKey = gosync.OnceValue(func() map[inventory.Key]*object { return indexObjects(b.objects) })
	var digests []string
	for _, rendered := range output.Objects {
		rendered.Namespace = cmp.Or(rendered.Namespace, spec.Namespace)
		content := rendered.Content()
		objects, err := newObjects(rendered, content, spec.Ignore, key)
		if err == nil {
			err = checkNotARecord(rendered, content, stateNamespace)
		} else {
			err = maskManifestError(rendered, err, func(standIn render.Object) error {
				_, err := newObjects(standIn, standIn.Content(), spec.Ignore, key)
				return err
			})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", rendered.Position, rendered.Kind, rendered.Name, err)
		}
		if b.skips(objects[0], content) {
			b.skipped = append(b.skipped, rendered)
			continue
		}
		for _, o := range objects {
			b.objects = append(b.objects, o)
			digests = append(digests, o.digest)
		}
		b.noteMark(rendered, markIn(content))
		if !rendered.Sensitive {
			b.address.Consider(content, rendered.Namespace)
		}
		if rendered.GroupKind() == kinds.CRD.GroupKind {
			b.define(objects[0], content)
		}
	}
	b.declared = filter(b.objects, func(o *object) bool { return !o.twin })
	b.objects = withoutForerunners(b.objects)
	// Moving an object to another file is no change.
	slices.Sort(digests)
	b.digest = key.of(digests...)
	return b, order(b.objects)
}

// withoutForerunners merges the hook by which a chart makes an object, such as
// a ServiceAccount, exist early with the object itself, which takes its turn.
func withoutForerunners(objects []*object) []*object {
	isEarly := func(o *object) bool { return o.hook.Runs() && !o.isRunHook() }
	for _, hook := range filter(objects, isEarly) {
		i := slices.IndexFunc(objects, func(o *object) bool { return !o.hook.Runs() && keyOf(o.Object, true) == keyOf(hook.Object, true) })
		if i >= 0 {
			objects[i].order = slices.MinFunc([][3]int{objects[i].order, hook.order}, compareOrder)
			objects = slices.DeleteFunc(objects, func(o *object) bool { return o == hook })
		}
	}
	return objects
}

func indexObjects(objects []*object) map[inventory.Key]*object {
	byKey := make(map[inventory.Key]*object, 2*len(objects))
	for _, o := range objects {
		byKey[keyOf(o.Object, true)] = o
		byKey[keyOf(o.Object, false)] = o
	}
	return byKey
}

func secretsOf(confided []string, objects []render.Object) *redact.Values {
	var values redact.Values
	for _, value := range confided {
		values.Add(value)
	}
	for _, o := range objects {
		if o.Kind == "Secret" {
			values.AddObject(o.Content().Object)
		}
	}
	return &values
}

func checkNotARecord(o render.Object, content *unstructured.Unstructured, stateNamespace string) error {
	reserved := strings.HasPrefix(o.Name, marker.StateNamePrefix) && slices.Contains([]string{"ConfigMap", "Secret", "Lease"}, o.Kind)
	for label := range content.GetLabels() {
		reserved = reserved || strings.HasPrefix(label, marker.StateLabelPrefix)
	}
	if reserved && o.Namespace == stateNamespace {
		return fmt.Errorf("in %s, names that start with %q and labels that start with %q are kept for trimtab's records",
			stateNamespace, marker.StateNamePrefix, marker.StateLabelPrefix)
	}
	return nil
}

// skips reports whether an object is not to be applied, and says so in a notice.
func (b *bundle) skips(o *object, content *unstructured.Unstructured) bool {
	notice := func(text string) {
		b.notices = append(b.notices, fmt.Sprintf("%s: %s %s %s", o.Position, o.Kind, o.Name, text))
	}
	if mark := marker.Skip(content); mark != "" {
		notice("is not applied: it is marked " + mark)
		return true
	}
	if len(o.hook.NotRun) == 0 {
		return false
	}
	if o.hook.OnDelete() {
		b.deleteHook = o.Kind + " " + o.Name
	}
	phases := strings.Join(o.hook.NotRun, ", ")
	if o.hook.Runs() {
		notice("is not run for its hook phase " + phases)
	} else {
		notice("is not applied: trimtab does not run the hook phase " + phases)
	}
	return !o.hook.Runs()
}

func (b *bundle) define(crd *object, content *unstructured.Unstructured) {
	field := func(path ...string) string {
		value, _, _ := unstructured.NestedString(content.Object, path...)
		return value
	}
	kind := schema.GroupKind{Group: field("spec", "group"), Kind: field("spec", "names", "kind")}
	b.kinds[kind] = definition{crd: keyOf(crd.Object, false), namespaced: field("spec", "scope") == "Namespaced"}
}

// keyOf gives an object's identity, which depends on the scope of its kind.
func keyOf(o render.Object, namespaced bool) inventory.Key {
	key := inventory.Key{Group: o.Group, Kind: o.Kind, Name: o.Name}
	if namespaced {
		key.Namespace = o.Namespace
	}
	return key
}

func kindOf(key inventory.Key) schema.GroupKind {
	return schema.GroupKind{Group: key.Group, Kind: key.Kind}
}

func namespaceKey(name string) inventory.Key { return inventory.Key{Kind: "Namespace", Name: name} }

// stored returns the bundle as it is kept in the cluster.
func (b *bundle) stored() (inventory.Output, error) {
	spec, err := json.Marshal(b.spec)
	output := inventory.Output{Spec: spec, Secrets: b.confided, Traced: true}
	for _, o := range b.declared {
		output.Manifests = append(output.Manifests, inventory.Manifest{Position: o.Position, Object: o.JSON, Sensitive: o.Sensitive, StandIn: o.StandIn, Generated: o.Generated})
	}
	return output, err
}

func restoreOutput(stored inventory.Output) (_ *render.Output, spec render.AppSpec, err error) {
	output := &render.Output{Secrets: stored.Secrets}
	for _, m := range stored.Guarded() {
		o := render.Object{Position: m.Position, JSON: m.Object, Sensitive: m.Sensitive, StandIn: m.StandIn, Generated: m.Generated}
		content := o.Content()
		o.GroupVersionKind = content.GroupVersionKind()
		o.Namespace = content.GetNamespace()
		o.Name = content.GetName()
		output.Objects = append(output.Objects, o)
	}
	err = json.Unmarshal(stored.Spec, &spec)
	return output, spec, err
}
