package rendering

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-dev/trimtab/internal/concurrent/await"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/storage"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Resolver answers what renders ask of the cluster. It remembers each answer, and
// in a daemon keeps it current with a watch, so that asking again costs nothing.
type Resolver struct {
	Source  *work.Source
	Records work.Records
	Store   *inventory.Store
	// Client has the rights of the source's Apps, and Own has trimtab's own.
	Client *kube.Client
	Own    *kube.Client
	// As returns a client with the rights of an App's own service account.
	As func(account string) (*kube.Client, error)
	// Offline has the answers that need no cluster.
	Offline render.Resolver
	// Start, if set, runs the watches.
	Start func(func(context.Context))
	// Changed is then signalled when an answer has changed that should be rendered.
	Changed await.Signal

	capabilities capabilities
	permits      permits

	mu       sync.Mutex
	readings map[render.Query]*reading
}

// follows is true in a daemon, which renders again whenever something has changed.
func (r *Resolver) follows() bool { return r.Start != nil }

// ForRender returns all that a render can ask.
func (r *Resolver) ForRender() render.Resolver {
	drawings := r.Store.State().Drawings(r.Source.Name)
	resolver := r.Offline
	resolver.Cluster = r.Source.Cluster
	resolver.Read = r.read
	resolver.MayActAs = r.mayActAs
	resolver.Capabilities = r.served
	resolver.Secret = r.secret
	resolver.Recall = drawings.Recall
	resolver.Bequests = r.bequests
	resolver.IsNew = r.isNew
	resolver.Remember = func(ctx context.Context, app string, drawn []byte) error {
		if r.Source.DryRun || r.Source.Observes || !r.Source.Covers(app) {
			return nil
		}
		return drawings.Remember(ctx, app, drawn)
	}
	return resolver
}

func isIn(record *inventory.Record) func(render.Object) bool {
	return func(o render.Object) bool {
		_, listed := desired.EntryOf(record, o)
		return listed
	}
}

func (r *Resolver) isNew(app string, objects []render.Object) bool {
	record := r.Records.Record(app)
	return record != nil && !record.Progress.Lost && !slices.ContainsFunc(objects, isIn(record))
}

// bequests returns the drawn values of the other Apps whose records have objects that an App's own lacks.
func (r *Resolver) bequests(ctx context.Context, app string, objects []render.Object) (all [][]byte, err error) {
	taken := slices.DeleteFunc(slices.Clone(objects), isIn(cmp.Or(r.Records.Record(app), &inventory.Record{})))
	if len(taken) == 0 {
		return nil, nil
	}
	drawings := r.Store.State().Drawings(r.Source.Name)
	for _, record := range r.Records.Records() {
		if !slices.ContainsFunc(taken, isIn(record)) {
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

// secret reads a Secret with the Apps' rights. No watch follows it, since few renders ask.
func (r *Resolver) secret(ctx context.Context, app, namespace, name string) (secret *corev1.Secret, own bool, err error) {
	object, err := r.Client.Get(ctx, kube.Ref{Kind: kinds.Secret, Namespace: namespace, Name: name})
	if err != nil {
		return nil, false, err
	}
	if object == nil {
		return r.storedSecret(ctx, app, inventory.Key{Kind: kinds.Secret.Kind, Namespace: namespace, Name: name})
	}
	secret = &corev1.Secret{}
	err = object.Into(secret)
	return secret, marker.OwnerOf(object) == r.Source.Owner(app), err
}

// storedSecret stands in for a Secret that has been deleted by hand, with what an App
// of the source would put back. A volume may still need its password.
func (r *Resolver) storedSecret(ctx context.Context, app string, key inventory.Key) (secret *corev1.Secret, own bool, err error) {
	records := r.Records.Records()
	i := slices.IndexFunc(records, func(record *inventory.Record) bool { return record.Has(key) && len(record.Outputs) > 0 })
	if i < 0 {
		return nil, false, nil
	}
	output, spec, err := storage.ReadOutput(ctx, r.Store, records[i].Outputs[0])
	if kube.Absent(err) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	for _, manifest := range output.Objects {
		manifest.Namespace = cmp.Or(manifest.Namespace, spec.Namespace)
		if desired.KeyOf(manifest, true) != key {
			continue
		}
		content := manifest.Content().Object
		secret = &corev1.Secret{}
		err = errors.Join(desired.FoldStringData(content), runtime.DefaultUnstructuredConverter.FromUnstructured(content, secret))
		return secret, records[i].App == app, err
	}
	return nil, false, nil
}

func (r *Resolver) read(ctx context.Context, query render.Query) ([]byte, error) {
	r.mu.Lock()
	if r.readings == nil {
		r.readings = map[render.Query]*reading{}
	}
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
func (r *Resolver) forget(since time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.readings, func(_ render.Query, found *reading) bool { return found.drop(found.asked.Before(since)) })
}

// Outdated reads again what a one-shot's renders were told, and reports whether
// its own changes have altered any of it.
func (r *Resolver) Outdated(ctx context.Context) bool {
	r.mu.Lock()
	before := slices.Collect(maps.Values(r.readings))
	r.mu.Unlock()
	outdated := r.refreshCapabilities(ctx)
	for _, old := range list.Filter(before, func(old *reading) bool { return !old.query.Lookup }) {
		was, _ := old.get(ctx)
		is, err := (&reading{resolver: r, query: old.query}).get(ctx)
		outdated = outdated || err == nil && !bytes.Equal(was, is)
	}
	return outdated
}
