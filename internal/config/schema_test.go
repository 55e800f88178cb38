package config

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	generator "github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/service"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
	"github.com/trimtab-dev/trimtab/render"
)

var update = flag.Bool("update", false, "write schema.json anew")

type document[Spec any] struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec Spec `json:"spec"`
}

// These have the fields of the types that may also be written as just a name.
type (
	dependencyFields render.Dependency
	groupFields      render.Group
)

func asMapping[Fields any]() *generator.Schema {
	reflector := generator.Reflector{DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true, Mapper: opaque}
	schema := reflector.Reflect(new(Fields))
	schema.Version = ""
	return schema
}

// opaque stands in for the types that have a form of their own, or Kubernetes' schema.
func opaque(t reflect.Type) *generator.Schema {
	switch {
	case t == reflect.TypeFor[metav1.Duration]():
		return &generator.Schema{Type: "string", Pattern: `^(0|([0-9.]+(ms|s|m|h))+)$`}
	case t == reflect.TypeFor[resource.Quantity]():
		return &generator.Schema{AnyOf: []*generator.Schema{{Type: "string"}, {Type: "integer"}}}
	case t == reflect.TypeFor[render.Dependency]():
		return &generator.Schema{AnyOf: []*generator.Schema{{Type: "string"}, asMapping[dependencyFields]()}}
	case t == reflect.TypeFor[render.Group]():
		return &generator.Schema{AnyOf: []*generator.Schema{{Type: "string"}, {Type: "array"}, asMapping[groupFields]()}}
	case t == reflect.TypeFor[json.RawMessage]():
		return &generator.Schema{}
	case t == reflect.TypeFor[render.Selector](), t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), "k8s.io/api/"):
		return &generator.Schema{Type: "object"}
	}
	return nil
}

func derive(t *testing.T) string {
	reflector := generator.Reflector{DoNotReference: true, Anonymous: true, RequiredFromJSONSchemaTags: true, Mapper: opaque}
	for _, dir := range []string{"internal/config/v1alpha1", "internal/manifest/service", "render"} {
		testenv.Check(t, reflector.AddGoComments("github.com/trimtab-dev/trimtab", dir))
	}
	type object = map[string]any
	kinds, rules := []string{v1alpha1.Kind, "App", "AppSet", "Pool", service.Kind}, []object{}
	for i, value := range []any{v1alpha1.Configuration{}, document[render.AppSpec]{}, document[render.AppSetSpec]{}, document[render.PoolSpec]{}, service.Definition{}} {
		schema := reflector.Reflect(value)
		schema.Version = ""
		rules = append(rules, object{"if": object{"properties": object{"kind": object{"const": kinds[i]}}}, "then": schema})
	}
	encoded, err := json.MarshalIndent(object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "trimtab", "type": "object", "required": []string{"apiVersion", "kind"},
		"properties": object{"apiVersion": object{"const": v1alpha1.APIVersion}, "kind": object{"enum": kinds}}, "allOf": rules,
	}, "", " ")
	testenv.Check(t, err)
	return string(encoded) + "\n"
}

func TestTheSchemaIsCurrentAndJudgesTheExamples(t *testing.T) {
	t.Chdir("../..")
	derived := derive(t)
	if *update {
		testenv.Check(t, os.WriteFile("internal/config/schema.json", []byte(derived), 0o644))
	} else if derived != Schema {
		t.Error("schema.json is out of date; run go test ./internal/config -update")
	}
	parsed, err := validator.UnmarshalJSON(strings.NewReader(derived))
	testenv.Check(t, err)
	compiler := validator.NewCompiler()
	testenv.Check(t, compiler.AddResource("schema.json", parsed))
	schema := compiler.MustCompile("schema.json")

	names, _ := filepath.Glob("examples/*/*.yaml")
	var kinds []string
	for _, name := range names {
		content, err := os.ReadFile(name)
		testenv.Check(t, err)
		documents, err := manifest.Decode(name, content)
		testenv.Check(t, err)
		for _, document := range documents {
			if fields, _ := document.Value.(map[string]any); fields["apiVersion"] == v1alpha1.APIVersion {
				testenv.Check(t, schema.Validate(fields))
				fields["unknown"], kinds = true, append(kinds, fields["kind"].(string))
				testenv.Fails(t, schema.Validate(fields), "unknown")
			}
		}
	}
	slices.Sort(kinds)
	if len(slices.Compact(kinds)) != 5 {
		t.Errorf("the examples have only the kinds %q", kinds)
	}
}
