// Package kube is trimtab's access to objects of any kind: discovery, single
// requests, lists and watches, over client-go's REST client.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// Client talks to one cluster.
type Client struct {
	config *rest.Config
	rest   rest.Interface
	kinds  *discoveryCache
	// other, if set, sends the requests for the objects that are exempt.
	other  rest.Interface
	exempt func(Ref) bool
}

// New returns a client. It makes no request.
func New(config *rest.Config) (*Client, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient)
	if err != nil {
		return nil, err
	}
	disco, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	return &Client{config: config, rest: client, kinds: &discoveryCache{client: disco}}, err
}

// Server is the address of the API server.
func (c *Client) Server() string { return c.config.Host }

// As returns a client that acts as a user. It shares c's discovery and bounds.
func (c *Client) As(user string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user}
	other, err := New(config)
	if err != nil {
		return nil, err
	}
	other.kinds = c.kinds
	return other, nil
}

// Except returns a client like c that acts as other for some objects.
func (c *Client) Except(other *Client, exempt func(Ref) bool) *Client {
	return &Client{config: c.config, rest: c.rest, kinds: c.kinds, other: other.rest, exempt: exempt}
}

// Ref names one object.
type Ref struct {
	Kind            kinds.Kind
	Namespace, Name string
}

// request is for the collection that ref is in.
func (c *Client) request(verb string, ref Ref) *rest.Request {
	client := c.rest
	prefix := "/apis/" + ref.Kind.Group
	if ref.Kind.Group == "" {
		prefix = "/api"
	}
	if c.other != nil && c.exempt(ref) {
		client = c.other
	}
	return client.Verb(verb).AbsPath(prefix, ref.Kind.Version).NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Kind.Resource)
}

// do returns a response's body, or the server's Status as an error.
func do(ctx context.Context, request *rest.Request) ([]byte, error) { return bodyOf(request.Do(ctx)) }

func bodyOf(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// Absent tells the server's word that an object does not exist from a bare
// 404, which a proxy or an API that is no longer served gives too.
func Absent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// Get returns an object, or nil if the server says that it does not exist.
func (c *Client) Get(ctx context.Context, ref Ref) (*Object, error) {
	raw, err := do(ctx, c.request(http.MethodGet, ref).Name(ref.Name))
	if Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, c.noting(err)
	}
	return Decode(ref.Kind, raw)
}

// noting takes a bare 404 as a sign that discovery is out of date.
func (c *Client) noting(err error) error {
	if apierrors.IsNotFound(err) && !Absent(err) {
		c.kinds.expire()
	}
	return err
}

// Writer sends writes, or only tries them.
type Writer struct {
	client *Client
	dryRun bool
}

// Write returns the writer whose requests take effect.
func (c *Client) Write() Writer { return Writer{client: c} }

// DryRun returns the writer whose requests are checked in full but not stored.
func (c *Client) DryRun() Writer { return Writer{client: c, dryRun: true} }

func (w Writer) send(ctx context.Context, request *rest.Request, kind kinds.Kind, contentType string, body map[string]any) (*Object, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request.SetHeader("Content-Type", contentType).Param("fieldManager", marker.FieldManager).Body(encoded)
	if w.dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	var created bool
	raw, err := bodyOf(request.Do(ctx).WasCreated(&created))
	if err != nil {
		return nil, w.client.noting(err)
	}
	object, err := Decode(kind, raw)
	if err == nil {
		object.Created = created
	}
	return object, err
}

// Apply is a forced server-side apply.
func (w Writer) Apply(ctx context.Context, ref Ref, body map[string]any) (*Object, error) {
	request := w.client.request(http.MethodPatch, ref).Name(ref.Name).Param("force", "true")
	return w.send(ctx, request, ref.Kind, string(types.ApplyYAMLPatchType), body)
}

// Create creates an object. Like Apply, it refuses a field that is not known.
func (w Writer) Create(ctx context.Context, ref Ref, body map[string]any) (*Object, error) {
	return w.send(ctx, w.client.request(http.MethodPost, ref).Param("fieldValidation", metav1.FieldValidationStrict), ref.Kind, "application/json", body)
}

// Replace replaces an object, on condition of the body's resourceVersion.
func (w Writer) Replace(ctx context.Context, ref Ref, body map[string]any) (*Object, error) {
	return w.send(ctx, w.client.request(http.MethodPut, ref).Name(ref.Name), ref.Kind, "application/json", body)
}

// MetadataPatch changes an object's metadata. A nil value removes its key.
type MetadataPatch struct {
	// ResourceVersion is the version that the object must still have.
	ResourceVersion string                      `json:"resourceVersion"`
	Labels          map[string]*string          `json:"labels,omitempty"`
	Annotations     map[string]*string          `json:"annotations,omitempty"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitempty"`
}

// PatchMetadata sends a merge patch.
func (w Writer) PatchMetadata(ctx context.Context, ref Ref, patch MetadataPatch) (*Object, error) {
	return w.Patch(ctx, ref, map[string]any{"metadata": patch})
}

// Patch sends any merge patch.
func (w Writer) Patch(ctx context.Context, ref Ref, patch map[string]any) (*Object, error) {
	return w.send(ctx, w.client.request(http.MethodPatch, ref).Name(ref.Name), ref.Kind, string(types.MergePatchType), patch)
}

// Delete deletes an object provided that it is still exactly as seen. gone is
// true only if the server says that it no longer exists.
func (c *Client) Delete(ctx context.Context, ref Ref, seen metav1.Object) (gone bool, err error) {
	options, err := json.Marshal(metav1.DeleteOptions{
		TypeMeta:          metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions:     &metav1.Preconditions{UID: new(seen.GetUID()), ResourceVersion: new(seen.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if err != nil {
		return false, err
	}
	raw, err := do(ctx, c.request(http.MethodDelete, ref).Name(ref.Name).SetHeader("Content-Type", "application/json").Body(options))
	if err != nil {
		if Absent(err) {
			return true, nil
		}
		return false, err
	}
	var answer metav1.TypeMeta
	if err := json.Unmarshal(raw, &answer); err != nil {
		return false, fmt.Errorf("the server's answer to a delete: %w", err)
	}
	if answer.Kind == "Status" {
		return true, nil
	}
	// Some kinds answer with the object whether or not it is gone.
	left, err := c.Get(ctx, ref)
	return err == nil && left == nil, err
}
