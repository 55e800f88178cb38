// Package enclose moves an App's objects into a namespace that is made for them,
// and for an App that is not trusted, keeps them from reaching out of it.
package enclose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/route"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/render"
)

// Enclosure is one such namespace.
type Enclosure struct {
	Home string
	// From is the namespace of the objects that name none, or name Home, in the App proper.
	From string
	// Domain is what the routes' hosts are moved under. Without one they are left out.
	Domain string
	// Resource gives a kind's plural, or "" if it is not served, and its scope.
	Resource func(schema.GroupVersionKind) (plural string, namespaced bool, err error)
	// Confinement is nil for an App that is trusted.
	Confinement *Confinement
}

// clusterError is no fault of the App's.
type clusterError struct{ error }

// move is one use of an Enclosure.
type move struct {
	enclosure Enclosure
	output    render.Output
	// old is the one namespace that the objects were in.
	old     string
	hosts   map[string]string
	plurals map[schema.GroupKind]string
	// secretHosts is true if a route holds secret values, which its hosts may be.
	secretHosts bool
}

// relocate returns the objects as they are to be in Home, with its Namespace first.
// Whatever is left out has a notice.
func (e Enclosure) relocate(rendered *render.Output) (*render.Output, error) {
	m := &move{enclosure: e, hosts: map[string]string{}, plurals: map[schema.GroupKind]string{}}
	m.output.Notices = slices.Clone(rendered.Notices)
	m.output.Secrets = rendered.Secrets
	m.output.Charts = rendered.Charts
	m.output.Releases = rendered.Releases
	m.output.Inputs = rendered.Inputs
	objects, err := m.namespaced(rendered.Objects)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		u := o.Content()
		before := u.DeepCopy()
		if why := m.adapt(u); why != "" {
			m.leaveOut(o, why)
			continue
		}
		lost := lostFields(before, u)
		if m.enclosure.Confinement != nil && !m.enclosure.Confinement.Unfenced {
			lost = append(lost, m.enclosure.Confinement.demote(u)...)
		}
		if o.Sensitive && lost != nil {
			lost = []string{"some of its fields, which are not named as it holds secret values"}
		}
		if lost != nil {
			m.output.Notices = append(m.output.Notices, fmt.Sprintf("%s: %s %s goes without %s", o.Position, o.Kind, o.Name, strings.Join(lost, ", ")))
		}
		m.secretHosts = m.secretHosts || o.Sensitive && route.Is(u)
		o.Namespace = m.enclosure.Home
		o.JSON, err = json.Marshal(u.Object)
		if err != nil {
			return nil, err
		}
		m.output.Objects = append(m.output.Objects, o)
	}
	for _, old := range slices.Sorted(maps.Keys(m.hosts)) {
		if len(m.hosts) > 1 && old != "" && !m.secretHosts {
			m.output.Notices = append(m.output.Notices, fmt.Sprintf("the host %s is %s", old, m.host(old)))
		}
	}
	if m.enclosure.Confinement != nil {
		m.dropIdleBindings()
	}
	if m.enclosure.Confinement != nil && !m.enclosure.Confinement.Unfenced {
		m.dropRelays()
	}
	m.output.Objects = append(m.frame(), m.output.Objects...)
	return &m.output, nil
}

// lostFields names the annotations and the fields of the spec that an object no longer has.
func lostFields(before, after *unstructured.Unstructured) (lost []string) {
	for _, path := range [][]string{{"metadata"}, {"metadata", "annotations"}, {"spec"}} {
		was, _, _ := unstructured.NestedMap(before.Object, path...)
		is, _, _ := unstructured.NestedMap(after.Object, path...)
		for _, field := range slices.Sorted(maps.Keys(was)) {
			if is[field] == nil && was[field] != nil {
				lost = append(lost, field)
			} else if kind, _ := was[field].(string); field == "type" && is[field] == "ClusterIP" && kind != "ClusterIP" {
				lost = append(lost, "its "+kind)
			}
		}
	}
	return lost
}

