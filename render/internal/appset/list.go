package appset

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"
)

func (g *listGenerator) generate(e *expansion, at string, out emit) error {
	var sets []parameters
	for i, element := range g.Elements {
		at := fmt.Sprintf("%s.elements[%d]", at, i)
		var set parameters
		if json.Unmarshal(element, &set) != nil {
			return fmt.Errorf("%s is not a map; write it as name: value", at)
		}
		if !e.syntax.isGo {
			var err error
			set, err = plainElement(at, set)
			if err != nil {
				return err
			}
		}
		sets = append(sets, set)
	}
	var more []parameters
	if err := yaml.Unmarshal([]byte(g.ElementsYAML), &more); err != nil {
		return fmt.Errorf("%s.elementsYaml must be a YAML list of maps: %w", at, err)
	}
	for _, set := range slices.Concat(sets, more) {
		if err := out(set); err != nil {
			return err
		}
	}
	return nil
}

// plainElement allows strings, and a map of them under the name values.
func plainElement(at string, element parameters) (parameters, error) {
	if values, found := element["values"]; found {
		fields, isMap := values.(map[string]any)
		if !isMap {
			return nil, fmt.Errorf("%s.values is not a map; rename it, or set spec.goTemplate", at)
		}
		delete(element, "values")
		for name, value := range fields {
			element["values."+name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(element)) {
		if _, isText := element[name].(string); !isText {
			return nil, fmt.Errorf("%s.%s is not a string; quote it, or set spec.goTemplate", at, name)
		}
	}
	return element, nil
}
