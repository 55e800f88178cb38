package rendering

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	selectors "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
)

// reading is one object, or list, that a render has asked for.
type reading struct {
	resolver *Resolver
	query    render.Query
	asked    time.Time // guarded by resolver.mu

	loading sync.Mutex
	mu      sync.Mutex
	// objects is nil until they have been read.
	objects map[string]*kube.Object
	// stop is set while a watch keeps them current.
	stop context.CancelFunc
}

func (r *reading) get(ctx context.Context) ([]byte, error) {
	r.loading.Lock()
	defer r.loading.Unlock()
	if !r.loaded() {
		if err := r.load(ctx); err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	items := []map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(r.objects)) {
		content := r.objects[key].Content()
		content.SetManagedFields(nil)
		if !r.query.Lookup {
			delete(content.Object, "metadata") // only a change of the data matters
		}
		items = append(items, content.Object)
	}
	switch {
	case r.query.Name == "":
		return json.Marshal(map[string]any{"apiVersion": r.query.APIVersion, "kind": r.query.Kind + "List", "items": items})
	case len(items) == 0:
		return nil, nil
	}
	return json.Marshal(items[0])
}

func (r *reading) loaded() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.objects != nil
}

func (r *reading) load(ctx context.Context) error {
	client, err := r.resolver.clientAs(r.query.Account)
	if err != nil {
		return err
	}
	kind, err := client.Kind(ctx, schema.FromAPIVersionAndKind(r.query.APIVersion, r.query.Kind), time.Now().Add(-time.Second))
	if errors.Is(err, kinds.ErrNoKind) {
		r.set(nil)
		return nil
	}
	if err != nil {
		return err
	}
	query := kube.Query{Kind: kind, Full: true}
	if kind.Namespaced {
		query.Namespace = r.query.Namespace
	}
	if r.query.Name != "" {
		query.Fields = selectors.OneTermEqualSelector("metadata.name", r.query.Name).String()
	}
	if r.query.Name != "" && kind.Namespaced && query.Namespace == "" {
		r.set(nil)
		return nil
	}
	objects, version, err := client.List(ctx, query)
	if apierrors.IsForbidden(err) && r.query.Name != "" {
		// With the right only to get it, it is read again for each revision.
		object, err := client.Get(ctx, kube.Ref{Kind: kind, Namespace: query.Namespace, Name: r.query.Name})
		if err == nil {
			r.set(list.Filter([]*kube.Object{object}, func(o *kube.Object) bool { return o != nil }))
		}
		return err
	}
	if err != nil {
		return err
	}
	r.set(objects)
	if r.resolver.follows() {
		r.follow(client, query, version)
	}
	return nil
}

func (r *reading) follow(client *kube.Client, query kube.Query, version string) {
	dropped, stop := context.WithCancel(context.Background())
	r.mu.Lock()
	r.stop = stop
	r.mu.Unlock()
	r.resolver.Start(func(ctx context.Context) {
		defer context.AfterFunc(ctx, stop)()
		client.Follow(dropped, query, version, r)
		r.drop(true)
	})
}

// drop ends the watch if unwanted, and reports whether there is none.
func (r *reading) drop(unwanted bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if unwanted && r.stop != nil {
		r.stop()
		r.stop = nil
	}
	return r.stop == nil && (r.objects != nil || unwanted)
}

func (r *reading) set(objects []*kube.Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.objects = map[string]*kube.Object{}
	for _, object := range objects {
		r.objects[object.Namespace+"/"+object.Name] = object
	}
}

// Reset implements kube.Follower.
func (r *reading) Reset(objects []*kube.Object, _ string) {
	r.set(objects)
	r.notify()
}

// Change implements kube.Follower.
func (r *reading) Change(object *kube.Object, deleted bool) {
	r.mu.Lock()
	key := object.Namespace + "/" + object.Name
	r.objects[key] = object
	if deleted {
		delete(r.objects, key)
	}
	r.mu.Unlock()
	r.notify()
}

// notify passes over a lookup: a chart that looks up its own objects would never rest.
func (r *reading) notify() {
	if !r.query.Lookup {
		r.resolver.Changed.Send()
	}
}
