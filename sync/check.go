package sync

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/event"
)

// plan is what a pass means to do for a bundle. A sync and a diff share it.
type plan struct {
	steps    []*step
	progress inventory.Progress
	// missing holds the namespaces that the App has yet to create.
	missing map[string]bool
	// pending holds the objects that are to be changed.
	pending map[inventory.Key]bool
}

func (pl *plan) fault() *fault {
	var faults []*fault
	for _, s := range pl.steps {
		if s.fault != nil {
			faults = append(faults, s.fault)
		}
	}
	return joinFaults(faults)
}

// plan reads the cluster, and writes nothing.
func (p *pass) plan(ctx context.Context, b *bundle) *plan {
	pl := &plan{steps: p.resolve(ctx, b), pending: map[inventory.Key]bool{}}
	p.inheritEntries(pl.steps)
	pl.missing = p.gather(ctx, pl.steps)
	pl.progress = p.intended(b, !slices.ContainsFunc(pl.steps, func(s *step) bool {
		return s.live != nil && s.order[0] != phaseDefinitions
	}))
	rolledBack := filter(p.rolledBackRecords(), func(r *inventory.Record) bool { return r.App != p.app && !p.world.moves.carriesOn(p.app, r.App) })
	for _, s := range pl.steps {
		entry := p.entries[s.key]
		if entry.Hold.Code == inventory.HoldMayHaveRun && entry.Hold.Approved {
			entry.Run = inventory.Run{}
			entry.Hold = inventory.Hold{}
			p.entries[s.key] = entry
			if s.isRunHook() {
				pl.progress.Unhooked = 0
			}
		}
		s.runID = runID(s.object, p.entries[s.key], pl.progress)
		switch {
		case s.fault != nil:
		case entry.Hold.Code == inventory.HoldMayHaveRun && entry.Run.ID == s.runID && s.live != nil && s.live.runID != s.runID:
			// A restore has brought back the Job's earlier version.
		case p.target.pin != nil && s.isJob() && !s.isRunHook() && (s.live == nil || s.live.runID != s.runID):
			p.passOverJob(s)
		default:
			p.planStep(s)
		}
		if s.verb.changes() && !s.isRunHook() && entry.UID == "" && !entry.Hold.Approved {
			s.hold = rolledBackHold(s, rolledBack)
		}
		if s.verb.changes() {
			pl.pending[s.key] = true
		}
	}
	return pl
}

func (p *pass) planStep(s *step) {
	me := p.owner(p.app)
	p.noteRun(s)
	s.verb = decide(s, p.entries[s.key], me, p.thorough)
	if s.verb.repairs() && p.entries[s.key].Drain.Path != "" {
		s.verb = verbNone // it is about to be resumed
	}
	if s.verb == verbNone {
		return
	}
	adopt := p.job.Adopt || s.bundle.spec.Adopt
	refusal := claim(s, me, p.world, adopt, func(app string) bool { return p.lists(app, s.key) })
	if refusal == "" && p.world.alone && s.live != nil && s.live.owner != me && s.live.uid != p.entries[s.key].UID {
		// A guest is there to be torn down, and would take somebody's object along.
		if p.isHome(s.key) {
			refusal = "it exists already, and this App needs a namespace of its own"
		} else if p.terms().Home == "" && !adopt {
			refusal = "it exists already; choose another name, or to have it deleted with this App, take it over with --adopt"
		}
	}
	if refusal != "" {
		s.verb, s.fault = verbNone, &fault{class: contested, text: s.describe(refusal)}
		if p.world.rendering {
			s.fault.class = awaited
		}
	}
	s.adopt = adopt && s.live != nil && s.live.tool != ""
}

// check tries each change that has not been tried, so that a bad commit is
// refused before any of it is applied. tried is called with each result.
func (p *pass) check(ctx context.Context, pl *plan, steps []*step, tried func(*step, *trial)) {
	each(p.cluster.options.Concurrency, steps, func(s *step) {
		crd := s.bundle.kinds[s.GroupKind()].crd
		s.deferred = pl.missing[s.key.Namespace] || pl.pending[crd]
		if s.deferred {
			return
		}
		result, err := p.try(ctx, s)
		switch {
		case err == nil:
			tried(s, result)
		case unreachableWebhook(err) || pl.mayLift(err):
			s.deferred = true
		default:
			s.fault = p.faultOf(s, err)
		}
	})
}

// prerequisites gives, for kinds that can make the server refuse other
// objects, a phrase of that refusal.
var prerequisites = map[string]string{
	"ServiceAccount":                   "service account",
	"Role":                             "rbac.authorization.k8s.io",
	"ClusterRole":                      "rbac.authorization.k8s.io",
	"PriorityClass":                    "PriorityClass",
	"RuntimeClass":                     "RuntimeClass",
	"StorageClass":                     "storageclass",
	"ResourceQuota":                    "quota",
	"LimitRange":                       " usage per ",
	"Namespace":                        "PodSecurity",
	"ValidatingAdmissionPolicy":        "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding": "ValidatingAdmissionPolicy",
}

// mayLift reports whether a change in the same plan may lift a refusal.
func (pl *plan) mayLift(err error) bool {
	for key := range pl.pending {
		if lifts(key.Kind, err) {
			return true
		}
	}
	return false
}

// justLifted reports whether the App has this moment changed what may have
// caused a refusal. The server judges from caches, which lag.
func (p *pass) justLifted(err error) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	for kind, at := range p.changedAt {
		if time.Since(at) < 3*time.Second && lifts(kind, err) {
			return true
		}
	}
	return false
}

func lifts(kind string, err error) bool {
	return (apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || refusedByPolicy(err)) &&
		prerequisites[kind] != "" && strings.Contains(err.Error(), prerequisites[kind])
}

// namespaceToCreate returns the App's own namespace if its objects need it,
// it does not exist, and no manifest of the source declares it.
func (p *pass) namespaceToCreate(ctx context.Context, pl *plan, b *bundle) (string, error) {
	name, needed := b.spec.Namespace, false
	for _, s := range pl.steps {
		if s.key.Namespace == name && (s.live != nil || s.proven) {
			return "", nil
		}
		needed = needed || s.key.Namespace == name && s.verb != verbNone
	}
	if !needed || p.isHome(namespaceKey(name)) || len(p.world.declared[namespaceKey(name)]) > 0 {
		return "", nil
	}
	// Without the right to read namespaces, the apply itself will tell.
	if found, err := p.client.Get(ctx, kube.Ref{Kind: kinds.Namespace, Name: name}); found != nil || apierrors.IsForbidden(err) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return name, nil
}

// ensureNamespace creates that namespace, with no owner, so that it is never pruned.
func (p *pass) ensureNamespace(ctx context.Context, pl *plan, b *bundle) error {
	name, err := p.namespaceToCreate(ctx, pl, b)
	if name == "" {
		return err
	}
	if _, err = p.client.Write().Create(ctx, kube.Ref{Kind: kinds.Namespace}, kube.NamespaceBody(name)); err == nil {
		p.defined = true
		p.emit(event.Event{App: p.app, Object: namespaceKey(name), Action: event.Created})
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
