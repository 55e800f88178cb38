package live

import (
	"context"
	"errors"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/health"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/observed"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
	"github.com/trimtab-dev/trimtab/sync/internal/work"
)

// Reader is how one pass reads the cluster. It looks each kind up once, and is safe for concurrent use.
type Reader struct {
	App  *work.App
	View *View
	// Client has the rights with which the App's objects are read.
	Client *kube.Client

	mu     sync.Mutex
	served map[place]Served
}

// Served is a kind with its watch, or the reason why there is neither.
type Served struct {
	Kind  kinds.Kind
	Watch *Watch
	Err   error
}

type place struct {
	kind      schema.GroupVersionKind
	namespace string
}

func placeOf(o *desired.Object) place {
	return place{o.Manifest.GroupVersionKind, o.Manifest.Namespace}
}

// RefOf names a step's object for a request.
func RefOf(s *plan.Step) kube.Ref {
	return kube.Ref{Kind: s.Kind, Namespace: s.Key.Namespace, Name: s.Key.Name}
}

// Ref names an object of the kind for a request.
func (s Served) Ref(key inventory.Key) kube.Ref {
	return kube.Ref{Kind: s.Kind, Namespace: key.Namespace, Name: key.Name}
}

// Get returns what the watch shows of an object, which is nil if nothing, or if there is no watch.
func (s Served) Get(key inventory.Key) *observed.Object {
	if s.Err != nil {
		return nil
	}
	return s.Watch.Get(key)
}

func (r *Reader) known(at place) (Served, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, known := r.served[at]
	return s, known
}

func (r *Reader) serve(ctx context.Context, at place) Served {
	s, known := r.known(at)
	if known {
		return s
	}
	s.Kind, s.Err = r.Client.Kind(ctx, at.kind, r.App.Started)
	if s.Err == nil {
		s.Watch, s.Err = r.View.watchOf(ctx, s.Kind, at.namespace)
	}
	if apierrors.IsNotFound(s.Err) {
		// The list has shown discovery to be out of date.
		if _, err := r.Client.Kind(ctx, at.kind, r.App.Started); err != nil {
			s.Err = err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.served == nil {
		r.served = map[place]Served{}
	}
	r.served[at] = s
	return s
}

// Serve looks up an object's kind, at its preferred version.
func (r *Reader) Serve(ctx context.Context, key inventory.Key) Served {
	return r.serve(ctx, place{key.GroupKind().WithVersion(""), key.Namespace})
}

// Resolve returns a bundle's steps, with what the watches know of their objects.
func (r *Reader) Resolve(ctx context.Context, b *desired.Bundle) plan.Steps {
	return plan.Resolve(r.App, b, func(o *desired.Object) (kinds.Kind, *observed.Object, error) {
		s := r.serve(ctx, placeOf(o))
		// Nobody can change the apiVersion in a stored output.
		if errors.Is(s.Err, kinds.ErrNoKind) && plan.IsStored(r.App, b) {
			s = r.Serve(ctx, o.Key())
		}
		return s.Kind, s.Get(desired.KeyOf(o.Manifest, s.Kind.Namespaced)), s.Err
	})
}

// WatchOf returns the watch of a step that Resolve has found to be served.
func (r *Reader) WatchOf(s *plan.Step) *Watch {
	served, _ := r.known(placeOf(s.Object))
	if served.Err != nil {
		served, _ = r.known(place{s.Key.GroupKind().WithVersion(""), s.Object.Manifest.Namespace})
	}
	return served.Watch
}

// Observe takes a whole object if its kind NeedsStatus, and else metadata will do. It returns nil for nil.
func (r *Reader) Observe(kind kinds.Kind, object *kube.Object) *observed.Object {
	seen := r.View.observe(kind, object)
	if seen == nil || seen.Class == "" {
		return seen
	}
	return r.View.start(kind, object.Namespace).claims.judge(nameOf(object), seen)
}

// NoteEndings gives each absent Job the last state that was seen of it.
func (r *Reader) NoteEndings(steps plan.Steps) {
	for _, s := range steps {
		if s.Served && s.Live == nil && s.Object.IsRun() {
			s.Ending = r.WatchOf(s).ending(s.Key)
		}
	}
}

// ForgetEndings lets the watches drop the endings that the App has no entry for.
func (r *Reader) ForgetEndings() {
	for _, w := range r.watches() {
		w.forgetEndings(r.App.Owner(), r.App.Draft.Has)
	}
}

// Notices say which of the kinds that the pass has used are not being watched.
func (r *Reader) Notices() (notices []string) {
	for _, w := range r.watches() {
		if trouble := w.currentTrouble(); trouble != "" {
			notices = append(notices, wording.Truncate(trouble))
		}
	}
	slices.Sort(notices)
	return slices.Compact(notices)
}

func (r *Reader) watches() (used []*Watch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.served {
		if s.Err == nil {
			used = append(used, s.Watch)
		}
	}
	return used
}

// Unhealthy reads an object that may be anybody's, and says why it is not healthy by a target's rules. It returns "" if it is.
func (r *Reader) Unhealthy(ctx context.Context, by *desired.Target, name render.ObjectName) string {
	kind, err := r.Client.Kind(ctx, name.GroupKind().WithVersion(""), r.App.Started)
	if err != nil {
		return err.Error()
	}
	ref := kube.Ref{Kind: kind, Name: name.Name}
	if kind.Namespaced {
		ref.Namespace = name.Namespace
	}
	object, err := r.Client.Get(ctx, ref)
	switch {
	case err != nil:
		return err.Error()
	case object == nil:
		return "it does not exist"
	}
	// Its controller's words may quote a secret value of another App's.
	if result := by.Judge(r.Observe(kind, object)); result.State != health.Healthy {
		return "it is " + result.State.String()
	}
	return ""
}
