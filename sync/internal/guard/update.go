package guard

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const statefulSet = "StatefulSet.apps"

// updateRules has, for each kind whose change in place can destroy data, what finds the reasons to hold one.
var updateRules = map[string]func(*Gate, context.Context, *Step) []Reason{
	"Secret":    (*Gate).ofSecretUpdate,
	statefulSet: (*Gate).ofStatefulSetUpdate,
}

// JudgesUpdates reports whether a change of such an object can destroy data.
func JudgesUpdates(kind schema.GroupKind) bool { return updateRules[kind.String()] != nil }

func (g *Gate) ofUpdate(ctx context.Context, s *Step) []Reason {
	rule := updateRules[s.kind()]
	if rule == nil || g.Intent.AcceptsLoss || g.Intent.Disposable {
		return nil
	}
	return rule(g, ctx, s)
}

func (g *Gate) ofSecretUpdate(ctx context.Context, s *Step) []Reason {
	if s.Repair {
		return nil
	}
	return []Reason{replacesData(s), checked(g.generatedData(ctx, s))}
}

func (g *Gate) ofStatefulSetUpdate(ctx context.Context, s *Step) []Reason {
	return []Reason{checked(g.scalesVolumes(ctx, s))}
}
