package declared

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// Reading is one translation of a node. It notes what that has read.
type Reading struct {
	Catalog *Catalog
	Node    *Node
	// StandIns has each object read with stand-ins for its secret values.
	StandIns bool
	// Missed is true once it has looked in vain for something that an App may yet turn out to render.
	Missed bool

	declarations, settings []*Object
}

// Spec decodes that of an object, which must not be changed. With an error, it is as much as could be read.
func Spec[T any](r *Reading, object *Object) (*T, error) {
	r.declarations = append(r.declarations, object)
	return specOf[T](object, r.StandIns)
}

// Peek is Spec for what goes into no render, such as whether another App waits.
func Peek[T any](object *Object) *T {
	spec, _ := specOf[T](object, false) // that App reports it
	return spec
}

// JSON returns the whole of an object.
func (r *Reading) JSON(object *Object) []byte {
	r.declarations = append(r.declarations, object)
	return object.as(r.StandIns).JSON
}

// Find returns a declaration, or nil. A name with no namespace means any.
func (r *Reading) Find(name render.ObjectName) *Object {
	found := r.Catalog.declaration(name, r.Node)
	r.Missed = r.Missed || found == nil
	return found
}

// Give has a recipe answer for a ConfigMap or Secret, if another App renders it and is not suspended.
func (r *Reading) Give(to *recipe.Recipe, kind string, name recipe.Name) {
	give := func(object *Object, standIn bool) {
		to.Given = append(to.Given, recipe.Given{Kind: kind, Name: name, JSON: dataOf(object.as(standIn))})
	}
	// A render takes every value of a Secret for secret by itself.
	needsVeil := kind != "Secret"
	var sensitive *Object
	for _, holding := range r.Catalog.Holders(render.ObjectName{Kind: kind, Namespace: name.Namespace, Name: name.Name}) {
		object, isExact := holding.Node.Yield.setting(holding.Object)
		if isExact && !holding.Node.Descends(r.Node) && !isSuspended(holding.Node) {
			if needsVeil {
				r.settings = append(r.settings, object)
			}
			give(object, r.StandIns && needsVeil)
			return
		}
		if needsVeil && object.IsSensitive() {
			sensitive = object
		}
	}
	// It is read from the cluster, where it has secret values all the same.
	if sensitive != nil {
		r.settings = append(r.settings, sensitive)
		if r.StandIns {
			give(sensitive, true)
		}
	}
}

func isSuspended(node *Node) bool {
	if node.Object == nil {
		return false
	}
	suspended, _, _ := unstructured.NestedBool(node.Object.Content().Object, "spec", "suspend")
	return suspended
}

// Digest identifies the declarations that have been read.
func (r *Reading) Digest() string {
	sum := sha256.New()
	for _, object := range r.declarations {
		sum.Write(object.digest[:])
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (r *Reading) any(holds func(*Object) bool) bool {
	return slices.ContainsFunc(r.declarations, holds) || slices.ContainsFunc(r.settings, holds)
}

// IsGuessed reports whether something that has been read has a stand-in for what needs a key or a cluster.
func (r *Reading) IsGuessed() bool { return r.any(func(o *Object) bool { return o.Guessed }) }

// IsSensitive reports whether something that has been read holds secret values.
func (r *Reading) IsSensitive() bool { return r.any((*Object).IsSensitive) }

// IsOpaque reports whether it is not known, of something that has been read, which values those are.
func (r *Reading) IsOpaque() bool { return r.any((*Object).isOpaque) }

// Secrets returns those values.
func (r *Reading) Secrets() (all []string) {
	for _, object := range slices.Concat(r.declarations, r.settings) {
		all = append(all, object.secrets...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
