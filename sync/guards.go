package sync

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trimtab-dev/trimtab/internal/fields"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/marker"
	"github.com/trimtab-dev/trimtab/inventory"
)

// guards turns deletions into holds. It reads each list at most once.
type guards struct {
	*pass
	removals []*removal
	// lifted is true where the loss of data has been accepted beforehand.
	lifted bool
	// doomed holds the objects that go, as far as has been judged.
	doomed map[types.UID]bool
	// volumes and users are found once for each namespace.
	volumes map[string]answer[map[types.UID]inventory.Key]
	users   map[string]answer[map[inventory.Key]inventory.Key]
}

type answer[T any] struct {
	value T
	err   error
}

func remembered[T any](answers map[string]answer[T], key string, ask func() (T, error)) (T, error) {
	a, known := answers[key]
	if !known {
		a.value, a.err = ask()
		answers[key] = a
	}
	return a.value, a.err
}

func (p *pass) newGuards(removals []*removal) *guards {
	return &guards{
		pass: p, removals: removals, lifted: p.policy() == "all" || p.deleteData, doomed: map[types.UID]bool{},
		volumes: map[string]answer[map[types.UID]inventory.Key]{}, users: map[string]answer[map[inventory.Key]inventory.Key]{},
	}
}

// judge goes from contents to containers, each of which depends on what has
// been decided for the others.
func (g *guards) judge(ctx context.Context) {
	rank := func(r *removal) int {
		return slices.Index([]string{"ConfigMap", "Secret", kube.CRD.String(), "Namespace"}, kindOf(r.Key).String())
	}
	ordered := slices.Clone(g.removals)
	slices.SortStableFunc(ordered, func(a, b *removal) int { return rank(a) - rank(b) })
	for _, r := range ordered {
		if r.fate == fateDelete && !r.Hold.Approved {
			if reasons := g.reasons(ctx, r); reasons != nil {
				r.fate, r.reason = fateHold, strings.Join(reasons, ", and ")
			}
		}
		if r.fate == fateDelete || r.fate == fateDying && r.live != nil {
			g.doomed[r.live.UID] = true
		}
	}
}

func (g *guards) reasons(ctx context.Context, r *removal) (reasons []string) {
	add := func(reason string) {
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if g.lifted {
		add(g.ofContents(ctx, r))
	} else {
		reasons = g.ofData(ctx, r)
	}
	if g.teardown {
		return reasons
	}
	// These two are not risks to weigh but signs that it is too early, so that
	// prune: all does not lift them.
	if len(g.world.unknown) > 0 {
		add("it may have moved to the App " + g.world.unknown[0] + ", which cannot be rendered")
	}
	if isConfig(r) && !g.world.removed(g.app) {
		add(g.unverified(r)(g.inUse(ctx, r)))
	}
	if g.policy() == "all" {
		return reasons
	}
	if d := g.world.doubts[g.app]; r.Doubt.Reason != "" || d.lasting {
		add(r.Doubt.Reason)
	} else {
		add(d.reason)
	}
	return reasons
}

// unverified turns a check that failed into a reason to hold.
func (g *guards) unverified(r *removal) func(string, error) string {
	return func(reason string, err error) string {
		if err != nil {
			r.fleeting = true
			return "a safety check could not be completed: " + err.Error()
		}
		return reason
	}
}

// ofData gives the reasons to think that more than the object itself would be lost.
func (g *guards) ofData(ctx context.Context, r *removal) []string {
	reasons := []string{g.unverified(r)(g.ownsVolume(ctx, r))}
	switch kindOf(r.Key).String() {
	case "PersistentVolumeClaim", "PersistentVolume":
		reasons = append(reasons, "deleting it may destroy its data")
	case "Namespace":
		if r.Adopted {
			reasons = append(reasons, "the namespace existed before this App had it")
		}
	case "HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io":
		reasons = append(reasons, "Flux would then delete what it has deployed")
	case "ApplicationSet.argoproj.io":
		reasons = append(reasons, "Argo CD would then delete its Applications")
	case "Application.argoproj.io":
		if len(r.live.Finalizers) > 0 {
			reasons = append(reasons, "Argo CD would then delete what it has deployed")
		}
	}
	reasons = append(reasons, g.ofContents(ctx, r))
	if mark := marker.Confirm(r.live); mark != "" && marker.Keep(r.live) == "" {
		reasons = append(reasons, "it is marked "+mark)
	}
	if tool := marker.Tool(r.live, fields.Read(&r.live.ObjectMeta).Tools); tool != "" {
		reasons = append(reasons, "it is also claimed by "+tool)
	}
	if hook := g.draft.Declaration.DeleteHook; hook != "" && g.world.removed(g.app) {
		reasons = append(reasons, "the App's delete hook, "+hook+", would not be run")
	}
	return filter(reasons, func(reason string) bool { return reason != "" })
}
