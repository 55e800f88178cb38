package schemas

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func newSet(t *testing.T, version string) *Set {
	t.Helper()
	set, err := New(version)
	testenv.Check(t, err)
	return set
}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	documents, err := manifest.Decode("object.yaml", []byte(text))
	testenv.Check(t, err)
	return documents[0].Value.(map[string]any)
}

func messages(faults []Fault) (list []string) {
	for _, fault := range faults {
		list = append(list, fault.Message)
	}
	return list
}

func TestTheLinkedReleaseIsThatOfTheLibraries(t *testing.T) {
	modules, err := os.ReadFile("../../../go.mod")
	testenv.Check(t, err)
	if !regexp.MustCompile(fmt.Sprintf(`k8s\.io/api v0\.%d\.`, linkedRelease)).Match(modules) {
		t.Error("k8s.io/api has moved on; bring linkedRelease and the tables beside it up to date")
	}
}

func TestAVersionIsReadAsPeopleAndServersWriteIt(t *testing.T) {
	for _, version := range []string{"1.31", "v1.31", "v1.31.2", "1.31+", "v1.31.2-gke.100", "v1.31.2+k3s1"} {
		if release := newSet(t, version).release; release != 31 {
			t.Errorf("%s is read as 1.%d", version, release)
		}
	}
	for _, version := range []string{"latest", "31", "1", "2.0", "1.x", "1.31x"} {
		_, err := New(version)
		testenv.Fails(t, err, version, "give one such as")
	}
}

