package desired

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Object is a manifest with its markers read.
type Object struct {
	// Manifest has its Namespace filled in, whether or not its kind turns out to have one.
	Manifest render.Object
	Digest   string

	Order     inventory.Order
	DependsOn []inventory.Key
	Hook      marker.Hook
	// Unawaited is true for a hook of Helm's that what comes after it does not wait for.
	Unawaited bool
	// Ignore has the JSON pointers of the fields that are left to others.
	Ignore []string
	// Managers are the field managers whose fields are left to them.
	Managers   []string
	Manner     marker.Manner
	CreateOnly bool
	Force      bool
	// Unwatched is true if its drift is neither repaired nor reported.
	Unwatched bool

	// SpecDigest identifies the spec of a Job, which runs once for each.
	SpecDigest string
	// Vanishes is true for a Job that is deleted when it has ended.
	Vanishes bool

	// twin is true for the copy of a hook that runs in a second phase.
	twin bool
	// turns has, for a hook, what it is in each of its turns in a change.
	turns map[marker.Occasion][]*Object
	// aside is true for a hook as it runs on an occasion that is no change.
	aside bool
	// last is true for one that is applied only once all others are.
	last bool
}

// newObjects reads a manifest, and adds the twins of a hook.
func newObjects(manifest render.Object, content *unstructured.Unstructured, spec render.AppSpec, key Digester) ([]*Object, error) {
	hook, err := marker.HookOf(content.GetAnnotations())
	if err != nil {
		return nil, err
	}
	kind := manifest.GroupKind()
	if !Runs(kind) && (holdsOthers(kind) || marker.Keep(content) != "") {
		hook.DeleteOnSuccess = false
		hook.DeleteOnFailure = false
	}
	if spec.Helm != nil && spec.Helm.Test {
		hook = withTests(hook)
	}
	hook, twins := splitArgoHook(hook, kind)
	var others []*Object
	for _, t := range twins {
		copied := renamed(manifest, t.suffix)
		other, err := newObject(copied, copied.Content(), t.hook, spec, key)
		if err != nil {
			return nil, err
		}
		other.twin = true
		others = append(others, other)
	}
	first, err := newObject(manifest, content, hook, spec, key)
	return append([]*Object{first}, others...), err
}

// digestOf identifies a manifest under the object's ignore rules.
func (o *Object) digestOf(manifest render.Object, key Digester) string {
	return key.Of(slices.Concat([]string{string(manifest.JSON), manifest.Namespace}, o.Ignore, o.Managers)...)
}

func newObject(manifest render.Object, content *unstructured.Unstructured, hook marker.Hook, spec render.AppSpec, key Digester) (*Object, error) {
	o := &Object{
		Manifest: manifest,
		Hook:     hook,
		Manner:   marker.MannerOf(content),
		// What an install hook sets up, such as a password, is set up once.
		CreateOnly: marker.CreateOnly(content) || hook.On(marker.Install) && !hook.On(marker.Upgrade),
		// helm deletes a hook before it creates it, so any of its fields may change.
		Force: marker.Force(content) || spec.Force || hook.Helm,
		last:  content.GetAnnotations()[marker.RegistersAnnotation] != "",
	}
	o.Ignore, o.Managers = ignoredIn(manifest, spec.Ignore)
	o.Unwatched = slices.Contains(o.Ignore, wholeObject)
	o.Ignore = slices.DeleteFunc(o.Ignore, func(pointer string) bool { return pointer == wholeObject })
	o.Digest = o.digestOf(manifest, key)
	o.Unawaited = hook.Helm && !o.IsJob() && manifest.GroupKind().String() != "Pod"
	// To helm, the weight of what is no hook means nothing.
	wave, err := marker.Wave(content.GetAnnotations(), hook.Turns != nil || manifest.Release == "")
	if err != nil {
		return nil, err
	}
	dependencies, err := dependson.ReadAnnotation(content)
	if err != nil {
		return nil, err
	}
	for _, d := range dependencies {
		o.DependsOn = append(o.DependsOn, inventory.Key{Group: d.GroupKind.Group, Kind: d.GroupKind.Kind, Namespace: d.Namespace, Name: d.Name})
	}
	o.Order = firstOrder(o, wave)
	// It is deleted before its parts. As those go, Kubernetes applies its rules, which would create it again.
	if manifest.Kind == "ClusterRole" && content.Object["aggregationRule"] != nil {
		o.Order = o.Order.AtStage(stageBindings)
	}
	if o.IsJob() {
		spec, _ := json.Marshal(content.Object["spec"]) // it was decoded from JSON
		o.SpecDigest = key.Of(string(spec))
		_, o.Vanishes, _ = unstructured.NestedFieldNoCopy(content.Object, "spec", "ttlSecondsAfterFinished")
	}
	return o, FoldStringData(content.Object)
}

// wholeObject is the JSON pointer to that.
const wholeObject = ""

func ignoredIn(manifest render.Object, rules []render.IgnoreRule) (pointers, managers []string) {
	matches := func(want, have string) bool { return want == "" || want == have }
	for _, rule := range rules {
		isKind := matches(rule.Group, manifest.Group) && matches(rule.Kind, manifest.Kind)
		if isKind && matches(rule.Namespace, manifest.Namespace) && matches(rule.Name, manifest.Name) {
			pointers = append(pointers, rule.Paths...)
			managers = append(managers, rule.Managers...)
		}
	}
	return pointers, managers
}

// KeyOf gives a manifest's identity, which depends on the scope of its kind.
func KeyOf(manifest render.Object, namespaced bool) inventory.Key {
	key := inventory.Key{Group: manifest.Group, Kind: manifest.Kind, Name: manifest.Name}
	if namespaced {
		key.Namespace = manifest.Namespace
	}
	return key
}

// EntryOf returns a record's entry for a manifest, whether or not its kind has namespaces.
func EntryOf(record *inventory.Record, manifest render.Object) (inventory.Entry, bool) {
	if entry, listed := record.Entry(KeyOf(manifest, true)); listed {
		return entry, true
	}
	return record.Entry(KeyOf(manifest, false))
}

// IsIn reports whether a record lists the object.
func (o *Object) IsIn(record *inventory.Record) bool {
	_, listed := EntryOf(record, o.Manifest)
	return listed
}

// NamespaceKey gives a namespace's identity.
func NamespaceKey(name string) inventory.Key { return inventory.Key{Kind: "Namespace", Name: name} }

// Key is the object's identity if its kind has namespaces.
func (o *Object) Key() inventory.Key { return KeyOf(o.Manifest, true) }

// Name gives the object's kind and name, for people.
func (o *Object) Name() string { return o.Manifest.Kind + " " + o.Manifest.Name }

// ClusterKey is the object's identity if its kind has none. Only the cluster knows which holds.
func (o *Object) ClusterKey() inventory.Key { return KeyOf(o.Manifest, false) }

// DescribeData puts in an entry what the gate must know of a Secret once its manifest is gone.
func (o *Object) DescribeData(entry *inventory.Entry) {
	isData := func(pointer string) bool {
		return strings.HasPrefix(pointer, "/data") || strings.HasPrefix(pointer, "/stringData")
	}
	entry.Generated = strings.Join(o.Manifest.Generated, ",")
	entry.IgnoresData = o.Manifest.Kind == "Secret" && slices.ContainsFunc(o.Ignore, isData)
}

// IsJob is true for a Job, whether or not it is a hook.
func (o *Object) IsJob() bool { return o.Manifest.Group == "batch" && o.Manifest.Kind == "Job" }
