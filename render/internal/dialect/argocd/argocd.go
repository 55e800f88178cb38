// Package argocd reads Argo CD's Applications and ApplicationSets as Apps. It is pure.
package argocd

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

const (
	group           = "argoproj.io"
	kindApplication = "Application"
	kindSet         = "ApplicationSet"
	kindProject     = "AppProject"
)

// Dialect implements declared.Dialect.
type Dialect struct{ Source declared.Source }

// Tool implements declared.Dialect.
func (Dialect) Tool() recipe.Tool { return recipe.ArgoCD }

// RootCluster implements declared.Dialect. Where none is known to be Argo CD's own, the first stands in.
func (d Dialect) RootCluster() (string, error) {
	if hub, known := d.hub(); known {
		return hub.Name, nil
	}
	return d.Source.Reachable()[0].Name, nil
}

// Identify implements declared.Dialect.
func (d Dialect) Identify(object *declared.Object, parent *declared.Node) (declared.Identity, bool) {
	switch object.Kind {
	case kindSet:
		return declared.Identity{Name: naming.Derive(object.Name + ".appset"), Cluster: parent.Cluster, Silent: true}, true
	case kindApplication:
		to, _, _ := unstructured.NestedStringMap(object.Content().Object, "spec", "destination") // its translation reports a mistake
		place := d.placeOf(destination{Name: to["name"], Server: to["server"]}, parent)
		return declared.Identity{Name: naming.Derive(object.Name), Cluster: place.cluster, Stray: place.stray}, true
	}
	return declared.Identity{}, false
}

// IsRoot implements declared.Dialect.
func (d Dialect) IsRoot(node *declared.Node, _ *declared.Reading) bool {
	if node.Object.Kind != kindApplication || node.Cluster != node.Parent.Cluster {
		return false
	}
	sources := declared.Peek[application](node.Object).sources()
	return len(sources) == 1 && d.Source.IsOwnPath(d.partOf(sources[0]))
}

// Translate implements declared.Dialect.
func (d Dialect) Translate(node *declared.Node, r *declared.Reading) (render.App, error) {
	plan := &recipe.Recipe{Tool: recipe.ArgoCD}
	t := translation{dialect: d, node: node, reading: r, app: &render.App{Spec: render.AppSpec{Recipe: plan}}, recipe: plan}
	translate := t.application
	if node.Object.Kind == kindSet {
		translate = t.set
	}
	err := translate()
	return *t.app, err
}

// translation makes the App of one node.
type translation struct {
	dialect Dialect
	node    *declared.Node
	reading *declared.Reading
	app     *render.App
	recipe  *recipe.Recipe
}
