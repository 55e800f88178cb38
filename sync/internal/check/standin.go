package check

import (
	"encoding/json"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/manifest"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// restsOnStandIn reports whether the value at a path of an App's object is text that has one.
func restsOnStandIn(t *desired.Target, object map[string]any, path []string) bool {
	node := manifest.At(object, path)
	if _, isMapping := node.(map[string]any); isMapping {
		return false
	}
	encoded, _ := json.Marshal(node) // it was decoded from JSON
	// A reference to a variable of varsFrom stands in for its value.
	isReference := t.App.Spec.VarsFrom != nil && strings.Contains(string(encoded), vars.Mark)
	return t.Output.Guessed && (isReference || strings.Contains(string(encoded), render.StandInMark))
}
