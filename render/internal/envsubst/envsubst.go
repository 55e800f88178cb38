// Package envsubst puts variables into objects as Flux does, in workers.
package envsubst

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Result is what has become of one object.
type Result struct {
	JSON []byte
	// Used names the variables that it refers to.
	Used []string
	// Failure, if set, stands in the place of JSON. It quotes nothing of the object.
	Failure string
}

type request struct {
	Objects [][]byte
	Values  map[string]string
}

var task = worker.Define("postBuild", func(r request, _ worker.Ask) ([]Result, error) {
	results := make([]Result, len(r.Objects))
	for i, object := range r.Objects {
		results[i] = substitute(object, r.Values)
	}
	return results, nil
})

// Substitute takes objects as JSON. A variable that is not set is empty.
func Substitute(ctx context.Context, pool *worker.Pool, objects [][]byte, values map[string]string) ([]Result, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	return task.Run(ctx, pool, request{objects, values}, nil)
}

func substitute(object []byte, values map[string]string) (result Result) {
	text, _ := yaml.JSONToYAML(object) // it is JSON
	filled, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		if !slices.Contains(result.Used, name) {
			result.Used = append(result.Used, name)
		}
		return values[name], true
	})
	if err != nil {
		result.Failure = "it has a ${ that is no reference to a variable"
		return result
	}
	// Flux reads each number as a float here, which rounds a very large one.
	var content any
	encoded, err := yaml.YAMLToJSON([]byte(filled))
	if err != nil || json.Unmarshal(encoded, &content) != nil {
		result.Failure = "it is no longer YAML once its variables are in, so one of them may need quotes"
		return result
	}
	result.JSON, _ = json.Marshal(content) // it was decoded from JSON
	return result
}
