package guard

import (
	"cmp"
	"context"
	"slices"

	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

func (g *Gate) ofDeletion(ctx context.Context, s *Step) []Reason {
	// An approved deletion can take several passes, over which its reasons shrink.
	if g.Intent.Disposable || s.Entry.Hold.Approved && s.Entry.Hold.Deletes() {
		return nil
	}
	// A delete hook is there only because the removal has been let through.
	if s.Entry.Run.OfRemoval() {
		return g.ofHook(ctx, s)
	}
	var reasons []Reason
	if s.Suspected {
		reasons = append(reasons, Reason{Code: inventory.HoldInTheWay, Text: "it may be in the way of an object that the server refuses, and would have to go before that can come"})
	}
	if g.Intent.AcceptsLoss {
		reasons = append(reasons, g.ofContents(ctx, s))
	} else {
		reasons = append(reasons, g.ofData(ctx, s)...)
		reasons = append(reasons, g.passedOverHook())
	}
	if !s.Entry.Run.OfHook() {
		reasons = append(reasons, Reason{Code: inventory.HoldPruneSetting, Text: g.Intent.HoldsAll})
	}
	// These three are not risks to weigh but signs that it is too early, so that
	// prune: all does not lift them.
	if unknown := g.Intent.UnknownApps; len(unknown) > 0 {
		reasons = append(reasons, Reason{Code: inventory.HoldUnknownApp, Text: "it may have moved to the App " + unknown[0] + ", which cannot be rendered"})
	}
	if !s.Displaced {
		reasons = append(reasons, Reason{Code: inventory.HoldUnreplaced, Text: g.Intent.StuckTaker})
	}
	if isConfig(s) && (!g.Intent.Teardown || !g.Intent.AcceptsLoss) {
		reasons = append(reasons, checked(g.inUse(ctx, s)))
	}
	if g.heedsDoubt(s.Entry.Doubt) {
		reasons = append(reasons, g.doubt(s.Entry.Doubt))
	}
	return reasons
}

func (g *Gate) passedOverHook() Reason {
	if g.Intent.DeleteHook == "" {
		return Reason{}
	}
	return Reason{Code: inventory.HoldDeleteHook, Text: "the App's delete hook, " + g.Intent.DeleteHook + ", would not be run first"}
}

// heedsDoubt is false for what a person, or the App, has accepted. Neither has accepted the loss of what was marked to keep.
func (g *Gate) heedsDoubt(recorded inventory.Doubt) bool {
	if g.Intent.Teardown {
		return recorded.Restored && !g.Intent.AcceptsLoss
	}
	return recorded.OfProtection() || !g.Intent.AcceptsLoss
}

// doubt prefers what was recorded when the object left the source.
func (g *Gate) doubt(recorded inventory.Doubt) Reason {
	switch {
	case recorded.Reason == "":
		return g.Intent.Doubt
	case recorded.Settings:
		return Reason{Code: inventory.HoldSettingsChanged, Text: recorded.Reason}
	case recorded.Restored:
		return Reason{Code: inventory.HoldRestored, Text: recorded.Reason}
	case recorded.Unrecorded:
		return Reason{Code: inventory.HoldUnrecorded, Text: recorded.Reason}
	}
	return Reason{Code: inventory.HoldMassRemoval, Text: recorded.Reason}
}

func (g *Gate) ofRecreation(ctx context.Context, s *Step) []Reason {
	var reasons []Reason
	if g.Intent.AcceptsLoss {
		reasons = append(reasons, g.ofContents(ctx, s))
	} else if !g.Intent.Disposable {
		reasons = append(g.ofData(ctx, s), sharedData(s))
	}
	if s.Entry.Doubt.Restored {
		reasons = append(reasons, g.doubt(s.Entry.Doubt))
	}
	return append(reasons, Reason{Code: inventory.HoldMarked, Text: s.Kept})
}

// ofHook is for a hook that has had its turn. A run has no data to lose.
func (g *Gate) ofHook(ctx context.Context, s *Step) []Reason {
	if desired.Runs(s.Kind.GroupKind) {
		return nil
	}
	reasons := g.ofData(ctx, s)
	if mark := marker.Keep(s.Live); mark != "" {
		reasons = append(reasons, Reason{Code: inventory.HoldMarked, Text: "it is marked " + mark})
	}
	return reasons
}

// ofData gives the reasons to think that more than the object itself would be lost.
func (g *Gate) ofData(ctx context.Context, s *Step) []Reason {
	reasons := []Reason{checked(g.ownsVolume(ctx, s)), ofKind(s), g.ofContents(ctx, s)}
	if s.kind() == "Secret" {
		reasons = append(reasons, cmp.Or(foreignData(s), earlierData(s)), checked(g.generatedData(ctx, s)))
	}
	if mark := marker.Confirm(s.Live); mark != "" && marker.Keep(s.Live) == "" {
		reasons = append(reasons, Reason{Code: inventory.HoldMarked, Text: "it is marked " + mark})
	} else if s.Entry.Mark == inventory.MarkConfirm {
		reasons = append(reasons, Reason{Code: inventory.HoldMarked, Text: "the source has marked it as needing confirmation"})
	}
	if tool := marker.Tool(s.Live, fields.Read(s.Kind.Kind, &s.Live.ObjectMeta).Tools); tool != "" {
		reasons = append(reasons, Reason{Code: inventory.HoldOtherTool, Text: "it is also claimed by " + tool})
	}
	return reasons
}

// earlierData keeps a revert from deleting a ConfigMap or Secret that was made by hand.
func earlierData(s *Step) Reason {
	if !s.Entry.Adopted || !fields.Read(s.Kind.Kind, &s.Live.ObjectMeta).OthersMadeData() {
		return Reason{}
	}
	return Reason{Code: inventory.HoldPreexisting, Text: "it had data from no manifest before this App had it"}
}

// sharedData finds what others keep in a ConfigMap that stays declared, and would lose if it were recreated.
func sharedData(s *Step) Reason {
	if s.kind() != "ConfigMap" || earlierData(s).Text != "" {
		return Reason{}
	}
	ownership := fields.Read(s.Kind.Kind, &s.Live.ObjectMeta)
	var keys []string
	for _, section := range []string{"data", "binaryData"} {
		data, _ := s.Live.Content().Object[section].(map[string]any)
		for key := range data {
			if !ownership.Applied(section, key) {
				keys = append(keys, key)
			}
		}
	}
	if keys == nil || !s.Shared && !ownership.OthersMadeData() {
		return Reason{} // what people add is otherwise drift
	}
	slices.Sort(keys)
	return Reason{Code: inventory.HoldReplacesData, Text: "it has data that did not come from the source: " + wording.FirstFew(keys)}
}

// ofKind gives the reason that follows from what an object is.
func ofKind(s *Step) Reason {
	switch s.kind() {
	case "PersistentVolumeClaim", "PersistentVolume":
		return Reason{Code: inventory.HoldVolume, Text: "deleting it may destroy its data"}
	case "Namespace":
		if s.Entry.Adopted {
			return Reason{Code: inventory.HoldPreexisting, Text: "the namespace existed before this App had it"}
		}
	case "ConfigMap":
		return earlierData(s)
	case "HelmRelease.helm.toolkit.fluxcd.io", "Kustomization.kustomize.toolkit.fluxcd.io":
		return Reason{Code: inventory.HoldCascades, Text: "Flux would then delete what it has deployed"}
	case "ApplicationSet.argoproj.io":
		return Reason{Code: inventory.HoldCascades, Text: "Argo CD would then delete its Applications"}
	case "Application.argoproj.io":
		if len(s.Live.Finalizers) > 0 {
			return Reason{Code: inventory.HoldCascades, Text: "Argo CD would then delete what it has deployed"}
		}
	}
	return Reason{}
}
