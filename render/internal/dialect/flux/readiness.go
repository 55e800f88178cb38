package flux

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
)

type dependency struct {
	Namespace string               `json:"namespace"`
	Name      string               `json:"name"`
	ReadyExpr declared.Unsupported `json:"readyExpr"`
}

// dependOn has the App wait until some objects of its own kind are ready.
func (t translation) dependOn(dependencies []dependency) error {
	object := t.node.Object
	wanted := readiness{reading: t.reading, seen: map[render.ObjectName]bool{}}
	for i, d := range dependencies {
		if d.ReadyExpr != nil {
			return declared.Refuse(true, fmt.Sprintf("spec.dependsOn[%d].readyExpr", i), "without it, the App waits until that one is ready")
		}
		wanted.add(render.ObjectName{Group: object.Group, Kind: object.Kind, Namespace: cmp.Or(d.Namespace, object.Namespace), Name: d.Name})
	}
	t.app.Spec.DependsOn = wanted.needs
	return nil
}

// readiness gathers what must hold for Flux to call some objects ready.
type readiness struct {
	reading *declared.Reading
	seen    map[render.ObjectName]bool
	needs   []render.Dependency
}

// need adds an App, of which the stricter demand counts.
func (r *readiness) need(app string, healthy bool) {
	d := render.Dependency{App: app, Until: render.UntilApplied}
	if healthy {
		d.Until = ""
	}
	switch i := slices.IndexFunc(r.needs, func(other render.Dependency) bool { return other.App == app }); {
	case i < 0:
		r.needs = append(r.needs, d)
	case healthy:
		r.needs[i] = d
	}
}

// add follows Flux's rule. A Kustomization is ready once it is applied, unless it waits for
// its objects or checks some. A HelmRelease is once it is healthy, unless it does not wait.
func (r *readiness) add(name render.ObjectName) {
	if r.seen[name] {
		return
	}
	r.seen[name] = true
	node := r.reading.Catalog.Node(name)
	switch {
	case node == nil:
		r.reading.Missed = true
		r.need(appName(name), true)
	case name.Kind == kindRelease:
		r.need(node.Name, declared.Peek[helmRelease](node.Object).waits())
	case name.Kind == kindKustomization:
		r.addKustomization(node)
	}
}

func (r *readiness) addKustomization(node *declared.Node) {
	k := declared.Peek[kustomization](node.Object)
	r.need(node.Name, k.Wait)
	r.reading.Missed = r.reading.Missed || node.Yield == nil && (k.Wait || k.HealthChecks != nil)
	if k.Wait {
		for _, child := range node.Children {
			r.add(child.Object.ObjectName)
		}
		return
	}
	for _, check := range k.HealthChecks {
		name := check.in(node.Object.Namespace)
		if appName(name) != "" && isFluxs(name) {
			r.add(name)
			continue
		}
		// The object may still be as an earlier revision had it, until the App that has it is applied.
		for _, holding := range r.reading.Catalog.Holders(name) {
			if !holding.Node.Descends(r.reading.Node) {
				r.need(holding.Node.Name, false)
			}
		}
	}
}

func isFluxs(name render.ObjectName) bool {
	return slices.Contains([]string{kustomizeGroup, helmGroup, sourceGroup, generatorGroup}, name.Group)
}

// in gives the name of a checked object. One with no apiVersion is a workload, as Flux takes it.
func (r reference) in(namespace string) render.ObjectName {
	group := schema.FromAPIVersionAndKind(cmp.Or(r.APIVersion, "apps/v1"), r.Kind).Group
	return render.ObjectName{Group: group, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// checkedObjects returns those of the health checks that are in the cluster, as Flux's own objects are not.
func (k *kustomization) checkedObjects(namespace string) (objects []render.ObjectName) {
	for _, check := range k.HealthChecks {
		if name := check.in(namespace); !isFluxs(name) && !k.Wait {
			objects = append(objects, name)
		}
	}
	return objects
}
