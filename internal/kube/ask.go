package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
)

// recently is how old discovery may be when it says that a kind is missing.
const recently = 10 * time.Second

// User returns the name by which the cluster knows the caller.
func (c *Client) User(ctx context.Context) (string, error) {
	client, err := authenticationclient.NewForConfig(c.config)
	if err != nil {
		return "", err
	}
	review, err := client.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("asking the cluster who you are: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}

// MayImpersonate reports whether the caller may act as a service account.
func (c *Client) MayImpersonate(ctx context.Context, namespace, account string) (bool, error) {
	client, err := authorizationclient.NewForConfig(c.config)
	if err != nil {
		return false, err
	}
	wish := &authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "serviceaccounts", Namespace: namespace, Name: account}
	question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: wish}}
	review, err := client.SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

// Resource returns a kind's plural, and whether its objects lie in namespaces.
// The plural is empty if the cluster does not serve the kind.
func (c *Client) Resource(ctx context.Context, gvk schema.GroupVersionKind) (plural string, namespaced bool, err error) {
	kind, err := c.Kind(ctx, gvk, time.Now().Add(-recently))
	if errors.Is(err, kinds.ErrNoKind) {
		err = nil
	}
	return kind.Resource, kind.Namespaced, err
}

// Objects returns an origin's objects of a kind that match a label selector, in
// one namespace or with "" in all. Unless whole is set, they have only their
// metadata. A kind that is not served has none.
func (c *Client) Objects(ctx context.Context, origin string, of schema.GroupKind, namespace, selector string, whole bool) (all []*unstructured.Unstructured, err error) {
	kind, err := c.Kind(ctx, of.WithVersion(""), time.Now().Add(-recently))
	if errors.Is(err, kinds.ErrNoKind) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !kind.Namespaced {
		namespace = ""
	}
	selector = strings.TrimSuffix(marker.OriginLabel+"="+origin+","+selector, ",")
	objects, _, err := c.List(ctx, Query{Kind: kind, Namespace: namespace, Labels: selector, Full: whole})
	for _, object := range objects {
		all = append(all, object.Content())
	}
	return all, err
}
