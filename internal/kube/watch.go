package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/await"
)

// Query selects objects of one kind.
type Query struct {
	Kind                      Kind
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
	if !q.Full {
		request.SetHeader("Accept", "application/json;as="+partial+";g=meta.k8s.io;v=v1,application/json")
	}
	return request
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
			object, err := decode(q.Kind, item)
			if err != nil {
				return nil, "", err
			}
			objects = append(objects, object)
		}
		if next = page.Metadata.Continue; next == "" {
			return objects, page.Metadata.ResourceVersion, nil
		}
	}
}

// Follower receives what Follow sees, from one goroutine.
type Follower interface {
	// Reset replaces everything with a list.
	Reset(objects []*Object, version string)
	// Change reports an object's new state, or its last one if it was deleted
	// or no longer matches the query.
	Change(object *Object, deleted bool)
}

// Follow watches from version, through outages, and lists again where the
// server cannot resume. It returns when ctx ends or the kind is no longer served.
//
// client-go's informers hide that last case, and cannot order a write's
// response among their events.
func (c *Client) Follow(ctx context.Context, q Query, version string, follower Follower) {
	const firstDelay, maxDelay = 200 * time.Millisecond, 10 * time.Second
	for delay := firstDelay; ; delay = min(2*delay, maxDelay) {
		started := time.Now()
		var err error
		if version == "" {
			var objects []*Object
			if objects, version, err = c.List(ctx, q); err == nil {
				follower.Reset(objects, version)
			}
		}
		if err == nil {
			version, err = c.stream(ctx, q, version, follower)
		}
		switch {
		case apierrors.IsNotFound(c.noting(err)):
			return
		case apierrors.IsMethodNotSupported(err): // some aggregated APIs can only be listed
			version, delay = "", time.Minute
		case err == nil && time.Since(started) > time.Second:
			delay = firstDelay
		}
		if !await.Sleep(ctx, wait.Jitter(delay, 0.3)) {
			return
		}
	}
}

// stream runs one watch. It returns the version to resume from, or "".
func (c *Client) stream(ctx context.Context, q Query, version string, follower Follower) (string, error) {
	body, err := c.query(q, "PartialObjectMetadata").Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", version).Stream(ctx)
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.IsTimeout(err) {
		return "", nil
	}
	if err != nil {
		return version, err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return version, nil
		} else if err != nil {
			return version, err
		}
		object, err := decode(q.Kind, event.Object)
		if err != nil || event.Type == watch.Error {
			return "", err
		}
		if version = object.ResourceVersion; event.Type != watch.Bookmark {
			follower.Change(object, event.Type == watch.Deleted)
		}
	}
}
