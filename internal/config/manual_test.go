package config

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// wholes returns each document that an example of the manual may be a part of.
func wholes(part map[string]any) []map[string]any {
	type object = map[string]any
	if part["apiVersion"] != nil {
		return []object{part}
	}
	with := func(base, more object) object {
		maps.Copy(base, more)
		return base
	}
	of := func(kind string, fields object) object {
		return with(object{"apiVersion": v1alpha1.APIVersion, "kind": kind}, fields)
	}
	source := with(object{"name": "a", "git": object{"url": "https://git.example/a"}}, part)
	return []object{of("App", part), of("App", object{"spec": part}), of(v1alpha1.Kind, part), of(v1alpha1.Kind, object{"sources": []any{source}})}
}

func TestEveryExampleOfTheManualIsValid(t *testing.T) {
	parsed, err := validator.UnmarshalJSON(strings.NewReader(Schema))
	testenv.Check(t, err)
	compiler := validator.NewCompiler()
	testenv.Check(t, compiler.AddResource("schema.json", parsed))
	schema, checked := compiler.MustCompile("schema.json"), 0
	check := func(whole map[string]any) error {
		err := schema.Validate(whole)
		if encoded, _ := json.Marshal(whole); err == nil && whole["kind"] == v1alpha1.Kind {
			_, err = Files{"example.yaml": string(encoded)}.Load(func(*v1alpha1.Configuration) error { return nil })
		}
		return err
	}
	for _, page := range testenv.Manual(t, "../..") {
		documents, err := manifest.Decode(page.Name, []byte(strings.Join(page.Blocks("yaml"), "---\n")))
		testenv.Check(t, err)
		for _, document := range documents {
			part, failures := document.Value.(map[string]any), []error{}
			for _, whole := range wholes(part) {
				failures = append(failures, check(whole))
			}
			checked++
			if !slices.Contains(failures, nil) && part["kind"] != "AppStatus" {
				t.Errorf("%s: %v fits nowhere: %v", page.Name, part, errors.Join(failures...))
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

type schemaNode struct {
	Properties  map[string]schemaNode
	Items, Then *schemaNode
	AllOf       []schemaNode
}

// UnmarshalJSON takes the schema true for one with no fields.
func (n *schemaNode) UnmarshalJSON(data []byte) error {
	type plain schemaNode
	if string(data) == "true" {
		return nil
	}
	return json.Unmarshal(data, (*plain)(n))
}

func (n *schemaNode) fields(into map[string]bool) {
	if n == nil {
		return
	}
	for name, child := range n.Properties {
		into[name] = true
		child.fields(into)
	}
	for _, child := range n.AllOf {
		child.Then.fields(into)
	}
	n.Items.fields(into)
}

func TestTheManualNamesEveryFieldAndNoOther(t *testing.T) {
	var root schemaNode
	testenv.Check(t, json.Unmarshal([]byte(Schema), &root))
	fields, named, name := map[string]bool{}, map[string]bool{}, regexp.MustCompile(`\w+`)
	root.fields(fields)
	for _, page := range testenv.Manual(t, "../..") {
		for _, word := range name.FindAllString(strings.Join(append(regexp.MustCompile("`[^`\n]+`").FindAllString(page.Text, -1), page.Blocks("yaml")...), " "), -1) {
			named[word] = true
		}
		for _, table := range regexp.MustCompile(`(?m)^\| (?:Field|Of a (?:source|cluster) \| Default).*\n(?:\|.*\n)+`).FindAllString(page.Text, -1) {
			for _, cell := range regexp.MustCompile("(?m)^\\| (`[^|]*)").FindAllStringSubmatch(table, -1) {
				for _, word := range name.FindAllString(strings.Join(regexp.MustCompile("`[^`]+`").FindAllString(cell[1], -1), " "), -1) {
					if !fields[word] {
						t.Errorf("%s: there is no field %s", page.Name, word)
					}
				}
			}
		}
	}
	for field := range fields {
		if !named[field] {
			t.Errorf("the manual does not name the field %s", field)
		}
	}
}
