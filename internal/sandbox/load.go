package sandbox

import (
	"context"
	"path"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Load puts an object straight into etcd, so that it keeps the UID, status and
// managed fields that it had in another cluster. resource is the plural of a
// built-in kind that etcd keeps under that name, as it does all but a few.
func (s *Sandbox) Load(ctx context.Context, resource string, object *unstructured.Unstructured) error {
	value, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	key := path.Join("/registry", resource, object.GetNamespace(), object.GetName())
	_, err = s.etcd.Server.Put(ctx, &etcdserverpb.PutRequest{Key: []byte(key), Value: value})
	return err
}
