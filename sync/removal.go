package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/sync/event"
	"github.com/trimtab-dev/trimtab/sync/internal/guard"
)

// fate is what becomes of an entry that has left its App.
type fate int

const (
	// fateUnknown is for an object that could not be read.
	fateUnknown fate = iota
	// fateForget is for one that is confirmed gone, or is somebody else's now.
	fateForget
	// fateMove waits for another App to take it.
	fateMove
	// fateTaken stays listed although another App has it.
	fateTaken
	fateDying
	fateRelease
	fateHold
	fateDelete
)

// action is what a plan shows, if anything.
func (f fate) action() event.Action {
	return map[fate]event.Action{fateDelete: event.Pruned, fateHold: event.Held, fateRelease: event.Released}[f]
}

// removal is one such entry in one pass.
type removal struct {
	inventory.Entry
	kind kinds.Kind
	view *kindView
	live *kube.Object
	// awaits are the finalizers that the watch shows, where live was not read.
	awaits []string

	fate   fate
	reason string
	// code goes with the reason of a hold.
	code inventory.HoldCode
	// judged is set once the gate has seen its deletion.
	judged *guard.Step
	// fleeting says that the hold may pass with no event that a watch sees.
	fleeting bool
	err      error
}

func (r *removal) ref() kube.Ref { return kube.Ref{Kind: r.kind, Namespace: r.Namespace, Name: r.Name} }

func (r *removal) finalizers() string {
	if r.live != nil {
		r.awaits = r.live.Finalizers
	}
	if len(r.awaits) == 0 {
		return ""
	}
	return " (finalizers: " + strings.Join(r.awaits, ", ") + ")"
}

// assess decides the fate of each entry. It reads the cluster, and writes nothing.
func (p *pass) assess(ctx context.Context, steps []*step, entries []inventory.Entry) []*removal {
	applied := map[string]bool{}
	for _, s := range steps {
		if s.live != nil {
			applied[s.live.uid] = true
		}
	}
	removals := make([]*removal, len(entries))
	for i, entry := range entries {
		removals[i] = &removal{Entry: entry}
	}
	rolledBack := p.rolledBackRecords()
	each(p.cluster.options.Concurrency, removals, func(r *removal) {
		if p.read(ctx, r) {
			r.fate, r.reason = p.fateOf(r, applied, rolledBack)
		}
	})
	judgeRemovals(ctx, p.gate(), removals)
	return removals
}

// judgeRemovals turns the deletions that do not pass the gate into holds.
func judgeRemovals(ctx context.Context, gate *guard.Gate, removals []*removal) {
	var steps []*guard.Step
	for _, r := range removals {
		switch {
		case r.fate == fateDelete:
			r.judged = &guard.Step{Action: guard.Delete, Entry: r.Entry, Kind: r.kind, Live: r.live}
			steps = append(steps, r.judged)
		case r.fate == fateDying && r.live != nil:
			gate.Dying(r.live.UID)
		}
	}
	gate.Judge(ctx, steps...)
	for _, r := range removals {
		if r.judged != nil && !r.judged.Passed() {
			hold := r.judged.Hold()
			r.fate = fateHold
			r.code = hold.Code
			r.reason = hold.Reason
			r.fleeting = r.judged.Recheck()
		}
	}
}

// read fetches a removal's object, and reports whether its fate is still open.
func (p *pass) read(ctx context.Context, r *removal) bool {
	found := p.serveKey(ctx, r.Key)
	r.kind = found.kind
	r.view = found.view
	r.err = found.err
	if errors.Is(r.err, kinds.ErrNoKind) {
		r.err = p.confirmKindGone(ctx, r)
		if r.err == nil {
			r.fate = fateForget
			return false
		}
	}
	if r.err == nil {
		// What the watch shows to be as it was needs no request.
		seen := r.view.get(r.Key)
		switch mine := seen != nil && seen.owner == p.owner(p.app); {
		case mine && seen.deleting && !p.judgesAnew():
			r.fate = fateDying
			r.awaits = seen.finalizers
			return false
		case mine && r.Hold.Reason != "" && r.Hold.Deletes() && !r.Hold.Approved && !p.judgesAnew() && seen.fingerprint == r.Fingerprint:
			r.fate = fateHold
			r.code = r.Hold.Code
			r.reason = r.Hold.Reason
			return false
		case mine:
			p.edit(r.Key, func(entry *inventory.Entry) {
				entry.Fingerprint, entry.Digest = seen.fingerprint, keptIf(entry.Fingerprint == seen.fingerprint, entry.Digest)
			})
		}
		r.live, r.err = p.client.Get(ctx, r.ref())
	}
	if r.err != nil && found.err != nil && !p.teardown {
		// An API that is down must not fail the App that has dropped its objects.
		r.fate = fateHold
		r.code = inventory.HoldUnverified
		r.reason = "it cannot be checked: " + r.err.Error()
		r.fleeting = true
		r.err = nil
		return false
	}
	return r.err == nil
}

