package sync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	gosync "sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// resolver answers what renders ask of the cluster. It remembers each answer,
// and in a daemon keeps it current with a watch, so that asking again costs nothing.
type resolver struct {
	engine *engine
	// changed is signalled when an answer has changed that should be rendered.
	changed await.Signal
	// declared holds the source's Apps by name, once they are known.
	declared atomic.Pointer[map[string]render.App]

	mu           gosync.Mutex
	readings     map[render.Query]*reading
	capabilities capabilities
}

func (e *engine) newResolver() *resolver {
	return &resolver{engine: e, changed: await.NewSignal(), readings: map[render.Query]*reading{}}
}

func (r *resolver) forRender() render.Resolver {
	e := r.engine
	var resolver render.Resolver
	if e.job.Source != nil {
		resolver = e.job.Resolver()
	}
	resolver.Cluster = e.cluster.Name()
	resolver.Read = r.read
	resolver.Capabilities = r.served
	drawings := e.cluster.state.Drawings(e.name)
	resolver.Secret = r.secret
	resolver.Recall = drawings.Recall
	resolver.Bequests = r.bequests
	resolver.Remember = func(ctx context.Context, app string, drawn []byte) error {
		if e.dry || !e.covers(app) {
			return nil
		}
		return drawings.Remember(ctx, app, drawn)
	}
	return resolver
}

// bequests returns the drawn values of the Apps that are recorded and no longer declared.
func (r *resolver) bequests(ctx context.Context) (all [][]byte, err error) {
	declared := r.declared.Load()
	if declared == nil {
		return nil, nil
	}
	drawings := r.engine.cluster.state.Drawings(r.engine.name)
	for _, record := range r.engine.sortedRecords() {
		if _, stays := (*declared)[record.App]; stays {
			continue
		}
		drawn, err := drawings.Recall(ctx, record.App)
		if err != nil {
			return nil, err
		}
		all = append(all, drawn)
	}
	return all, nil
}

var secretKind = kinds.Kind{GroupKind: schema.GroupKind{Kind: "Secret"}, Version: "v1", Resource: "secrets", Namespaced: true}

// secret reads a Secret with the job's rights. No watch follows it, since few renders ask.
func (r *resolver) secret(ctx context.Context, app, namespace, name string) (secret *corev1.Secret, own bool, err error) {
	object, err := r.engine.client.Get(ctx, kube.Ref{Kind: secretKind, Namespace: namespace, Name: name})
	if err != nil {
		return nil, false, err
	}
	if object == nil {
		return storedSecret(ctx, r.engine, app, inventory.Key{Kind: secretKind.Kind, Namespace: namespace, Name: name})
	}
	secret = &corev1.Secret{}
	err = object.Into(secret)
	return secret, marker.OwnerOf(object) == r.engine.owner(app), err
}

// storedSecret stands in for a Secret that has been deleted by hand, with what an App
// of the source would put back. A volume may still need its password.
func storedSecret(ctx context.Context, e *engine, app string, key inventory.Key) (secret *corev1.Secret, own bool, err error) {
	records := e.sortedRecords()
	i := slices.IndexFunc(records, func(r *inventory.Record) bool { return r.Has(key) && len(r.Outputs) > 0 })
	if i < 0 {
		return nil, false, nil
	}
	output, spec, err := e.cluster.storedOutput(ctx, records[i].Outputs[0])
	if kube.Absent(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	for _, o := range output.Objects {
		o.Namespace = cmp.Or(o.Namespace, spec.Namespace)
		if keyOf(o, true) != key {
			continue
		}
		content := o.Content().Object
		secret = &corev1.Secret{}
		err = errors.Join(foldStringData(content), runtime.DefaultUnstructuredConverter.FromUnstructured(content, secret))
		return secret, records[i].App == app, err
	}
	return nil, false, nil
}

func (r *resolver) read(ctx context.Context, query render.Query) ([]byte, error) {
	r.mu.Lock()
	found := r.readings[query]
	if found == nil {
		found = &reading{resolver: r, query: query}
		r.readings[query] = found
	}
	found.asked = time.Now()
	r.mu.Unlock()
	return found.get(ctx)
}

// forget drops what has not been asked for since a time, and what no watch keeps current.
func (r *resolver) forget(since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.readings, func(_ render.Query, found *reading) bool { return found.drop(found.asked.Before(since)) })
}

// outdated reads again what a one-shot's renders were told, and reports whether
// its own changes have altered any of it.
func (r *resolver) outdated(ctx context.Context) bool {
	r.mu.Lock()
	before := slices.Collect(maps.Values(r.readings))
	r.mu.Unlock()
	outdated := r.refreshCapabilities(ctx)
	for _, old := range filter(before, func(old *reading) bool { return !old.query.Lookup }) {
		was, _ := old.get(ctx)
		is, err := (&reading{resolver: r, query: old.query}).get(ctx)
		outdated = outdated || err == nil && !bytes.Equal(was, is)
	}
	return outdated
}

// Resolver returns what a job's renders would be told now, for Apps that are
// rendered outside a sync. It reads each thing once. What their charts draw is
// kept under the job's name.
func (c *Cluster) Resolver(job Job) (render.Resolver, error) {
	client, err := c.clientFor(job)
	return (&engine{cluster: c, client: client, job: job, name: job.SourceName()}).newResolver().forRender(), err
}
