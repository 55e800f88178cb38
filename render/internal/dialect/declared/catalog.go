package declared

import (
	"slices"

	"github.com/trimtab-dev/trimtab/render"
)

// Catalog has all that the Apps of a tree render, for one of them to refer to.
type Catalog struct {
	nodes        []*Node
	declarations map[render.ObjectName][]*Object
	byKind       map[string][]*Object
	declarers    map[render.ObjectName]*Node
	// objects is nil until it is needed. It has each under its name with and without a namespace.
	objects map[render.ObjectName][]Holding
}

// Holding is an ordinary object with the App that renders it.
type Holding struct {
	Node   *Node
	Object render.Object
}

// NewCatalog takes the nodes in the order in which they count.
func NewCatalog(nodes []*Node) *Catalog {
	c := &Catalog{nodes: nodes, declarations: map[render.ObjectName][]*Object{}, byKind: map[string][]*Object{}, declarers: map[render.ObjectName]*Node{}}
	for _, node := range nodes {
		if node.Object != nil {
			c.declarers[node.Object.ObjectName] = node
		}
		if node.Yield == nil {
			continue
		}
		for _, object := range node.Yield.Declarations {
			c.byKind[object.Kind] = append(c.byKind[object.Kind], object)
			anywhere := object.ObjectName
			anywhere.Namespace = ""
			for _, name := range []render.ObjectName{object.ObjectName, anywhere} {
				c.declarations[name] = append(c.declarations[name], object)
			}
		}
	}
	return c
}

// Node returns the one that an object declares, or nil.
func (c *Catalog) Node(name render.ObjectName) *Node { return c.declarers[name] }

// OfKind returns the declarations of one.
func (c *Catalog) OfKind(kind string) []*Object { return c.byKind[kind] }

// declaration returns an object, or nil. A name with no namespace means any. Of several with its name, it prefers that which is declared beside a node.
func (c *Catalog) declaration(name render.ObjectName, near *Node) *Object {
	found := c.declarations[name]
	if len(found) == 0 {
		return nil
	}
	if near.Parent != nil && len(found) > 1 {
		if i := slices.IndexFunc(near.Parent.Yield.Declarations, func(o *Object) bool { return o.ObjectName == name }); i >= 0 {
			return near.Parent.Yield.Declarations[i]
		}
	}
	return found[0]
}

// Holders returns the Apps that render an ordinary object. Its name has no namespace if its kind has none.
func (c *Catalog) Holders(name render.ObjectName) []Holding {
	if c.objects != nil {
		return c.objects[name]
	}
	c.objects = map[render.ObjectName][]Holding{}
	for _, node := range c.nodes {
		if node.Yield == nil || node.Silent {
			continue
		}
		for _, o := range node.Yield.Output.Objects {
			names := []render.ObjectName{node.Yield.NameOf(o), {Group: o.Group, Kind: o.Kind, Name: o.Name}}
			for _, name := range names {
				c.objects[name] = append(c.objects[name], Holding{node, o})
			}
		}
	}
	return c.objects[name]
}
