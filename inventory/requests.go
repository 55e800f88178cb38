package inventory

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// Requests is what people have asked of a source's writer. They are in one
// ConfigMap that the writer creates, so that RBAC can grant patch on that name
// alone, and with it no right to any record.
type Requests struct{ data map[string]string }

const approvePrefix = "approve."

// Approves reports whether exactly the deletions that record holds have been approved.
func (r Requests) Approves(record *Record) bool {
	token, asked := r.data[approvePrefix+record.App]
	return asked && token == record.HeldToken()
}

// Approve asks for the deletions that record holds, and no others, to go
// ahead. Like every request, it needs no Lease.
func (s *Store) Approve(ctx context.Context, record *Record) error {
	return s.request(ctx, record.Source, approvePrefix+record.App, new(record.HeldToken()))
}

const refreshKey = "refresh"

// Refresh asks a source's writer to look at the source now.
func (s *Store) Refresh(ctx context.Context, source string) error {
	return s.request(ctx, source, refreshKey, new(time.Now().UTC().Format(time.RFC3339Nano)))
}

// Refreshes reports whether a Refresh has been asked for since before.
func (r Requests) Refreshes(before Requests) bool {
	return r.data[refreshKey] != before.data[refreshKey]
}

// request sets a key, or with nil removes it.
func (s *Store) request(ctx context.Context, source, key string, value *string) error {
	patch, err := json.Marshal(map[string]map[string]*string{"data": {key: value}})
	if err != nil {
		return err
	}
	send := func() error {
		_, err := s.configMaps.Patch(ctx, s.meta("requests", source, "").Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	if err := send(); !apierrors.IsNotFound(err) {
		return err
	}
	if _, err := s.Requests(ctx, source); err != nil {
		return err
	}
	return send()
}

// Requests reads a source's requests, and creates their ConfigMap if it is missing.
func (s *Store) Requests(ctx context.Context, source string) (Requests, error) {
	meta := s.meta("requests", source, "")
	object, err := s.configMaps.Get(ctx, meta.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		object, err = s.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{formatKey: strconv.Itoa(format)}}, metav1.CreateOptions{})
	}
	if err != nil {
		return Requests{}, err
	}
	return Requests{object.Data}, nil
}

// WatchRequests calls changed with a source's requests, at first and whenever
// they change, until ctx ends.
func (s *Store) WatchRequests(ctx context.Context, source string, changed func(Requests)) {
	name := fields.OneTermEqualSelector("metadata.name", s.meta("requests", source, "").Name)
	report := func(object any) { changed(Requests{object.(*corev1.ConfigMap).Data}) }
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(s.core.RESTClient(), "configmaps", s.namespace, name),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: report, UpdateFunc: func(_, object any) { report(object) }},
	})
	controller.RunWithContext(ctx)
}
