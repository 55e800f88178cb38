package mask

import "sigs.k8s.io/yaml"

// YAML returns the text that a diff shows of content which has been masked. That of an absent object is empty.
func YAML(content map[string]any) string {
	if content == nil {
		return ""
	}
	encoded, _ := yaml.Marshal(content) // it was decoded from JSON
	return string(encoded)
}