func TestAnAPIIsJudgedByTheRelease(t *testing.T) {
	for _, c := range []struct{ release, apiVersion, kind, want string }{
		{"1.24", "batch/v1beta1", "CronJob", ""},
		{"1.25", "batch/v1beta1", "CronJob", "apiVersion batch/v1beta1 of CronJob was removed in Kubernetes 1.25; use batch/v1"},
		{"1.20", "batch/v1", "CronJob", "apiVersion batch/v1 of CronJob is not there before Kubernetes 1.21; use batch/v1beta1"},
		{"", "extensions/v1beta1", "Ingress", "1.22; use networking.k8s.io/v1"},
		{"", "events.k8s.io/v1beta1", "Event", "1.25; use events.k8s.io/v1"},
		{"1.27", "flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", "1.26; use flowcontrol.apiserver.k8s.io/v1beta3"},
		{"", "flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema", "1.26; use flowcontrol.apiserver.k8s.io/v1"},
		{"1.24", "policy/v1beta1", "PodSecurityPolicy", ""},
		{"", "policy/v1beta1", "PodSecurityPolicy", "1.25; use Pod Security Admission"},
		{"", "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "1.22; use apiextensions.k8s.io/v1"},
		{"", "apiregistration.k8s.io/v1beta1", "APIService", "1.22; use apiregistration.k8s.io/v1"},
		{"1.25", "autoscaling/v2beta2", "HorizontalPodAutoscaler", ""},
		{"1.25", "autoscaling/v2beta1", "HorizontalPodAutoscaler", "1.25; use autoscaling/v2"},
		{"", "apps/v1", "Deploymnet", "kind Deploymnet does not exist in apps/v1"},
		{"", "v1", "Deployment", "apiVersion v1 of Deployment does not exist; use apps/v1"},
		{"", "apps/v2", "Deployment", "does not exist; use apps/v1"},
		{"1.31", "resource.k8s.io/v1alpha3", "ResourceClaim", ""},
		{"1.99", "apps/v1", "Novelty", ""},
		{"", "v1", "List", ""},
		{"", "gateway.networking.k8s.io/v1", "HTTPRoute", ""},
		{"", "snapshot.storage.k8s.io/v1", "VolumeSnapshot", ""},
		{"", "", "", ""},
	} {
		faults := newSet(t, c.release).Check(map[string]any{"apiVersion": c.apiVersion, "kind": c.kind})
		got := strings.Join(messages(faults), "\n")
		if !strings.HasSuffix(got, c.want) || (c.want == "") != (got == "") {
			t.Errorf("in %q, %s %s gives %q; want %q", c.release, c.apiVersion, c.kind, got, c.want)
		}
		if len(faults) > 0 && !slices.Equal(faults[0].Path, strings.Fields(got)[:1]) {
			t.Errorf("%q has the path %q", got, faults[0].Path)
		}
	}
}

func TestAFieldThatAnotherReleaseMayHaveIsNoFault(t *testing.T) {
	pod := parse(t, "{apiVersion: v1, kind: Pod, spec: {containers: [{name: a}], resourceClaims: [{name: a, source: {}}]}}")
	for release, want := range map[string]int{"1.30": 0, "1.31": 1, "": 1, "1.99": 0} {
		if faults := newSet(t, release).Check(pod); len(faults) != want {
			t.Errorf("in %q, the faults are %v; want %d", release, faults, want)
		}
	}
}

func TestEveryFaultHasItsPathAndNoValue(t *testing.T) {
	pod := parse(t, `
apiVersion: v1
kind: Pod
metadata: {annotations: {example.com/port: 8080}}
spec:
  containers:
  - imagePulPolicy: hunter2
    env: [{name: hunter2}, {name: hunter2}]
    resources: {limits: {cpu: hunter2}}`)
	want := []Fault{
		{Path: []string{"metadata", "annotations", "example.com/port"}, Message: `metadata.annotations["example.com/port"] must be a string, not an integer; put it in quotes`},
		{Path: strings.Fields("spec containers 0 env 1"), Message: "spec.containers[0].env[1] has the same name as item 0; remove one of them"},
		{Path: strings.Fields("spec containers 0 imagePulPolicy"), Message: "spec.containers[0].imagePulPolicy is not a field of a Pod", IsUnknown: true},
		{Path: strings.Fields("spec containers 0 resources limits cpu"), Message: "spec.containers[0].resources.limits.cpu must be a quantity such as 250m or 1Gi"},
		{Path: strings.Fields("spec containers 0 name"), Message: "spec.containers[0].name is required"},
	}
	if got := newSet(t, "").Check(pod); !reflect.DeepEqual(got, want) {
		t.Errorf("the faults are\n%v; want\n%v", got, want)
	}
}

func TestCheckLeavesAnObjectAsItIs(t *testing.T) {
	set := newSet(t, "")
	testenv.Check(t, set.Define(objectsIn(t, "testdata/definitions.yaml")[0]))
	widget := parse(t, "{apiVersion: example.com/v1, kind: Widget, spec: {size: 1, name: null, ports: [{port: 1}]}}")
	before := runtime.DeepCopyJSON(widget)
	if faults := set.Check(widget); len(faults) > 0 || !reflect.DeepEqual(widget, before) {
		t.Errorf("the object became %v, with the faults %v", widget, faults)
	}
}

func TestDefineSaysWhyASchemaCannotBeUsed(t *testing.T) {
	const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {
  group: example.com, scope: Namespaced, names: {kind: Widget}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: %s}}]}}`
	for root, want := range map[string]string{
		"null":                                  "spec.versions[0].schema.openAPIV3Schema is required",
		"{properties: {a: {type: int}}}":        "openAPIV3Schema.properties.a.type must be object, array",
		"{properties: {a: {pattern: '(?=a)'}}}": "openAPIV3Schema.properties.a.pattern must be in Go's syntax",
		"{required: true}":                      "required has the wrong type",
	} {
		set := newSet(t, "")
		testenv.Fails(t, set.Define(parse(t, fmt.Sprintf(crd, root))), want)
		namespaced, known := set.Namespaced(schema.GroupKind{Group: "example.com", Kind: "Widget"})
		faults := set.Check(parse(t, "{apiVersion: example.com/v1, kind: Widget, b: 1}"))
		if !namespaced || !known || len(faults) > 0 {
			t.Errorf("after %s, the kind is namespaced: %t, known: %t, and has the faults %v", root, namespaced, known, faults)
		}
	}
	for old, want := range map[string]string{"k8s.io/v1": "only a CustomResourceDefinition of", "Namespaced": "spec.scope must be", "kind: Widget": "are all required"} {
		text := strings.Replace(fmt.Sprintf(crd, "{}"), old, "other", 1)
		testenv.Fails(t, newSet(t, "").Define(parse(t, text)), want)
	}
}
