// Package declared is what the dialects of Flux and Argo CD have in common: the tree of
// declarations, and the reading of one of them with all that it refers to. It is pure.
package declared

import (
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// Dialect turns the objects of one tool into Apps.
type Dialect interface {
	Tool() recipe.Tool
	// RootCluster names the cluster that the source's own path goes to, or says why there is none.
	RootCluster() (string, error)
	// Identify says which App an object of a parent's output declares, if any. That follows from the object alone.
	Identify(object *Object, parent *Node) (Identity, bool)
	// IsRoot reports whether a node renders the source's own path.
	IsRoot(node *Node, r *Reading) bool
	// Translate returns a node's App, with no name and no position. Its parent has been translated.
	Translate(node *Node, r *Reading) (render.App, error)
}

// Identity is which App a node is, and where it goes.
type Identity struct {
	Name, Cluster string
	// Stray, if set, says why the source cannot be sure to reach that cluster.
	Stray string
	// Silent is true for one that only declares others, and that shows as an App only while it fails.
	Silent bool
}

// Node is an App in the tree of declarations.
type Node struct {
	Identity
	// Key tells it from all others, also from one of its name in another cluster.
	Key string
	// Object declares it. It is nil for the root, as Parent is.
	Object   *Object
	Parent   *Node
	Children []*Node
	// Yield is what it last rendered to, or nil.
	Yield *Yield
	App   render.App
}

// Owner returns the nearest node above this one that shows as an App, or nil.
func (n *Node) Owner() *Node {
	owner := n.Parent
	for owner != nil && owner.Silent {
		owner = owner.Parent
	}
	return owner
}

// Descends reports whether the node is another, or lies below it.
func (n *Node) Descends(from *Node) bool {
	return n != nil && (n == from || n.Parent.Descends(from))
}
