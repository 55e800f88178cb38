package desired

import (
	"encoding/json"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
)

// Stored returns the bundle as it is kept in the cluster.
func (b *Bundle) Stored() (inventory.Output, error) {
	spec, err := json.Marshal(b.Spec)
	output := inventory.Output{Spec: spec, Secrets: b.confided, Traced: true}
	for _, o := range b.declared {
		m := o.Manifest
		output.Manifests = append(output.Manifests, inventory.Manifest{
			Position:  m.Position,
			Release:   m.Release,
			Object:    m.JSON,
			Sensitive: m.Sensitive,
			StandIn:   m.StandIn,
			Generated: m.Generated,
		})
	}
	return output, err
}

// FromStored returns a stored output as it was rendered, with the spec that it was applied by.
func FromStored(stored inventory.Output) (*render.Output, render.AppSpec, error) {
	output := &render.Output{Secrets: stored.Secrets}
	for _, m := range stored.Guarded() {
		o := render.Object{Position: m.Position, Release: m.Release, JSON: m.Object, Sensitive: m.Sensitive, StandIn: m.StandIn, Generated: m.Generated}
		content := o.Content()
		o.GroupVersionKind = content.GroupVersionKind()
		o.Namespace = content.GetNamespace()
		o.Name = content.GetName()
		output.Objects = append(output.Objects, o)
	}
	var spec render.AppSpec
	err := json.Unmarshal(stored.Spec, &spec)
	return output, spec, err
}