// keptIf drops the digest of an object that has drifted since it left the
// source, so that it is applied again if it returns.
func keptIf(unchanged bool, digest string) string {
	if unchanged {
		return digest
	}
	return ""
}

// confirmKindGone does not take discovery's word alone: it lags behind CRDs and
// APIServices when the API server starts, and omits a CRD with no served version.
func (p *pass) confirmKindGone(ctx context.Context, r *removal) error {
	crd, err := p.cluster.client.Get(ctx, kube.Ref{Kind: kinds.CRD, Name: r.Resource + "." + r.Group})
	if crd != nil {
		return fmt.Errorf("its CRD %s exists, but is not served", crd.Name)
	}
	apis, _, listErr := p.cluster.client.List(ctx, kube.Query{Kind: kinds.APIService, Full: true})
	for _, api := range apis {
		if spec, _ := api.Content().Object["spec"].(map[string]any); spec["group"] == r.Group && spec["service"] != nil {
			return fmt.Errorf("its APIService %s exists, but does not serve it", api.Name)
		}
	}
	if apierrors.IsForbidden(err) && apierrors.IsForbidden(listErr) {
		return errors.New("its kind is not served, and trimtab may not read whether its CRD is gone")
	}
	return errors.Join(err, listErr)
}

// fateOf decides all but the holds. rolledBack are the records that have a rollback.
func (p *pass) fateOf(r *removal, applied map[string]bool, rolledBack []*inventory.Record) (fate, string) {
	taker := p.takerOf(r.Entry, rolledBack)
	// A hook's run counts only for the App that is the same under a new name.
	runMoves := r.Run.ID != "" && taker != "" && (!isHookRun(r.Run.ID) || p.world.moves.carriesOn(taker, p.app))
	switch {
	case r.live == nil && runMoves && !p.lists(taker, r.Key):
		return fateMove, "waits for the App " + taker + " to learn that it has run"
	case r.live == nil && isUndone(r.Entry) && taker != "" && !p.lists(taker, r.Key):
		return fateMove, "waits for the App " + taker + " to learn that it may have been there"
	case r.live == nil && isUndone(r.Entry) && taker == "" && len(p.world.unknown) > 0 && !p.teardown:
		return fateMove, "may have moved to the App " + p.world.unknown[0] + ", which cannot be rendered"
	// One object can be served under two groups.
	case r.live == nil, marker.OwnerOf(r.live) != p.owner(p.app), applied[string(r.live.UID)]:
		return fateForget, ""
	case r.live.DeletionTimestamp != nil:
		return fateDying, ""
	case taker != "":
		return fateMove, "waits for the App " + taker + " to take it"
	}
	if reason := keptBecause(r.Entry, r.live, p.cluster.options.StateNamespace); reason != "" {
		return fateRelease, reason
	}
	if p.policy() == "none" {
		return fateRelease, "the App has prune: none"
	}
	if p.target != nil && slices.ContainsFunc(p.target.bundle.skipped, func(o render.Object) bool { return keyOf(o, r.kind.Namespaced) == r.Key }) {
		return fateRelease, "its manifest is marked not to be applied"
	}
	return fateDelete, ""
}

// takerOf returns the App that has a claim to an object which leaves this one, or "".
func (p *pass) takerOf(entry inventory.Entry, rolledBack []*inventory.Record) string {
	key := entry.Key
	if takers := p.world.declared[key]; len(takers) > 0 {
		return takers[0]
	}
	if taker := p.world.withheld[key]; taker != p.app && taker != "" && !p.prunesFor(taker, entry) {
		return taker
	}
	// What a rollback declares is not known until its stored output has been read.
	for _, record := range rolledBack {
		if t := p.world.apps[record.App]; t != nil && t.pin == nil && record.App != p.app && (record.Has(key) || p.world.moves.carriesOn(record.App, p.app)) {
			return record.App
		}
	}
	return ""
}

// policy is the App's prune setting: for a removed App, the last one recorded.
func (p *pass) policy() string {
	switch {
	case p.teardown:
		return "safe"
	case p.target != nil:
		return p.target.app.Spec.Prune
	}
	return p.draft.Declaration.Prune
}
