package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// Query selects objects of one kind.
type Query struct {
	Kind                      kinds.Kind
	Namespace, Labels, Fields string
	// Full asks for whole objects in place of their metadata.
	Full bool
}

func (c *Client) query(q Query, partial string) *rest.Request {
	request := c.request(http.MethodGet, Ref{Kind: q.Kind, Namespace: q.Namespace})
	if q.Labels != "" {
		request.Param("labelSelector", q.Labels)
	}
	if q.Fields != "" {
		request.Param("fieldSelector", q.Fields)
	}
	if q.Full {
		return request.SetHeader("Accept", "application/json")
	}
	return request.SetHeader("Accept", "application/json;as="+partial+";g=meta.k8s.io;v=v1,application/json")
}

// List returns the objects, and the resourceVersion to watch from.
func (c *Client) List(ctx context.Context, q Query) (objects []*Object, version string, err error) {
	for next := ""; ; {
		request := c.query(q, "PartialObjectMetadataList").Param("limit", "1000")
		if next != "" {
			request.Param("continue", next)
		}
		raw, err := do(ctx, request)
		if err != nil {
			return nil, "", c.noting(err)
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if err := json.Unmarshal(raw, &page); err != nil {
			return nil, "", fmt.Errorf("the server's answer is not a list of %s: %w", q.Kind.Resource, err)
		}
		for _, item := range page.Items {
			object, err := Decode(q.Kind, item)
			if err != nil {
				return nil, "", err
			}
			objects = append(objects, object)
		}
		next = page.Metadata.Continue
		if next == "" {
			return objects, page.Metadata.ResourceVersion, nil
		}
	}
}
