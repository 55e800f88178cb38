// Package jq finds, in workers, the fields of objects that jq path expressions select.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Query is a path expression, and the object to run it on.
type Query struct {
	Expression string
	// Object is JSON.
	Object []byte
}

var task = worker.Define("jq", answer)

// Pointers returns, for each query, the JSON pointers of the fields that its
// expression selects. A field may be absent, but every list item on the way to
// it exists. Iterating over something absent selects nothing there, and an
// expression that fails in any other way selects nothing at all.
func Pointers(ctx context.Context, pool *worker.Pool, queries []Query) ([][]string, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	return task.Run(ctx, pool, queries, nil)
}

// Check says why an expression cannot be used. It does not run it.
func Check(expression string) error {
	_, err := compile(expression)
	return err
}

func answer(queries []Query, _ worker.Ask) ([][]string, error) {
	compiled := map[string]*gojq.Code{}
	results := make([][]string, len(queries))
	for i, query := range queries {
		if compiled[query.Expression] == nil {
			code, err := compile(query.Expression)
			if err != nil {
				return nil, err
			}
			compiled[query.Expression] = code
		}
		var object any
		decoder := json.NewDecoder(bytes.NewReader(query.Object))
		decoder.UseNumber()
		if decoder.Decode(&object) != nil {
			return nil, fmt.Errorf("the object for the jq expression %q is not JSON", query.Expression)
		}
		results[i] = selected(compiled[query.Expression], object)
	}
	return results, nil
}

// selected drops the errors of a run, since they quote the object, which may be a Secret.
func selected(code *gojq.Code, object any) []string {
	var pointers []string
	seen := map[string]bool{"": true} // the whole object is not a field
	paths := code.Run(object)
	for {
		result, more := paths.Next()
		if !more {
			return pointers
		}
		path, isPath := result.([]any)
		if !isPath {
			return nil
		}
		for _, pointer := range resolve("", object, path) {
			if !seen[pointer] {
				seen[pointer] = true
				pointers = append(pointers, pointer)
			}
		}
	}
}

func compile(expression string) (*gojq.Code, error) {
	query, err := paths(expression)
	var code *gojq.Code
	if err == nil {
		// Without options, a program has no environment, input or modules.
		code, err = gojq.Compile(query)
	}
	if err != nil {
		return nil, fmt.Errorf("the jq expression %q cannot be used: %w; write a path such as .spec.containers[].image", expression, err)
	}
	return code, nil
}

// paths returns the program that gives the paths of what an expression selects.
func paths(expression string) (*gojq.Query, error) {
	query, err := gojq.Parse(expression)
	switch {
	case err != nil:
		return nil, err
	case query.Meta != nil || len(query.Imports) > 0:
		return nil, errors.New("modules are not available")
	case query.Term == nil && query.Left == nil:
		return nil, errors.New("it is empty")
	}
	return tolerant(query)
}
