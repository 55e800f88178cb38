package desired

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/naming"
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
	// Ignore has the JSON pointers of the fields that are left to others.
	Ignore []string
	// Managers are the field managers whose fields are left to them.
	Managers   []string
	Manner     marker.Manner
	CreateOnly bool
	Force      bool

	// SpecDigest identifies the spec of a Job, which runs once for each.
	SpecDigest string
	// Vanishes is true for a Job that is deleted when it has ended.
	Vanishes bool

	// twin is true for the copy of a hook that runs in a second phase.
	twin bool
	// last is true for one that is applied only once all others are.
	last bool
}

// newObjects reads a manifest. A Job that is a hook of several phases gets a
// twin for each later one; a hook of another kind is applied in the first.
func newObjects(manifest render.Object, content *unstructured.Unstructured, ignore []render.IgnoreRule, key Digester) ([]*Object, error) {
	hooks, err := marker.Hooks(content.GetAnnotations())
	if err != nil {
		return nil, err
	}
	var twins []*Object
	for _, hook := range hooks[1:] {
		if !Runs(manifest.GroupKind()) {
			hooks[0].OnInstall = hooks[0].OnInstall || hook.OnInstall
			hooks[0].OnChange = hooks[0].OnChange || hook.OnChange
			continue
		}
		renamed := manifest
		renamed.Name = naming.Derive(manifest.Name + twinSuffixes[hook.Phase])
		copied := content.DeepCopy()
		copied.SetName(renamed.Name)
		renamed.JSON, _ = json.Marshal(copied.Object) // it was decoded from JSON
		twin, err := newObject(renamed, copied, hook, ignore, key)
		if err != nil {
			return nil, err
		}
		twin.twin = true
		twins = append(twins, twin)
	}
	first, err := newObject(manifest, content, hooks[0], ignore, key)
	return append([]*Object{first}, twins...), err
}

var twinSuffixes = map[marker.Phase]string{marker.Sync: "-sync", marker.PostSync: "-post"}

func newObject(manifest render.Object, content *unstructured.Unstructured, hook marker.Hook, ignore []render.IgnoreRule, key Digester) (*Object, error) {
	o := &Object{
		Manifest: manifest,
		Hook:     hook,
		Manner:   marker.MannerOf(content),
		// What an install hook sets up, such as a password, is set up once.
		CreateOnly: marker.CreateOnly(content) || hook.OnInstall && !hook.OnChange,
		Force:      marker.Force(content),
		last:       content.GetAnnotations()[marker.RegistersAnnotation] != "",
	}
	o.Ignore, o.Managers = ignoredIn(manifest, ignore)
	o.Digest = key.Of(slices.Concat([]string{string(manifest.JSON), manifest.Namespace}, o.Ignore, o.Managers)...)
	wave, err := marker.Wave(content.GetAnnotations())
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
	if o.IsJob() {
		spec, _ := json.Marshal(content.Object["spec"]) // it was decoded from JSON
		o.SpecDigest = key.Of(string(spec))
		_, o.Vanishes, _ = unstructured.NestedFieldNoCopy(content.Object, "spec", "ttlSecondsAfterFinished")
	}
	return o, FoldStringData(content.Object)
}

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

// NamespaceKey gives a namespace's identity.
func NamespaceKey(name string) inventory.Key { return inventory.Key{Kind: "Namespace", Name: name} }

// Key is the object's identity if its kind has namespaces.
func (o *Object) Key() inventory.Key { return KeyOf(o.Manifest, true) }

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

// IsRunHook is true for a hook that is created afresh each time it is due.
// Hooks of other kinds are ordinary objects that are applied in their phase.
func (o *Object) IsRunHook() bool { return o.Hook.Runs() && Runs(o.Manifest.GroupKind()) }

// IsRun is true for an object whose creation starts something that cannot be taken back.
func (o *Object) IsRun() bool { return o.IsJob() || o.IsRunHook() }

// Runs reports whether the objects of a kind run to an end.
func Runs(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Job.batch", "Pod", "Workflow.argoproj.io"}, kind.String())
}
