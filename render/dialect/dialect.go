// Package dialect finds the Apps that a repository of Flux or of Argo CD declares.
//
// Their declarations are in what other Apps render, to any depth, so the Apps are found by
// rendering them. A [Search] says which are due, and is told what has come of each, until it
// is complete. [Search.Run] does that for a caller who can wait.
package dialect

import (
	"slices"

	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/argocd"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/flux"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// Name is that of a dialect.
type Name string

// The dialects.
const (
	Trimtab Name = "trimtab"
	Flux    Name = "flux"
	ArgoCD  Name = "argocd"
)

// IsForeign is false for trimtab's own dialect, which is the default.
func (n Name) IsForeign() bool { return n == Flux || n == ArgoCD }

// Root says where a search starts.
type Root struct {
	Dialect Name
	// Source is the source's name, and Path the folder in it that the other tool is pointed at.
	Source, Path string
	// Namespace is for the objects that name none.
	Namespace string

	// URLs are those by which declarations name the source itself, and Refs those at which it is read.
	// A directory has no Refs, and stands for any branch. Nameless is true if none of the URLs is a server's.
	URLs, Refs []string
	Nameless   bool
	// Verified is true if the source's signatures are checked.
	Verified bool

	// Cluster is the one of Clusters whose Apps are wanted.
	Cluster  string
	Clusters []render.Cluster
	// Strays has the Apps for clusters that are not known count as wanted too.
	Strays bool
}

func (r Root) dialect() declared.Dialect {
	identity := recipe.Identity{URLs: r.URLs, Refs: slices.Clone(r.Refs), Nameless: r.Nameless}
	source := declared.Source{Path: r.Path, Identity: identity, Verified: r.Verified, Clusters: r.Clusters}
	if r.Dialect == Flux {
		return flux.Dialect{Source: source}
	}
	return argocd.Dialect{Source: source}
}

// AppName is that of the App which has the objects of the path itself.
func (r Root) AppName() string { return naming.Derive(r.Source + ".root") }

// App returns that App.
func (r Root) App() render.App {
	plan := &recipe.Recipe{Tool: r.dialect().Tool()}
	if r.Dialect == Flux {
		plan.Parts = []recipe.Part{{Path: r.Path, Kustomization: &recipe.Edits{}}}
	}
	return render.App{Name: r.AppName(), Spec: render.AppSpec{Path: r.Path, Namespace: r.Namespace, Recipe: plan}}
}
