package schemas

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// catalog has Kubernetes' own kinds, of all releases. It never changes once it is made.
type catalog struct {
	apis     map[schema.GroupVersionKind]api
	kinds    map[schema.GroupKind]bool
	metadata *shape
}

// api is a built-in kind at one version.
type api struct {
	// introduced is the first release that has it, and removed is the first that lacks it. Either may be 0.
	introduced, removed int
	// shape is nil if the libraries no longer have the type.
	shape *shape
}

func (a api) goneBy(release int) bool { return a.removed != 0 && a.removed <= release }

// loaded is filled on first use, so that a program that checks nothing pays nothing.
var loaded struct {
	once    sync.Once
	catalog *catalog
	err     error
}

func loadCatalog() (*catalog, error) {
	loaded.once.Do(func() { loaded.catalog, loaded.err = newCatalog() })
	return loaded.catalog, loaded.err
}

func newCatalog() (*catalog, error) {
	r, err := newReflector()
	if err != nil {
		return nil, err
	}
	c := &catalog{
		apis:     map[schema.GroupVersionKind]api{},
		kinds:    map[schema.GroupKind]bool{},
		metadata: r.shape(reflect.TypeFor[metav1.ObjectMeta]()),
	}
	for kind, t := range scheme.Scheme.AllKnownTypes() {
		_, isObject := reflect.New(t).Interface().(metav1.Object)
		// Helm adds the types of CRDs to this scheme.
		if isObject && kind.Version != runtime.APIVersionInternal && strings.HasPrefix(t.PkgPath(), "k8s.io/api/") {
			c.apis[kind] = apiOf(t, r)
		}
	}
	c.apis[kinds.CRD.WithVersion("v1")] = apiOf(reflect.TypeFor[apiextensions.CustomResourceDefinition](), r)
	c.apis[kinds.APIService.WithVersion("v1")] = apiOf(reflect.TypeFor[apiService](), r)
	for _, gone := range removals() {
		for name := range strings.FieldsSeq(gone.kinds) {
			kind := schema.FromAPIVersionAndKind(gone.apiVersion, name)
			c.apis[kind] = api{removed: gone.release, shape: c.apis[kind].shape}
		}
	}
	for kind := range c.apis {
		c.kinds[kind.GroupKind()] = true
	}
	return c, nil
}

func apiOf(t reflect.Type, r *reflector) api {
	a := api{shape: r.shape(t)}
	object := reflect.New(t).Interface()
	if dated, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, a.introduced = dated.APILifecycleIntroduced()
	}
	if dated, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, a.removed = dated.APILifecycleRemoved()
	}
	return a
}

// absence returns a fault if a kind belongs to Kubernetes, and a release surely does not serve it.
func (c *catalog) absence(kind schema.GroupVersionKind, release int) (fault Fault, absent bool) {
	a, known := c.apis[kind]
	field := "apiVersion"
	subject := fmt.Sprintf("apiVersion %s of %s", kind.GroupVersion(), kind.Kind)
	var message string
	switch {
	case a.goneBy(release):
		message = fmt.Sprintf("%s was removed in Kubernetes 1.%d", subject, a.removed)
	case a.introduced > release:
		message = fmt.Sprintf("%s is not there before Kubernetes 1.%d", subject, a.introduced)
	case known || !kinds.BuiltIn(kind.Group) || mayExist(kind, release):
		return Fault{}, false
	case c.replacement(kind, release) != "":
		message = subject + " does not exist"
	default:
		field = "kind"
		message = fmt.Sprintf("kind %s does not exist in %s", kind.Kind, kind.GroupVersion())
	}
	if replacement := c.replacement(kind, release); replacement != "" {
		message += "; use " + replacement
	}
	return Fault{Path: []string{field}, Message: message}, true
}

// mayExist reports whether a release may know a kind that is not in the catalog.
func mayExist(kind schema.GroupVersionKind, release int) bool {
	isList := strings.HasSuffix(kind.Kind, "List") && scheme.Scheme.Recognizes(kind)
	// The libraries drop alpha versions without a trace.
	return isList || release > linkedRelease || (release < linkedRelease && isAlpha(kind))
}

func isAlpha(kind schema.GroupVersionKind) bool { return strings.Contains(kind.Version, "alpha") }

// replacement names what a release has in place of a kind, or is empty.
func (c *catalog) replacement(kind schema.GroupVersionKind, release int) string {
	var served []schema.GroupVersionKind
	for other, a := range c.apis {
		if other.Kind == kind.Kind && a.introduced <= release && !a.goneBy(release) && !isAlpha(other) {
			served = append(served, other)
		}
	}
	if len(served) == 0 && kind.Kind == "PodSecurityPolicy" {
		return "Pod Security Admission"
	}
	if len(served) == 0 {
		return ""
	}
	inGroup := func(other schema.GroupVersionKind) int {
		if other.Group == kind.Group {
			return 1
		}
		return 0
	}
	return slices.MaxFunc(served, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(version.CompareKubeAwareVersionStrings(a.Version, b.Version), inGroup(a)-inGroup(b), cmp.Compare(a.Group, b.Group))
	}).GroupVersion().String()
}
