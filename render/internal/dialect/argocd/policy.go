package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/marker"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

type syncPolicy struct {
	Automated *struct {
		Enabled    *bool           `json:"enabled"`
		Prune      bool            `json:"prune"`
		SelfHeal   bool            `json:"selfHeal"`
		AllowEmpty declared.Tuning `json:"allowEmpty"`
	} `json:"automated"`
	SyncOptions              []string         `json:"syncOptions"`
	ManagedNamespaceMetadata *recipe.Metadata `json:"managedNamespaceMetadata"`
	Retry                    declared.Tuning  `json:"retry"`
}

func (p syncPolicy) isAutomated() bool {
	return p.Automated != nil && *cmp.Or(p.Automated.Enabled, new(true))
}

// tuningOptions are the sync options that change how Argo CD works, and not what comes of it.
var tuningOptions = []string{
	"ApplyOutOfSyncOnly", "ClientSideApplyMigration", "CreateNamespace", "FailOnSharedResource", "PruneLast",
	"RespectIgnoreDifferences", "ServerSideApply", "ServerSideDiff", "SkipDryRunOnMissingResource", "Validate",
}

// withheld has the prune setting for each value of the options Prune and Delete.
var withheld = map[string]string{"true": "", "confirm": render.PruneHold, "false": render.PruneNone}

func (t translation) followPolicy(p syncPolicy) error {
	spec, foreign := &t.app.Spec, &t.app.Foreign
	if !p.isAutomated() {
		spec.Sync = render.SyncManual
	}
	if !p.isAutomated() || !p.Automated.SelfHeal {
		spec.Drift = render.DriftReport
	}
	if !p.isAutomated() || !p.Automated.Prune {
		spec.Prune = render.PruneHold
	}
	foreign.Suspended = t.node.Object.Content().GetAnnotations()[marker.ArgoSkipAnnotation] == "true"
	cascades := func(finalizer string) bool { return strings.HasPrefix(finalizer, marker.ArgoFinalizer) }
	if !slices.ContainsFunc(t.node.Object.Content().GetFinalizers(), cascades) {
		foreign.OnRemoval = render.PruneNone
	}
	if slices.Contains(p.SyncOptions, "CreateNamespace=true") && spec.Namespace != "" {
		t.recipe.Namespace = p.ManagedNamespaceMetadata
	}
	for _, option := range p.SyncOptions {
		name, value, _ := strings.Cut(strings.TrimSpace(option), "=")
		setting, isKnown := withheld[value]
		switch {
		case slices.Contains(tuningOptions, name), name == "PrunePropagationPolicy" && value != "orphan":
		case (name == "Replace" || name == "Force") && value != "true":
		case name == "Replace", name == "Force":
			t.recipe.SyncOptions = append(t.recipe.SyncOptions, name+"=true")
		case name == "Prune" && isKnown:
			spec.Prune = render.LeastPruning(spec.Prune, setting)
		case name == "Delete" && isKnown:
			foreign.OnRemoval = render.LeastPruning(foreign.OnRemoval, setting)
		default:
			return declared.Refuse(true, "the sync option "+option, "check its spelling, or remove it")
		}
	}
	return nil
}

func waveOf(node *declared.Node) int {
	wave, _ := marker.Wave(node.Object.Content().GetAnnotations(), false) // as for Argo CD, a mistake is 0
	return wave
}

// followWaves has a new App wait until those of the wave before its own are applied, unless they wait for a person.
func (t translation) followWaves() {
	if t.node.Parent.Silent && t.node.Parent.Object != nil {
		return // an ApplicationSet makes all of its Applications at once
	}
	own := waveOf(t.node)
	var earlier []render.Dependency
	var latest int
	for _, sibling := range t.node.Parent.Children {
		wave := waveOf(sibling)
		if wave >= own || sibling.Silent || sibling.Cluster != t.node.Cluster || !declared.Peek[application](sibling.Object).SyncPolicy.isAutomated() {
			continue
		}
		if earlier == nil || wave > latest {
			earlier, latest = nil, wave
		}
		if wave == latest {
			earlier = append(earlier, render.Dependency{App: sibling.Name, Until: render.UntilApplied})
		}
	}
	t.app.Foreign.First = earlier
}
