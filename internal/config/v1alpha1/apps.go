package v1alpha1

import (
	"encoding/json"
	"fmt"

	"github.com/trimtab-dev/trimtab/internal/manifest"
)

// AppsText returns Apps as a trimtab.yaml with one to a line, or nil.
func (s Source) AppsText() (text []byte) {
	for _, app := range s.Apps {
		fields := map[string]json.RawMessage{"apiVersion": []byte(`"` + APIVersion + `"`), "kind": []byte(`"App"`)}
		_ = json.Unmarshal(app, &fields) // what is not a mapping then has no name
		encoded, _ := json.Marshal(fields)
		text = fmt.Appendf(text, "--- %s\n", manifest.Join(encoded))
	}
	return text
}
