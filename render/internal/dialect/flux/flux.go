// Package flux reads Flux's Kustomizations and HelmReleases as Apps. It is pure.
package flux

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// The kinds that declare Apps, and their groups.
const (
	kindKustomization = "Kustomization"
	kindRelease       = "HelmRelease"
	kindResourceSet   = "ResourceSet"

	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	generatorGroup = "source.extensions.fluxcd.io"
)

// home is the name of Flux's namespace, and of the source that its bootstrap makes.
const home = "flux-system"

// Dialect implements declared.Dialect.
type Dialect struct{ Source declared.Source }

// Tool implements declared.Dialect.
func (Dialect) Tool() recipe.Tool { return recipe.Flux }

// RootCluster implements declared.Dialect.
func (d Dialect) RootCluster() (string, error) {
	var names []string
	for _, c := range d.Source.Reachable() {
		names = append(names, c.Name)
	}
	if len(names) != 1 {
		return "", fmt.Errorf("the source reaches %s, but a path of Flux's is for one cluster; name that in the source's clusters", strings.Join(names, ", "))
	}
	return names[0], nil
}

// Identify implements declared.Dialect.
func (Dialect) Identify(object *declared.Object, parent *declared.Node) (declared.Identity, bool) {
	name := appName(object.ObjectName)
	return declared.Identity{Name: name, Cluster: parent.Cluster}, name != ""
}

var suffixes = map[string]string{kindKustomization: "", kindRelease: ".hr", kindResourceSet: ".rset"}

// appName returns that of an object's App, or "" if it declares none. No two objects give the same.
func appName(of render.ObjectName) string {
	suffix, declares := suffixes[of.Kind]
	name := of.Name + "." + of.Namespace + suffix
	switch {
	case !declares:
		return ""
	case naming.Check(name) == nil && !strings.Contains(of.Name, "."):
		return name
	}
	return naming.Derive(fmt.Sprintf("%.54s-%.4x", name, sha256.Sum256([]byte(of.String()))))
}

// IsRoot implements declared.Dialect.
func (d Dialect) IsRoot(node *declared.Node, r *declared.Reading) bool {
	if node.Object.Kind != kindKustomization {
		return false
	}
	spec := declared.Peek[kustomization](node.Object)
	t := d.translation(node, r)
	from, err := t.files(spec.SourceRef, node.Object.Namespace)
	return err == nil && d.Source.IsOwnPath(recipe.Part{From: from, Path: spec.Path})
}

// Translate implements declared.Dialect.
func (d Dialect) Translate(node *declared.Node, r *declared.Reading) (render.App, error) {
	t := d.translation(node, r)
	var err error
	switch node.Object.Kind {
	case kindKustomization:
		err = t.kustomization()
	case kindRelease:
		err = t.release()
	default:
		err = declared.Refuse(true, "the kind", "declare its Kustomizations and HelmReleases in the repository")
	}
	t.followParent()
	return *t.app, err
}

// translation makes the App of one node.
type translation struct {
	source  declared.Source
	node    *declared.Node
	reading *declared.Reading
	app     *render.App
	recipe  *recipe.Recipe
}

func (d Dialect) translation(node *declared.Node, r *declared.Reading) translation {
	plan := &recipe.Recipe{Tool: recipe.Flux}
	return translation{source: d.Source, node: node, reading: r, app: &render.App{Spec: render.AppSpec{Recipe: plan}}, recipe: plan}
}

// followParent has a change of the declaration wait for what Flux would do before it applied that.
func (t translation) followParent() {
	foreign := &t.app.Foreign
	if owner := t.node.Owner(); owner != nil {
		foreign.After = append([]render.Dependency{{App: owner.Name, Until: render.UntilApplied}}, owner.App.Spec.DependsOn...)
	}
}

// actAs gives the App its service account. It never has more rights than the App that declares it.
func (t translation) actAs(account string) error {
	namespace := t.node.Object.Namespace
	inherited := t.node.Parent.App.Foreign.ServiceAccount
	parentsNamespace, _, _ := strings.Cut(inherited, "/")
	// These are Flux's own, which go when it does, and which may do all that it may.
	isFluxs := namespace == home && (account == "kustomize-controller" || account == "helm-controller")
	own := namespace + "/" + account
	if account == "" || isFluxs {
		own = inherited
	}
	t.app.Foreign.ServiceAccount = own
	t.recipe.Account = own
	if inherited != "" && namespace != parentsNamespace && own != inherited {
		return fmt.Errorf("spec.serviceAccountName: the App that declares it runs as %s, and so can hand on only accounts of that namespace", inherited)
	}
	return nil
}

// refer has the App read a ConfigMap or Secret in the namespace of a declaration.
func (t translation) refer(kind, namespace, name string) recipe.Name {
	named := recipe.Name{Namespace: namespace, Name: name}
	t.reading.Give(t.recipe, kind, named)
	return named
}