func (m *move) leaveOut(o render.Object, why string) {
	m.output.Notices = append(m.output.Notices, leftOut(o, why))
}

func leftOut(o render.Object, why string) string {
	return fmt.Sprintf("%s: %s %s is left out: %s", o.Position, o.Kind, o.Name, why)
}

// namespaced returns the objects that lie in a namespace, and finds out which.
func (m *move) namespaced(objects []render.Object) (kept []render.Object, err error) {
	first := map[string]render.Object{}
	for _, o := range objects {
		plural, namespaced, err := m.enclosure.Resource(o.GroupVersionKind)
		switch {
		case err != nil:
			return nil, clusterError{err}
		case o.GroupKind() == kinds.Namespace.GroupKind:
			continue
		case plural == "":
			m.leaveOut(o, "the cluster does not serve its kind")
			continue
		case !namespaced:
			m.leaveOut(o, "it is cluster-scoped")
			continue
		}
		m.plurals[o.GroupKind()] = plural
		m.old = cmp.Or(o.Namespace, m.enclosure.From)
		if m.old == m.enclosure.Home {
			m.old = m.enclosure.From
		}
		if _, seen := first[m.old]; !seen {
			first[m.old] = o
		}
		kept = append(kept, o)
	}
	if len(first) <= 1 {
		return kept, nil
	}
	var places []string
	for _, namespace := range slices.Sorted(maps.Keys(first)) {
		places = append(places, fmt.Sprintf("%s (%s)", namespace, first[namespace].Position))
	}
	return nil, fmt.Errorf("its objects span the namespaces %s, and only one can be mapped to %s; give it an overlay with a single namespace",
		strings.Join(places[:min(len(places), 5)], " and "), m.enclosure.Home)
}

// adapt changes an object in place, or says why it is left out.
func (m *move) adapt(u *unstructured.Unstructured) string {
	u.SetNamespace(m.enclosure.Home)
	m.mapReferences(u)
	if route.Is(u) {
		if m.enclosure.Domain == "" {
			return "there is no domain to move its hosts to; the operator can set one"
		}
		route.Move(u, m.host)
	}
	if m.enclosure.Confinement != nil {
		return m.enclosure.Confinement.restrict(u)
	}
	return ""
}

// host gives the App's first host the name of Home, and each other one a name beside that.
func (m *move) host(old string) string {
	if len(m.hosts) == 0 {
		m.hosts[old] = m.enclosure.Home
	}
	if old == "" && m.hosts[old] == "" {
		return m.enclosure.Home + "." + m.enclosure.Domain
	}
	if m.hosts[old] == "" {
		first, _, _ := strings.Cut(old, ".")
		name := naming.Label(first+"--"+m.enclosure.Home, "", "")
		if slices.Contains(slices.Collect(maps.Values(m.hosts)), name) {
			name = naming.Label(first+"--"+m.enclosure.Home, "", old)
		}
		m.hosts[old] = name
	}
	return m.hosts[old] + "." + m.enclosure.Domain
}

const dependsOn = "config.kubernetes.io/depends-on"

// mapReferences follows the move in the fields that name the old namespace.
func (m *move) mapReferences(u *unstructured.Unstructured) {
	if annotations := u.GetAnnotations(); annotations[dependsOn] != "" {
		annotations[dependsOn] = strings.ReplaceAll(annotations[dependsOn], "/namespaces/"+m.old+"/", "/namespaces/"+m.enclosure.Home+"/")
		u.SetAnnotations(annotations)
	}
	switch {
	case u.GetKind() == "RoleBinding":
		m.mapNamespaces(u.Object["subjects"])
	case route.Is(u):
		rules, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "rules")
		m.mapNamespaces(rules)
	}
}

func (m *move) mapNamespaces(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			m.mapNamespaces(item)
		}
	case map[string]any:
		for key, child := range node {
			if key == "namespace" && child == m.old {
				node[key] = m.enclosure.Home
			}
			m.mapNamespaces(child)
		}
	}
}
