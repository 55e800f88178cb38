package helm

import (
	"encoding/json"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// dropOpenSchemas takes away the schemas that refer to anything outside
// themselves, and names their charts. Helm would read such a file from this
// machine, or fetch it with a transport of its own.
func dropOpenSchemas(root *chart.Chart) (names []string) {
	for _, c := range family(root) {
		var schema any
		if c.Schema != nil && (json.Unmarshal(c.Schema, &schema) != nil || refersOutside("", schema)) {
			c.Schema, names = nil, append(names, c.Name())
		}
	}
	slices.Sort(names)
	return names
}

// drafts are those that the validator has built in.
var drafts = []string{"schema", "draft-04/schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"}

func refersOutside(key string, node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			if refersOutside(key, child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(node, func(item any) bool { return refersOutside("", item) })
	case string:
		if key == "$schema" {
			return !slices.ContainsFunc(drafts, func(draft string) bool {
				return slices.Contains([]string{"http://json-schema.org/" + draft, "https://json-schema.org/" + draft}, strings.TrimSuffix(node, "#"))
			})
		}
		return slices.Contains([]string{"$ref", "$dynamicRef", "$recursiveRef"}, key) && !strings.HasPrefix(node, "#")
	}
	return false
}
