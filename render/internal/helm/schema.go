package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// closeSchemas takes out of a chart's schemas what refers to anything outside them, and names
// the charts that had any. Helm would read such a file from this machine, or fetch it with a
// transport of its own. What is left refuses no values that the whole schema would take.
func closeSchemas(root *chart.Chart) (names []string, err error) {
	for _, c := range family(root) {
		if c.Schema == nil {
			continue
		}
		var schema any
		decoder := json.NewDecoder(bytes.NewReader(c.Schema))
		decoder.UseNumber()
		if err := decoder.Decode(&schema); err != nil {
			return nil, fmt.Errorf("the values.schema.json of %s is not JSON: %w", c.Name(), err)
		}
		if refers("", schema, isOutside) {
			loosen(schema)
			names = append(names, c.Name())
			c.Schema = compilable(schema)
		}
	}
	slices.Sort(names)
	return names, nil
}

// compilable encodes a schema, or returns nil if it refers to a part of itself that has been taken out.
func compilable(schema any) []byte {
	encoded, _ := json.Marshal(schema) // it was decoded from JSON
	err := commonutil.ValidateAgainstSingleSchema(nil, encoded)
	if _, ofValues := errors.AsType[commonutil.JSONSchemaValidationError](err); err != nil && !ofValues {
		return nil
	}
	return encoded
}

var (
	// drafts are those that the validator has built in.
	drafts     = []string{"schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"}
	references = []string{"$ref", "$dynamicRef", "$recursiveRef"}
	// byName are the keywords whose keys are names, and not keywords again.
	byName = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "definitions", "$defs"}
	// exclusive keywords can refuse more once a reference in them is gone, and counting ones once any is.
	exclusive = []string{"oneOf", "not", "if"}
	counting  = []string{"unevaluatedProperties", "unevaluatedItems", "maxContains"}
)

func isReference(key, _ string) bool { return slices.Contains(references, key) }

func isOutside(key, text string) bool {
	if key != "$schema" {
		return isReference(key, text) && !strings.HasPrefix(text, "#")
	}
	address := strings.TrimSuffix(text, "#")
	return !slices.ContainsFunc(drafts, func(draft string) bool {
		return address == "http://json-schema.org/"+draft || address == "https://json-schema.org/"+draft
	})
}

// refers reports whether any text below node matches, with its key.
func refers(key string, node any, matches func(key, text string) bool) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			if refers(key, child, matches) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return refers("", item, matches) })
	case string:
		return matches(key, node)
	}
	return false
}

// loosen removes, in place, the references that lead outside a schema, and the keywords that would then be too strict.
func loosen(node any) {
	items, _ := node.([]any)
	for _, item := range items {
		loosen(item)
	}
	keywords, _ := node.(map[string]any)
	// Before the draft of 2019, what stands beside a reference does not count.
	if text, isText := keywords["$ref"].(string); isText && isOutside("$ref", text) {
		maps.DeleteFunc(keywords, func(key string, _ any) bool {
			return !slices.Contains([]string{"$schema", "definitions", "$defs"}, key)
		})
	}
	for key, child := range keywords {
		text, isText := child.(string)
		named, isMap := child.(map[string]any)
		switch {
		case isText && isOutside(key, text), slices.Contains(counting, key):
			delete(keywords, key)
		case slices.Contains(exclusive, key) && refers("", child, isReference):
			delete(keywords, key)
		case isMap && slices.Contains(byName, key):
			loosenEach(named)
		default:
			loosen(child)
		}
	}
}

// loosenEach also drops a reference among the names, to which another could lead.
func loosenEach(named map[string]any) {
	for name, child := range named {
		if text, isText := child.(string); isText && isOutside(name, text) {
			delete(named, name)
		}
		loosen(child)
	}
}
