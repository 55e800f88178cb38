package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
)

// served is a kind with its view, or the reason why there is neither.
type served struct {
	kind kinds.Kind
	view *kindView
	err  error
}

type place struct {
	kind      schema.GroupVersionKind
	namespace string
}

// serve looks a kind up, once for each pass. An empty version is the preferred one.
func (p *pass) serve(ctx context.Context, gvk schema.GroupVersionKind, namespace string) served {
	p.lock.Lock()
	s, known := p.served[place{gvk, namespace}]
	p.lock.Unlock()
	if known {
		return s
	}
	s.kind, s.err = p.client.Kind(ctx, gvk, p.started)
	if s.err == nil {
		s.view, s.err = p.view.of(ctx, s.kind, namespace)
	}
	if apierrors.IsNotFound(s.err) {
		// The list has shown discovery to be out of date.
		if _, err := p.client.Kind(ctx, gvk, p.started); err != nil {
			s.err = err
		}
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.served[place{gvk, namespace}] = s
	return s
}

func (p *pass) serveKey(ctx context.Context, key inventory.Key) served {
	return p.serve(ctx, kindOf(key).WithVersion(""), key.Namespace)
}

// resolve gives each object its identity, and what the watches know of it.
func (p *pass) resolve(ctx context.Context, b *bundle) []*step {
	steps := make([]*step, 0, len(b.objects))
	first := make(map[inventory.Key]*step, len(b.objects))
	rolledBack := p.target != nil && p.target.pin != nil && b == p.target.bundle
	for _, o := range b.objects {
		found := p.serve(ctx, o.GroupVersionKind, o.Namespace)
		s := &step{object: o, bundle: b, kind: found.kind, key: keyOf(o.Object, found.kind.Namespaced)}
		if found.err != nil {
			p.unserved(s, found.err)
		} else {
			s.view = found.view
			s.live = found.view.get(s.key)
		}
		if rolledBack && p.world.takerOf(p.app, s.key) != "" {
			continue
		}
		// What the shared watch shows of others, a tenant must read with its own rights.
		if s.live != nil && p.job.ServiceAccount != "" && s.live.owner.Source != p.name {
			s.live = nil
		}
		if other := first[s.key]; other != nil {
			s.fault = &fault{class: rejected, own: true, text: s.describe("it is declared at " + other.Position + " too; remove one, or point the App at a single overlay")}
		}
		steps = append(steps, s)
		first[s.key] = s
	}
	return steps
}

// unserved deals with a step whose kind cannot be used yet, or at all.
func (p *pass) unserved(s *step, err error) {
	defined, inSource := p.world.kinds[s.GroupKind()]
	_, recordedWithout := p.entries[keyOf(s.Object, false)]
	s.key = keyOf(s.Object, defined.namespaced || !inSource && !recordedWithout && (s.kind.Resource == "" || s.kind.Namespaced))
	s.fault = &fault{class: classify(err), text: s.describe(err.Error())}
	switch {
	case !errors.Is(err, kinds.ErrNoKind):
	case inSource || p.world.rendering:
		s.fault = &fault{class: awaited, text: s.describe(fmt.Sprintf("waiting for the cluster to serve %s in %s", s.Kind, s.GroupVersion()))}
	default:
		s.fault.class = contested
	}
}

func (p *pass) definedElsewhere(s *step) bool {
	_, here := s.bundle.kinds[s.GroupKind()]
	_, inSource := p.world.kinds[s.GroupKind()]
	return inSource && !here
}

// lookUp reads the objects that the watches do not show: each may be absent,
// or be somebody else's. With checking set, they are about to be dry-run.
func (p *pass) lookUp(ctx context.Context, steps []*step, checking bool) {
	// A metadata list is cheaper than this many single reads.
	const manyReads = 8
	places := map[place][]*step{}
	for _, s := range steps {
		places[place{s.GroupVersionKind, s.key.Namespace}] = append(places[place{s.GroupVersionKind, s.key.Namespace}], s)
	}
	var singles []*step
	for at, group := range places {
		if len(group) < manyReads {
			singles = append(singles, group...)
			continue
		}
		listed, _, err := p.client.List(ctx, kube.Query{Kind: group[0].kind, Namespace: at.namespace})
		byName := make(map[string]*kube.Object, len(listed))
		for _, object := range listed {
			byName[object.Name] = object
		}
		for _, s := range group {
			if object := byName[s.Name]; err != nil || object != nil && needsStatus(s.kind) {
				singles = append(singles, s)
			} else {
				s.live = p.key.observe(s.kind, object)
			}
		}
	}
	var found atomic.Bool // after one object that exists, the others are likely to
	each(p.cluster.options.Concurrency, singles, func(s *step) {
		if checking && len(singles) > 1 && !found.Load() && p.provesAbsent(ctx, s) {
			return
		}
		found.Store(true)
		object, err := p.client.Get(ctx, s.ref())
		s.live = p.key.observe(s.kind, object)
		if err != nil {
			s.fault = p.faultOf(s, err)
		}
	})
}

// provesAbsent dry-runs an object that is new to the App. If the server would
// create it, the one request has shown both that nobody owns it and that it is valid.
func (p *pass) provesAbsent(ctx context.Context, s *step) bool {
	_, recorded := p.entry(s.key)
	_, ownKind := s.bundle.kinds[s.GroupKind()]
	if recorded || ownKind || runs(s.GroupKind()) || p.job.Adopt || s.bundle.spec.Adopt {
		return false
	}
	result, err := p.client.DryRun().Apply(p.withWarnings(ctx, s), s.ref(), s.body(p.owner(p.app)))
	if err != nil || !result.Created {
		return missingNamespace(err)
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.checked[s.key] = s.digest
	s.proven = true
	return true
}

// gather learns the live state of every step. It returns the namespaces that
// are known not to exist yet.
func (p *pass) gather(ctx context.Context, steps []*step) (missing map[string]bool) {
	unseen := filter(steps, func(s *step) bool {
		// A Job that has had its run, or a hook that is not due, is not missed.
		entry := p.entries[s.key]
		id := runID(s.object, entry, p.intended(s.bundle, true))
		over := entry.Run.Result != "" && entry.Run.ID == id || s.isRunHook() && id == "" && p.draft.Progress.Change > 0
		return s.live == nil && s.fault == nil && !over
	})
	isNamespace := func(s *step) bool { return s.GroupKind() == kinds.Namespace.GroupKind }
	p.lookUp(ctx, filter(unseen, isNamespace), false)
	missing = map[string]bool{}
	for _, s := range unseen {
		if isNamespace(s) && s.live == nil && s.fault == nil {
			missing[s.Name] = true
		}
	}
	// Until it is confined, the App's account has no rights at all.
	if terms := p.terms(); terms.Confined && slices.ContainsFunc(unseen, func(s *step) bool { return s.order[0] == phaseDefinitions && s.live == nil }) {
		missing[terms.Home] = true
	}
	p.lookUp(ctx, filter(unseen, func(s *step) bool { return !isNamespace(s) && !missing[s.key.Namespace] }), !p.dry)
	return missing
}

// intended returns the App's progress once the bundle is accepted. fresh says
// that none of its objects existed before.
func (p *pass) intended(b *bundle, fresh bool) inventory.Progress {
	progress := p.draft.Progress
	if progress.Target != b.digest {
		progress.Installing = progress.Installing || progress.Change == 0 && fresh
		progress.Target = b.digest
		progress.Change = progress.Change + 1
	}
	if progress.Hooked == b.digest {
		progress.Unhooked = progress.Change
	}
	progress.Hooked = ""
	return progress
}
