package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/limit"
)

var errNoCluster = errors.New("there is no cluster to read it from")

// clusterReader reads the objects of the destination that an App names or looks up.
type clusterReader struct {
	// namespace is for references that name none.
	namespace string
	resolver  *trackedResolver
	notes     *notes

	// unread is set once a ConfigMap or Secret has been left out.
	unread bool
	// lookups counts towards their limit.
	lookups int
}

func (c *clusterReader) read(ctx context.Context, query Query) ([]byte, error) {
	return consult(ctx, c.resolver, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.Read == nil {
			return nil, errNoCluster
		}
		return r.Read(ctx, query)
	}, itself)
}

// data returns the keys of the ConfigMap or Secret that a field names. It is
// nil if that is optional and absent, or if there is no cluster.
func (c *clusterReader) data(ctx context.Context, field string, r Reference) (map[string]string, error) {
	r.Namespace = cmp.Or(r.Namespace, c.namespace)
	about := fmt.Sprintf("%s: %s %s/%s", field, r.Kind, r.Namespace, r.Name)
	content, err := c.read(ctx, Query{APIVersion: "v1", Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
	switch {
	case errors.Is(err, errNoCluster), errors.Is(err, ErrWithheld):
		c.notes.notice("%s is left out, as %v", about, err)
		c.unread = true
		c.notes.guessed = true
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", about, err)
	case content == nil && r.Optional:
		return nil, nil
	case content == nil:
		return nil, fmt.Errorf("%s does not exist; create it by hand or in another App, or mark it optional", about)
	}
	configMap := corev1.ConfigMap{Data: map[string]string{}}
	secret := corev1.Secret{}
	if r.Kind == "ConfigMap" {
		err = json.Unmarshal(content, &configMap)
	} else {
		err = json.Unmarshal(content, &secret)
	}
	for key, value := range secret.Data {
		configMap.Data[key] = string(value)
	}
	return configMap.Data, err
}

// lookUp answers a chart's lookup. What may not be read counts as absent.
func (c *clusterReader) lookUp(ctx context.Context, query Query) ([]byte, error) {
	c.lookups++
	if c.lookups > limit.Lookups {
		return nil, fmt.Errorf("the App is past the limit of %d lookups; give its charts those facts as values", limit.Lookups)
	}
	content, err := c.read(ctx, query)
	switch {
	case errors.Is(err, errNoCluster), errors.Is(err, ErrWithheld):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("lookup of %s %s: %w", query.Kind, path.Join(query.Namespace, query.Name), err)
	case content != nil && query.Kind == "Secret":
		var found unstructured.UnstructuredList
		err = found.UnmarshalJSON(content)
		for _, secret := range append(found.Items, unstructured.Unstructured{Object: found.Object}) {
			c.notes.secrets.AddObject(secret.Object)
		}
	}
	return content, err
}
