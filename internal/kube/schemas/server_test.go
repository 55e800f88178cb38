package schemas

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// judge is a real API server, with a Set for its version and its CRDs.
type judge struct {
	set       *Set
	client    dynamic.Interface
	discovery discovery.DiscoveryInterface
	mapper    meta.RESTMapper
}

func startJudge(t *testing.T) *judge {
	testenv.Tool(t, "kube-apiserver")
	cluster, err := sandbox.Start(t.Context(), sandbox.Options{Dir: t.TempDir(), NoControllers: true})
	testenv.Check(t, err)
	t.Cleanup(cluster.Close)
	config := cluster.Config()
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	j := &judge{client: dynamic.NewForConfigOrDie(config), discovery: discovery.NewDiscoveryClientForConfigOrDie(config)}
	version, err := j.discovery.ServerVersion()
	testenv.Check(t, err)
	j.set = newSet(t, version.GitVersion)
	for _, crd := range objectsIn(t, "testdata/definitions.yaml") {
		testenv.Check(t, j.set.Define(crd))
		resource := kinds.CRD.WithVersion("v1").GroupVersion().WithResource(kinds.CRD.Resource)
		_, err := j.client.Resource(resource).Create(t.Context(), &unstructured.Unstructured{Object: crd}, metav1.CreateOptions{})
		testenv.Check(t, err)
	}
	testenv.Eventually(t, "the CRDs are served", func() bool {
		groups, _ := restmapper.GetAPIGroupResources(j.discovery)
		j.mapper = restmapper.NewDiscoveryRESTMapper(groups)
		return j.apply(t, parse(t, widget("size: 1"))) == nil && j.apply(t, parse(t, "{apiVersion: example.com/v2, kind: Gadget}")) == nil
	})
	return j
}

// apply makes a dry run. As in a sync, an object that is refused with nulls gets a second try without.
func (j *judge) apply(t *testing.T, object map[string]any) error {
	u := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(object)}
	kind := u.GroupVersionKind()
	mapping, err := j.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	if u.Object["metadata"] == nil {
		u.Object["metadata"] = map[string]any{}
	}
	name := cmp.Or(u.GetName(), "a")
	if metadata, isMapping := u.Object["metadata"].(map[string]any); isMapping && metadata["name"] == nil {
		metadata["name"] = name
	}
	namespace := ""
	if mapping.Scope == meta.RESTScopeNamespace {
		namespace = "default"
	}
	resource := j.client.Resource(mapping.Resource).Namespace(namespace)
	options := metav1.ApplyOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}}
	_, err = resource.Apply(t.Context(), name, u, options)
	if err != nil && fields.DropNulls(u.Object) {
		_, err = resource.Apply(t.Context(), name, u, options)
	}
	if _, refused := errors.AsType[*apierrors.StatusError](err); err != nil && !refused {
		t.Fatalf("the server gave no answer: %v", err)
	}
	return err
}

func widget(spec string) string {
	return "{apiVersion: example.com/v1, kind: Widget, spec: {" + spec + "}}"
}

func TestCheckAgreesWithTheServer(t *testing.T) {
	j := startJudge(t)
	t.Run("on the scope of every kind", j.testScopes)
	t.Run("on invalid objects", j.testInvalid)
	t.Run("on valid objects and their variants", j.testVariants)
}

func (j *judge) testScopes(t *testing.T) {
	_, lists, err := j.discovery.ServerGroupsAndResources()
	testenv.Check(t, err)
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if strings.Contains(resource.Name, "/") {
				continue
			}
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if namespaced, known := j.set.Namespaced(kind.GroupKind()); !known || namespaced != resource.Namespaced {
				t.Errorf("%s is known: %t, and namespaced: %t", kind, known, namespaced)
			}
			if fault, absent := j.set.builtIn.absence(kind, j.set.release); absent {
				t.Errorf("the server has %s, but %s", kind, fault.Message)
			}
		}
	}
	if _, known := j.set.Namespaced(schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}); known {
		t.Error("a kind that nothing defines is known")
	}
}

func (j *judge) testInvalid(t *testing.T) {
	for _, c := range objectsIn(t, "testdata/invalid.yaml") {
		object, _ := c["object"].(map[string]any)
		if spec, isWidget := c["widget"].(map[string]any); isWidget {
			object = parse(t, widget("size: 1"))
			maps.Copy(object["spec"].(map[string]any), spec)
		}
		if j.apply(t, object) == nil {
			t.Errorf("the server accepts %s", canonical(object))
		}
		if got := messages(j.set.Check(object)); !slices.Equal(got, []string{c["fault"].(string)}) {
			t.Errorf("the faults are %q; want %q", got, c["fault"])
		}
	}
}

func (j *judge) testVariants(t *testing.T) {
	unconfirmed := map[*shape]bool{}
	for _, a := range j.set.builtIn.apis {
		addRequiring(unconfirmed, a.shape, map[*shape]bool{})
	}
	if len(unconfirmed) != len(requiredFields()) {
		t.Errorf("of %d types with required fields, only %d exist", len(requiredFields()), len(unconfirmed))
	}
	for _, object := range objectsIn(t, "testdata/valid.yaml") {
		testenv.Check(t, j.apply(t, object))
		noFalseAlarm := func() {
			faults := j.set.Check(object)
			if len(faults) > 0 && j.apply(t, object) == nil {
				t.Errorf("the server accepts a %s in which %s", object["kind"], faults[0].Message)
			}
		}
		noFalseAlarm()
		kind := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
		vary(object, j.set.builtIn.apis[kind].shape, noFalseAlarm, func(s *shape) { delete(unconfirmed, s) })
	}
	for s := range unconfirmed {
		t.Errorf("no valid object has the type that requires %q", s.required)
	}
}

// addRequiring adds the shapes at or below s that have required fields.
func addRequiring(found map[*shape]bool, s *shape, seen map[*shape]bool) {
	if s == nil || seen[s] {
		return
	}
	seen[s] = true
	if len(s.required) > 0 {
		found[s] = true
	}
	addRequiring(found, s.element, seen)
	for _, field := range s.fields {
		addRequiring(found, field, seen)
	}
}

// vary makes one small change after another below a value, calls try for each, and undoes it.
// It calls met with the shape of each mapping on the way, if s is not nil.
func vary(value any, s *shape, try func(), met func(*shape)) {
	if s == nil {
		s = &shape{}
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			vary(item, s.element, try, met)
		}
	case map[string]any:
		met(s)
		for _, key := range append(slices.Sorted(maps.Keys(value)), "misspelt") {
			original, present := value[key]
			others := []any{nil, "", "other", int64(7), 1.5, true, []any{}, map[string]any{}}
			if list, isList := original.([]any); isList {
				others = append(others, slices.Concat(list, list))
			}
			for _, other := range others {
				value[key] = other
				try()
			}
			delete(value, key)
			try()
			if present {
				value[key] = original
				vary(original, s.child(key), try, met)
			}
		}
	}
}
