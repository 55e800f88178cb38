package statestore

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Watch calls changed with each ConfigMap that the selectors of which match, at
// first and whenever it changes, until ctx ends.
func (c *Client) Watch(ctx context.Context, which metav1.ListOptions, changed func(object *corev1.ConfigMap, deleted bool)) {
	narrow := func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = which.LabelSelector, which.FieldSelector
	}
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(c.core.RESTClient(), "configmaps", c.Namespace, narrow),
		ObjectType:    &corev1.ConfigMap{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { changed(object.(*corev1.ConfigMap), false) },
			UpdateFunc: func(_, object any) { changed(object.(*corev1.ConfigMap), false) },
			DeleteFunc: func(object any) {
				if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
					object = missed.Obj
				}
				changed(object.(*corev1.ConfigMap), true)
			},
		},
	})
	controller.RunWithContext(ctx)
}
