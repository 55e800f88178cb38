package state

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
)

// Watch calls changed with each ConfigMap that the selectors of which match, at
// first and whenever it changes, until ctx ends. A restore of the cluster is a change too.
func (c *Client) Watch(ctx context.Context, which metav1.ListOptions, changed func(object *corev1.ConfigMap, deleted bool)) {
	c.watcher().Follow(ctx, c.query(which, true), "", &mirror{changed: changed})
}

func (c *Client) watcher() kube.Watcher { return kube.WatcherOver(c.core.RESTClient()) }

func (c *Client) query(which metav1.ListOptions, whole bool) kube.Query {
	return kube.Query{Kind: kinds.ConfigMap, Namespace: c.Namespace, Labels: which.LabelSelector, Fields: which.FieldSelector, Full: whole}
}

// mirror is a kube.Follower that tells of a list as the changes that it amounts to.
type mirror struct {
	changed func(object *corev1.ConfigMap, deleted bool)
	objects map[string]*kube.Object
}

func (m *mirror) Reset(objects []*kube.Object, _ string) {
	missing := m.objects
	m.objects = make(map[string]*kube.Object, len(objects))
	for _, object := range objects {
		delete(missing, object.Name)
		m.Change(object, false)
	}
	for _, object := range missing {
		m.Change(object, true)
	}
}

func (m *mirror) Change(object *kube.Object, deleted bool) {
	if deleted {
		delete(m.objects, object.Name)
	} else {
		m.objects[object.Name] = object
	}
	typed := &corev1.ConfigMap{}
	if object.Into(typed) == nil { // the server has checked it
		m.changed(typed, deleted)
	}
}
