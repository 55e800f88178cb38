package guard

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const statefulSet = "StatefulSet.apps"

// JudgesUpdates reports whether a change of such an object can destroy data.
func JudgesUpdates(kind schema.GroupKind) bool {
	return kind.String() == "Secret" || kind.String() == statefulSet
}

func (g *Gate) ofUpdate(ctx context.Context, s *Step) []Reason {
	switch {
	case g.Intent.AcceptsLoss || g.Intent.Disposable:
	case s.kind() == statefulSet:
		return []Reason{checked(g.scalesVolumes(ctx, s))}
	case s.kind() == "Secret" && !s.Repair:
		return []Reason{replacesData(s), checked(g.generatedData(ctx, s))}
	}
	return nil
}
