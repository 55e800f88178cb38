package argocd

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// set makes the App whose output is an ApplicationSet's Applications.
func (t translation) set() error {
	object := t.node.Object
	d := t.dialect
	t.app.Spec.Path = "."
	t.app.Spec.Namespace = object.Namespace
	t.recipe.Set = &recipe.Set{JSON: t.reading.JSON(object), Clusters: d.visibleTo(d.runsIn(t.node)), Own: d.Source.Identity}
	text := func(path ...string) string {
		value, _, _ := unstructured.NestedString(object.Content().Object, append([]string{"spec"}, path...)...)
		return value
	}
	policy := text("syncPolicy", "applicationsSync")
	if policy == "create-update" {
		t.app.Spec.Prune = render.PruneNone
	}
	return cmp.Or(
		declared.Choose("spec.syncPolicy.applicationsSync", policy, "sync", "create-update"),
		declared.Choose("spec.strategy.type", text("strategy", "type"), "AllAtOnce"),
	)
}
