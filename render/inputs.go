package render

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// digest gives Output.Inputs.
func (in inputs) digest(s AppSpec) string {
	spec, _ := json.Marshal(AppSpec{Path: s.Path, Namespace: s.Namespace, Vars: s.Vars, VarsFrom: s.VarsFrom, Helm: s.Helm, Patches: s.Patches, Images: s.Images}) // it was decoded from JSON
	lines := []string{string(spec)}
	for asked, answer := range in {
		lines = append(lines, fmt.Sprintf("%q %t %q", asked.name, asked.content, answer))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", lines)))
}
