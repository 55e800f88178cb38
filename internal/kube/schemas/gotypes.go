package schemas

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	merge "sigs.k8s.io/structured-merge-diff/v6/schema"
)

// reflector turns the Go types of built-in kinds into shapes.
type reflector struct {
	// merging is the schema of server-side apply. It alone says which lists have keys.
	merging *merge.Schema
	structs map[reflect.Type]*shape
	// required and former are by the short name of a type.
	required map[string][]string
	former   map[string]map[string]int
}

func newReflector() (*reflector, error) {
	// The library gives out its schema only as part of a value.
	sample := &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	value, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(sample)
	if err != nil {
		return nil, fmt.Errorf("reading the schemas of Kubernetes' own kinds: %w", err)
	}
	return &reflector{merging: value.Schema(), structs: map[reflect.Type]*shape{}, required: requiredFields(), former: formerFields()}, nil
}

func (r *reflector) shape(t reflect.Type) *shape {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return &shape{form: quantityForm}
	case reflect.TypeFor[intstr.IntOrString]():
		return &shape{form: integerOrStringForm}
	case reflect.TypeFor[[]byte]():
		return &shape{form: base64Form}
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime](), reflect.TypeFor[metav1.Duration]():
		return &shape{form: stringForm}
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil // its fields do not say what it reads
	}
	switch t.Kind() {
	case reflect.Pointer:
		return r.shape(t.Elem())
	case reflect.Struct:
		return r.structure(t)
	case reflect.Map:
		return &shape{form: mappingForm, element: r.shape(t.Elem())}
	case reflect.Slice:
		return &shape{form: listForm, element: r.shape(t.Elem())}
	case reflect.String:
		return &shape{form: stringForm}
	case reflect.Bool:
		return &shape{form: booleanForm}
	case reflect.Int32, reflect.Int64:
		return &shape{form: integerForm}
	case reflect.Float64:
		return &shape{form: numberForm}
	}
	return nil
}

func (r *reflector) structure(t reflect.Type) *shape {
	if known := r.structs[t]; known != nil {
		return known
	}
	name := shortName(t)
	s := &shape{form: mappingForm, fields: map[string]*shape{}, closed: true, builtIn: true, required: r.required[name], former: r.former[name]}
	r.structs[t] = s // a type may contain itself
	for field := range t.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case key == "" && field.Anonymous:
			maps.Copy(s.fields, r.shape(field.Type).fields)
		case key != "" && key != "-":
			s.fields[key] = r.shape(field.Type)
		}
	}
	r.addListKeys(s, t)
	return s
}

// shortName gives a name such as "core/v1.Container".
func shortName(t reflect.Type) string {
	folders := strings.Split(t.PkgPath(), "/")
	return strings.Join(folders[max(len(folders)-2, 0):], "/") + "." + t.Name()
}

func (r *reflector) addListKeys(s *shape, t reflect.Type) {
	if shortName(t) == "apiextensions/v1.JSONSchemaProps" { // the client's schema lacks CRDs
		s.fields["x-kubernetes-validations"].unique = true
		s.fields["x-kubernetes-validations"].keys = []listKey{{name: "rule"}}
	}
	model, isModel := reflect.New(t).Interface().(interface{ OpenAPIModelName() string })
	if !isModel {
		return
	}
	merged, found := r.merging.FindNamedType(model.OpenAPIModelName())
	if !found || merged.Map == nil {
		return
	}
	for _, field := range merged.Fields {
		list := field.Type.Inlined.List
		target := s.fields[field.Name]
		if list == nil || list.ElementRelationship != merge.Associative || target == nil {
			continue
		}
		target.unique = true
		target.keys = r.listKeys(list)
	}
}

func (r *reflector) listKeys(list *merge.List) (keys []listKey) {
	item, _ := r.merging.Resolve(list.ElementType) // a list with keys has items with fields
	for _, name := range list.Keys {
		field, _ := item.FindField(name)
		keys = append(keys, listKey{name: name, fallback: field.Default})
	}
	return keys
}

// apiService stands for the type of the aggregator, whose module is not among the dependencies.
type apiService struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            apiServiceSpec    `json:"spec"`
}

type apiServiceSpec struct {
	Service struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Port      int32  `json:"port"`
	} `json:"service"`
	Group                 string `json:"group"`
	Version               string `json:"version"`
	InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify"`
	CABundle              []byte `json:"caBundle"`
	GroupPriorityMinimum  int32  `json:"groupPriorityMinimum"`
	VersionPriority       int32  `json:"versionPriority"`
}
