package kube

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// Object is an object as the server sent it. Only its metadata is decoded up
// front, which is all that most callers want.
type Object struct {
	metav1.ObjectMeta
	// Created is true in the answer to a write that found no such object.
	Created bool
	kind    kinds.Kind
	raw     []byte
}

// Decode takes an object of a kind as JSON.
func Decode(kind kinds.Kind, raw []byte) (*Object, error) {
	var envelope struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &envelope); err != nil {
		return nil, fmt.Errorf("the server's answer is not a %s: %w", kind.Kind, err)
	}
	return &Object{ObjectMeta: envelope.Metadata, kind: kind, raw: raw}, nil
}

// Into decodes the whole object into one of client-go's types.
func (o *Object) Into(typed runtime.Object) error { return kubejson.Unmarshal(o.raw, typed) }

// Content decodes a new copy of the whole object.
func (o *Object) Content() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	_ = kubejson.Unmarshal(o.raw, &u.Object) // Decode has parsed it once
	// The items of a list do not say what they are.
	u.SetGroupVersionKind(o.kind.WithVersion(o.kind.Version))
	return u
}
