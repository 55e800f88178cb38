package desired

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	"github.com/trimtab-dev/trimtab/render"
)

var (
	configMapKind = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	podKind       = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	jobKind       = schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func configMapNamed(name string) *Object {
	return &Object{Manifest: render.Object{GroupVersionKind: configMapKind, Namespace: "web", Name: name}}
}

// declaring returns an App that renders a ConfigMap of each name.
func declaring(names ...string) *Target {
	t := &Target{Bundle: &Bundle{}}
	for _, name := range names {
		t.Bundle.Objects = append(t.Bundle.Objects, configMapNamed(name))
	}
	return t
}

func unrenderable() *Target { return &Target{Err: errors.New("it cannot be rendered")} }
