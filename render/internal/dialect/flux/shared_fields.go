package flux

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// reference names an object, by default in the namespace of the one that has it.
type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

type localReference struct {
	Name string `json:"name"`
}

// edits are those that a Kustomization and a post-renderer have in common.
type edits struct {
	Patches []types.Patch `json:"patches"`
	Images  []types.Image `json:"images"`
	// These are from earlier versions of the APIs.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Patch  json.RawMessage `json:"patch"`
		Target *types.Selector `json:"target"`
	} `json:"patchesJson6902"`
}

func (e edits) recipe() (recipe.Edits, error) {
	all := recipe.Edits{Patches: slices.Clone(e.Patches), Images: e.Images}
	for _, patch := range e.PatchesStrategicMerge {
		all.Patches = append(all.Patches, types.Patch{Patch: string(patch)})
	}
	for _, patch := range e.PatchesJSON6902 {
		all.Patches = append(all.Patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	namesFile := slices.ContainsFunc(e.Patches, func(p types.Patch) bool { return p.Path != "" })
	return all, declared.Refuse(namesFile, "a path among the patches", "write the patch inline, as Flux needs it too")
}

// healthExpressions judge a kind, over the top fields of an object.
type healthExpressions struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Current    string `json:"current"`
	InProgress string `json:"inProgress"`
	Failed     string `json:"failed"`
}

func healthRules(all []healthExpressions) (rules []render.HealthRule, err error) {
	for i, e := range all {
		group := schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).Group
		if kinds.BuiltIn(group) {
			return nil, declared.Refuse(true, fmt.Sprintf("spec.healthCheckExprs[%d] for a built-in kind", i), "trimtab has its own rule for "+e.Kind)
		}
		settled := func(expression string) string {
			if expression != "" && e.InProgress != "" {
				expression = fmt.Sprintf("!(%s\n) && (%s\n)", e.InProgress, expression)
			}
			return overSelf(expression)
		}
		rules = append(rules, render.HealthRule{Group: group, Kind: e.Kind, Healthy: settled(e.Current), Degraded: settled(e.Failed)})
	}
	return rules, nil
}

var topField = regexp.MustCompile(`(?:^|[^\w.])(apiVersion|kind|metadata|spec|status|data)\b`)

// overSelf binds the top fields that an expression names. CEL has no other way to bind a name than a list of one.
func overSelf(expression string) string {
	var bound []string
	for _, found := range topField.FindAllStringSubmatch(expression, -1) {
		if name := found[1]; !slices.Contains(bound, name) {
			bound = append(bound, name)
			expression = fmt.Sprintf("[self.%s].exists(%[1]s, %s\n)", name, expression)
		}
	}
	return expression
}

// ignoreRule names fields whose drift is passed over.
type ignoreRule struct {
	Paths  []string       `json:"paths"`
	Target types.Selector `json:"target"`
}

func ignoreRules(rules []ignoreRule) (all []recipe.Ignore) {
	for _, rule := range rules {
		all = append(all, recipe.Ignore{Target: rule.Target, Paths: rule.Paths})
	}
	return all
}

const otherCluster = "give that cluster a source of its own in the Configuration"
