package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Paths returns the fields of an object of a named group as managedFields would have them, by the schema that the server publishes.
func (c *Client) Paths(ctx context.Context, object *Object) (paths *fieldpath.Set, err error) {
	// The server publishes a CRD's schema a second or so after it begins to serve it.
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		paths, err = c.publishedPaths(ctx, object)
		return err == nil, nil
	})
	return paths, err
}

func (c *Client) publishedPaths(ctx context.Context, object *Object) (*fieldpath.Set, error) {
	content := object.Content()
	var document struct {
		Components struct{ Schemas map[string]*spec.Schema }
	}
	raw, err := do(ctx, c.rest.Get().AbsPath("/openapi/v3/apis", content.GetAPIVersion()))
	if err == nil {
		err = json.Unmarshal(raw, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %s", content.GetAPIVersion(), err.Error()) // it is no answer about the object
	}
	converter, err := managedfields.NewTypeConverter(document.Components.Schemas, false)
	if err != nil {
		return nil, err
	}
	value, err := converter.ObjectToTyped(content, typed.AllowDuplicates)
	if err != nil {
		return nil, fmt.Errorf("the schema of %s is not published yet: %w", content.GetAPIVersion(), err)
	}
	return value.ToFieldSet()
}
