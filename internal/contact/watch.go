package contact

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/trimtab-dev/trimtab/internal/kube/lease"
)

// Renewals follows the daemons' Leases, so that a reader need not poll to see
// one die. Its zero value is ready, and it is safe for concurrent use.
type Renewals struct {
	mu      sync.Mutex
	renewed map[string]time.Time
}

// Watch calls changed whenever a daemon takes a Lease or gives one up, until ctx ends.
func (r *Renewals) Watch(ctx context.Context, leases coordinationclient.LeaseInterface, changed func()) {
	seen := func(object any) {
		l := object.(*coordinationv1.Lease)
		if r.note(l.Name, lease.Sighting(l)) {
			changed()
		}
	}
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return leases.List(ctx, options)
			},
			WatchFuncWithContext: leases.Watch,
		},
		ObjectType: &coordinationv1.Lease{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    seen,
			UpdateFunc: func(_, object any) { seen(object) },
			DeleteFunc: func(object any) {
				name, err := cache.DeletionHandlingObjectToName(object)
				if err == nil && r.note(name.Name, time.Time{}) {
					changed()
				}
			},
		},
	})
	controller.RunWithContext(ctx)
}

// note reports whether it is more than a renewal in time. renewed is zero if no daemon holds the Lease.
func (r *Renewals) note(name string, renewed time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, held := r.renewed[name]
	if renewed.IsZero() {
		delete(r.renewed, name)
		return held
	}
	if r.renewed == nil {
		r.renewed = map[string]time.Time{}
	}
	r.renewed[name] = renewed
	return time.Since(before) >= Silence
}

// Due returns when d stops being true, unless there are more renewals first.
func (r *Renewals) Due(d Daemons) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	due := time.Now().Add(time.Hour)
	consider := func(sign, later time.Time) {
		if later.Before(sign) {
			later = sign
		}
		if d.recent(sign) && later.Add(Silence).Before(due) {
			due = later.Add(Silence)
		}
	}
	for name, renewed := range d.renewed {
		consider(renewed, r.renewed[name])
	}
	for source, m := range d.marks {
		if m.Stopped.IsZero() && !d.recent(d.lastRenewal(source)) {
			consider(m.Started, time.Time{})
		}
	}
	for _, note := range d.notes {
		consider(note.NextRetry, time.Time{})
	}
	return due
}
