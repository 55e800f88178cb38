package check

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// restsOnStandIn reports whether the value at a path of an App's object is text that has one.
func restsOnStandIn(t *desired.Target, node any, path []string) bool {
	for _, step := range path {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			i, _ := strconv.Atoi(step) // it is a place in this list
			node = parent[min(i, len(parent)-1)]
		}
	}
	if _, isMapping := node.(map[string]any); isMapping {
		return false
	}
	encoded, _ := json.Marshal(node) // it was decoded from JSON
	// A reference to a variable of varsFrom stands in for its value.
	isReference := t.App.Spec.VarsFrom != nil && strings.Contains(string(encoded), vars.Mark)
	return t.Output.Guessed && (isReference || strings.Contains(string(encoded), render.StandInMark))
}
