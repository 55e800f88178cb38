package sync

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/object/dependson"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// object is a manifest with its markers read. Its Namespace is filled in,
// whether or not its kind turns out to have one.
type object struct {
	render.Object
	digest string
	// order is its phase, wave and stage.
	order     [3]int
	dependsOn []inventory.Key
	hook      marker.Hook
	ignore    []string

	createOnly, force bool
	// specDigest identifies the spec of a Job, which runs once for each.
	specDigest string
	// vanishes is true for a Job that is deleted when it has ended.
	vanishes bool
	// twin is true for the copy of a hook that runs in a second phase.
	twin bool
	// last is true for one that is applied only once all others are.
	last bool
}

// newObjects reads a manifest. A Job that is a hook of several phases gets a
// twin for each later one; a hook of another kind is applied in the first.
func newObjects(rendered render.Object, content *unstructured.Unstructured, ignore []render.IgnoreRule, key digester) ([]*object, error) {
	hooks, err := marker.Hooks(content.GetAnnotations())
	if err != nil {
		return nil, err
	}
	var twins []*object
	for _, hook := range hooks[1:] {
		if !runs(rendered.GroupKind()) {
			hooks[0].OnInstall = hooks[0].OnInstall || hook.OnInstall
			hooks[0].OnChange = hooks[0].OnChange || hook.OnChange
			continue
		}
		renamed := rendered
		copied := content.DeepCopy()
		renamed.Name = naming.Derive(rendered.Name + map[marker.Phase]string{marker.Sync: "-sync", marker.PostSync: "-post"}[hook.Phase])
		copied.SetName(renamed.Name)
		renamed.JSON, _ = json.Marshal(copied.Object) // it was decoded from JSON
		twin, err := newObject(renamed, copied, hook, ignore, key)
		if err != nil {
			return nil, err
		}
		twin.twin, twins = true, append(twins, twin)
	}
	first, err := newObject(rendered, content, hooks[0], ignore, key)
	return append([]*object{first}, twins...), err
}

func newObject(rendered render.Object, content *unstructured.Unstructured, hook marker.Hook, ignore []render.IgnoreRule, key digester) (*object, error) {
	o := &object{Object: rendered, hook: hook, createOnly: marker.CreateOnly(content), force: marker.Force(content)}
	for _, rule := range ignore {
		matches := func(want, have string) bool { return want == "" || want == have }
		if matches(rule.Group, o.Group) && matches(rule.Kind, o.Kind) && matches(rule.Namespace, o.Namespace) && matches(rule.Name, o.Name) {
			o.ignore = append(o.ignore, rule.Paths...)
		}
	}
	o.digest = key.of(append([]string{string(o.JSON), o.Namespace}, o.ignore...)...)

	wave, err := marker.Wave(content.GetAnnotations())
	if err != nil {
		return nil, err
	}
	dependencies, err := dependson.ReadAnnotation(content)
	if err != nil {
		return nil, err
	}
	for _, d := range dependencies {
		o.dependsOn = append(o.dependsOn, inventory.Key{Group: d.GroupKind.Group, Kind: d.GroupKind.Kind, Namespace: d.Namespace, Name: d.Name})
	}
	o.order = firstOrder(o, wave)
	o.last = content.GetAnnotations()[marker.RegistersAnnotation] != ""
	// What an install hook sets up, such as a password, is set up once.
	o.createOnly = o.createOnly || o.hook.OnInstall && !o.hook.OnChange

	if o.isJob() {
		spec, _ := json.Marshal(content.Object["spec"]) // it was decoded from JSON
		o.specDigest = key.of(string(spec))
		_, o.vanishes, _ = unstructured.NestedFieldNoCopy(content.Object, "spec", "ttlSecondsAfterFinished")
	}
	return o, foldStringData(content.Object)
}

// describeData puts in an entry what the gate must know of a Secret once its manifest is gone.
func (o *object) describeData(entry *inventory.Entry) {
	entry.Generated = strings.Join(o.Generated, ",")
	entry.IgnoresData = o.Kind == "Secret" && slices.ContainsFunc(o.ignore, func(path string) bool { return strings.HasPrefix(path, "/data") })
}

func (o *object) isJob() bool { return o.Group == "batch" && o.Kind == "Job" }

// isRunHook is true for a hook that is created afresh each time it is due.
// Hooks of other kinds are ordinary objects that are applied in their phase.
func (o *object) isRunHook() bool { return o.hook.Runs() && runs(o.GroupKind()) }

// isRun is true for an object whose creation starts something that cannot be taken back.
func (o *object) isRun() bool { return o.isJob() || o.isRunHook() }

func runs(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Job.batch", "Pod", "Workflow.argoproj.io"}, kind.String())
}

// body returns what is sent to apply a step.
func (s *step) body(owner marker.Owner) map[string]any {
	u := s.Content()
	// An exported manifest carries what the server set.
	for _, field := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "selfLink"} {
		unstructured.RemoveNestedField(u.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	if s.kind.HasStatus {
		delete(u.Object, "status")
	}
	u.SetNamespace(s.key.Namespace)
	labels := owner.Labels()
	for key, value := range u.GetLabels() {
		if _, ours := labels[key]; !ours {
			labels[key] = value
		}
	}
	u.SetLabels(labels)
	if s.runID != "" {
		annotations := map[string]string{}
		maps.Copy(annotations, u.GetAnnotations())
		annotations[marker.RunAnnotation] = s.runID
		u.SetAnnotations(annotations)
	}

	_ = foldStringData(u.Object) // newObject has checked it
	switch s.GroupKind().String() {
	case "ClusterRole.rbac.authorization.k8s.io":
		if u.Object["aggregationRule"] != nil {
			delete(u.Object, "rules") // a controller fills them in
		}
	case "ValidatingWebhookConfiguration.admissionregistration.k8s.io", "MutatingWebhookConfiguration.admissionregistration.k8s.io":
		webhooks, _ := u.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			dropPlaceholderCA(webhook, "clientConfig")
		}
	case "CustomResourceDefinition.apiextensions.k8s.io":
		dropPlaceholderCA(u.Object, "spec", "conversion", "webhook", "clientConfig")
	case "APIService.apiregistration.k8s.io":
		dropPlaceholderCA(u.Object, "spec")
	}
	return u.Object
}

// dropPlaceholderCA leaves an empty caBundle to the injector that fills it.
func dropPlaceholderCA(node any, path ...string) {
	root, _ := node.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(root, path...)
	if config, ok := found.(map[string]any); ok {
		if bundle := config["caBundle"]; bundle == nil || bundle == "" || bundle == "Cg==" {
			delete(config, "caBundle")
		}
	}
}

// foldStringData moves a Secret's stringData into data. The server would do
// the same, but then never remove a key that leaves stringData. It also checks
// the values, since the server's complaints about them would quote them.
func foldStringData(secret map[string]any) error {
	if !redact.IsSecret(secret) {
		return nil
	}
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		values, ok := secret[field].(map[string]any)
		if !ok && secret[field] != nil {
			return fmt.Errorf("%s is not a mapping", field)
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text, ok := values[key].(string)
			if !ok && values[key] != nil {
				return fmt.Errorf("the value of %s.%s is not text; quote it", field, key)
			}
			if field == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			} else if _, err := base64.StdEncoding.DecodeString(text); err != nil {
				return fmt.Errorf("the value of data.%s is not base64; encode it, or move it to stringData", key)
			}
			data[key] = text
		}
		delete(secret, field)
	}
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}
