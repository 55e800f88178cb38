package config

import _ "embed"

// Schema is the JSON Schema of the Configuration, of trimtab.yaml and of a
// ServiceDefinition. A test derives it from the types, and keeps it current.
//
//go:embed schema.json
var Schema string
