package inventory

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/trimtab-dev/trimtab/internal/marker"
)

// The labels of stored objects differ from those of managed ones, so that no
// watch for drift sees them.
const (
	typeLabel   = marker.StateLabelPrefix + "type"
	originLabel = marker.StateLabelPrefix + "origin"
	sourceLabel = marker.StateLabelPrefix + "source"
	appLabel    = marker.StateLabelPrefix + "app"
)

// Store is one origin's records in one cluster. Whoever writes to it must hold
// the Lease of the source concerned.
type Store struct {
	namespace, origin string

	core       *corev1client.CoreV1Client
	configMaps corev1client.ConfigMapInterface
	secrets    corev1client.SecretInterface
	metadata   metadata.Interface
}

// NewStore returns the store in the given state namespace. It makes no request.
func NewStore(config *rest.Config, namespace, origin string) (*Store, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Store{
		namespace: namespace, origin: origin, core: core, metadata: meta,
		configMaps: core.ConfigMaps(namespace), secrets: core.Secrets(namespace),
	}, nil
}

// meta names and labels a stored object. app is empty for a source's own.
func (s *Store) meta(kind, source, app string) metav1.ObjectMeta {
	set := s.labels(source, app)
	set[typeLabel] = kind
	readable := source
	if app != "" {
		readable = app
	}
	// Names may hold dots and dashes, so joining them would be ambiguous.
	sum := sha256.Sum256([]byte(s.origin + "/" + source + "/" + app))
	return metav1.ObjectMeta{
		Name:      fmt.Sprintf("%s%s.%s.%x", marker.StateNamePrefix, kind, readable, sum[:5]),
		Namespace: s.namespace,
		Labels:    set,
	}
}

// partMeta names an immutable piece. No name is ever used twice, so a late
// delete cannot remove a piece that a later record refers to.
func (s *Store) partMeta(kind, source, app string) metav1.ObjectMeta {
	meta := s.meta(kind, source, app)
	meta.Name += "." + strings.ToLower(rand.Text()[:10])
	return meta
}

func (s *Store) labels(source, app string) labels.Set {
	set := labels.Set{originLabel: s.origin}
	if source != "" {
		set[sourceLabel] = source
	}
	if app != "" {
		set[appLabel] = app
	}
	return set
}

func (s *Store) selector(source, app string, kinds ...string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: fmt.Sprintf("%s,%s in (%s)", s.labels(source, app), typeLabel, strings.Join(kinds, ","))}
}

// put writes an object that needs no compare-and-swap.
func (s *Store) put(ctx context.Context, object *corev1.ConfigMap) error {
	_, err := s.configMaps.Update(ctx, object, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = s.configMaps.Create(ctx, object, metav1.CreateOptions{})
	}
	return err
}

// Watch calls changed whenever a record, request, ledger or note may have, until ctx ends.
func (s *Store) Watch(ctx context.Context, changed func()) {
	s.watch(ctx, s.selector("", "", "app", "source", "requests", "connection", "ledger"), func(*corev1.ConfigMap, bool) { changed() })
}

// WatchRecords calls changed with each record of a source, at first and whenever
// it changes, until ctx ends. Entries that have outgrown a record are not read,
// so that one comes with Err.
func (s *Store) WatchRecords(ctx context.Context, source string, changed func(record *Record, deleted bool)) {
	s.watch(ctx, s.selector(source, "", "app"), func(object *corev1.ConfigMap, deleted bool) { changed(decodeRecord(object, nil), deleted) })
}

// WatchLedgers calls changed whenever a ledger of a source may have, until ctx ends.
func (s *Store) WatchLedgers(ctx context.Context, source string, changed func()) {
	s.watch(ctx, s.selector(source, "", "ledger"), func(*corev1.ConfigMap, bool) { changed() })
}

func (s *Store) watch(ctx context.Context, which metav1.ListOptions, changed func(object *corev1.ConfigMap, deleted bool)) {
	narrow := func(options *metav1.ListOptions) { options.LabelSelector = which.LabelSelector }
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(s.core.RESTClient(), "configmaps", s.namespace, narrow),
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
